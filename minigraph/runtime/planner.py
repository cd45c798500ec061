"""From fetches and feeds to a Plan. These rules make a run deterministic:

- Only the ops that a fetch depends on run, and a fed tensor cuts off whatever is behind it.
- Ops run in the order they were built. A variable's `read` op is built with the variable, before any update,
  so ordinary uses see the value from before the run's writes.
- A variable that is itself fetched is read last of all.
- Arrays are copied on their way into a variable and out to the user, so the two never share memory.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from minigraph.graph import dims, dtypes
from minigraph.graph.block import Block
from minigraph.graph.build import CONST
from minigraph.graph.collector import collector_paused
from minigraph.graph.opdef import OpDef, Spec
from minigraph.graph.tensor import Operation, Tensor, ancestors
from minigraph.ops.basic import PLACEHOLDER
from minigraph.ops.state import ASSIGN, VARIABLE
from minigraph.runtime.failures import missing_feed
from minigraph.runtime.plan import Plan, Step
from minigraph.runtime.program import Program
from minigraph.runtime.transfers import COPY, ENCODE, EXPORT, LEND, READ, as_strings, stand_in

StateOf = Callable[[Operation], Any]  # a stateful op's state in the session: a variable's Cell, a random Stream


@collector_paused()
def plan_run(fetches: Sequence[Tensor | Operation], feeds: Sequence[Tensor], state_of: StateOf) -> Plan:
    """A plan that takes the fed arrays, and gives an array for each fetched tensor and None for each op."""
    planner = _Planner(feeds, state_of)
    for place, tensor in enumerate(feeds):
        if tensor.holds_cell or tensor.dtype is dtypes.string:
            planner.plan.arguments[place] = value = Spec(tensor.dtype, tensor.dims)
            value = planner.transfer(ENCODE, value, tensor.op) if tensor.dtype is dtypes.string else value
            planner.plan.steps.append(Step(LEND, LEND.kernel, [value], [tensor], {"like": tensor}, tensor.op))
    planner.add_all(fetches)
    for fetch in fetches:
        if isinstance(fetch, Operation):
            planner.plan.results.append(planner.constant(None))
        else:  # A fed scalar comes back as an array, as it does in TensorFlow.
            planner.plan.results.append(
                planner.transfer(COPY if fetch in feeds else EXPORT, planner.array(fetch), fetch.op)
            )
    return planner.plan.mark_last_uses()


def _plan_block(block: Block, used: set[Spec], state_of: StateOf) -> Plan:
    """A plan from a block's arguments to its results, with None for each that nobody uses."""
    results = block.results + [None] * (len(block.owner.outputs) - len(block.results) if block.gives_outputs else 0)
    results = [
        result if place < block.required_results or block.owner.outputs[place] in used else None
        for place, result in enumerate(results)
    ]
    planner = _Planner(block.arguments, state_of)
    planner.add_all([result for result in results if result is not None])
    planner.plan.results = [planner.constant(None) if result is None else planner.array(result) for result in results]
    return planner.plan.mark_last_uses()


class _Planner:
    def __init__(self, given: Sequence[Tensor], state_of: StateOf) -> None:
        self.given = set(given)
        self.state_of = state_of
        self.plan = Plan(list(given), {}, [], [])

    def add_all(self, fetches: Sequence[Tensor | Operation]) -> None:
        roots = [fetch if isinstance(fetch, Operation) else fetch.op for fetch in fetches if fetch not in self.given]
        ops = [op for op in ancestors(roots, self._needed_inputs) if not self._is_given(op)]
        self.planned = set(ops)
        self.used: set[Spec] = {tensor for op in ops for tensor in op.inputs}
        awaited = [*fetches, *(earlier for op in ops for earlier in op.control_inputs)]  # a cond's branch must run
        self.used.update(tensor for element in awaited for tensor in getattr(element, "outputs", [element]))
        for op in ops:
            self._add(op)

    def _is_given(self, op: Operation) -> bool:
        return bool(op.outputs) and self.given.issuperset(op.outputs)

    def _needed_inputs(self, op: Operation) -> list[Tensor]:
        """An input is not needed if it is given, or if only its shape matters and that is known already."""
        shape_only = op.definition.shape_only
        return [
            tensor
            for place, tensor in enumerate(() if self._is_given(op) else op.inputs)
            if tensor not in self.given and not (place in shape_only and dims.is_full(tensor.dims))
        ]

    def _add(self, op: Operation) -> None:
        definition = op.definition
        if definition is PLACEHOLDER:
            raise missing_feed(op)
        if definition is CONST or definition is VARIABLE:
            self.plan.constants[op.outputs[0]] = op.attrs["value"] if definition is CONST else self.state_of(op)
            return

        inputs: list[Spec] = []
        for place, tensor in enumerate(op.inputs):
            if tensor.op not in self.planned and tensor not in self.given:
                inputs.append(self.constant(stand_in(tensor)))
            else:
                inputs.append(
                    self.array(tensor) if tensor.holds_cell and place not in definition.cell_inputs else tensor
                )
        if definition is ASSIGN:
            inputs[1] = self.transfer(COPY, inputs[1], op)

        outputs: Sequence[Spec] = op.outputs
        if op.returns_list:  # one of several outputs may be fed
            outputs = [Spec(tensor.dtype, tensor.dims) if tensor in self.given else tensor for tensor in op.outputs]
        kernel = definition.kernel
        if not op.returns_list and outputs[0].dtype is dtypes.string:
            kernel = partial(as_strings, kernel)
        self.plan.steps.append(Step(definition, kernel, inputs, outputs, self._attrs(op), op, op.returns_list))

    def _attrs(self, op: Operation) -> dict[str, Any]:
        if op.definition.state:
            return {"state": self.state_of(op)}
        return op.attrs and {
            name: Program(_plan_block(attr, self.used, self.state_of)) if isinstance(attr, Block) else attr
            for name, attr in op.attrs.items()
        }

    def array(self, tensor: Tensor) -> Spec:
        """The tensor's value. If that is a variable's Cell, read it at this point in the plan."""
        return self.transfer(READ, tensor, tensor.op) if tensor.holds_cell else tensor

    def transfer(self, definition: OpDef, value: Spec, op: Operation) -> Spec:
        result = Spec(value.dtype, value.dims)
        self.plan.steps.append(Step(definition, definition.kernel, [value], [result], {}, op))
        return result

    def constant(self, value: Any) -> Spec:
        spec = Spec(dtypes.variant, None) if value is None else Spec(dtypes.as_dtype(value.dtype), value.shape)
        self.plan.constants[spec] = value
        return spec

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
from itertools import zip_longest
from typing import Any

from minigraph.graph import dims, dtypes
from minigraph.graph.block import ARGUMENT, Block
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

_SOURCES = {PLACEHOLDER, ARGUMENT, CONST, VARIABLE}  # these only supply a value


@collector_paused()
def plan_run(fetches: Sequence[Tensor | Operation], feeds: Sequence[Tensor], state_of: StateOf) -> Plan:
    """A plan that takes the fed arrays, and gives an array for each fetched tensor and None for each op."""
    planner = _Planner(feeds, state_of)
    planner.receive(feeds)
    planner.add_all(fetches)
    planner.plan.results = [planner.hand_back(fetch) for fetch in fetches]
    return planner.plan.mark_last_uses()


def _plan_block(block: Block, used: set[Tensor], state_of: StateOf) -> Plan:
    """A plan from a block's arguments to its results, with None for each that nobody uses."""
    results = block.results[: block.required_results]
    if block.gives_outputs:
        optional = list(zip_longest(block.results, block.owner.outputs))[block.required_results :]
        results += [result if output in used else None for result, output in optional]
    planner = _Planner(block.arguments, state_of)
    planner.add_all([result for result in results if result is not None])
    planner.plan.results = [planner.constant(None) if result is None else planner.array(result) for result in results]
    return planner.plan.mark_last_uses()


class _Planner:
    def __init__(self, given: Sequence[Tensor], state_of: StateOf) -> None:
        self.given = set(given)  # the feeds, or a block's arguments
        self.state_of = state_of
        self.plan = Plan(list(given), {}, [], [])

    def receive(self, feeds: Sequence[Tensor]) -> None:
        """Most fed arrays are used as they come. Text has to be encoded first, and a variable needs a Cell."""
        last_place = {tensor: place for place, tensor in enumerate(feeds)}
        for place, tensor in enumerate(feeds):
            if place != last_place[tensor]:  # fed both as itself and by name: the last value counts
                self.plan.arguments[place] = Spec(tensor.dtype, tensor.dims)
            elif tensor.holds_cell or tensor.dtype is dtypes.string:
                self.plan.arguments[place] = value = Spec(tensor.dtype, tensor.dims)
                if tensor.dtype is dtypes.string:
                    value = self.transfer(ENCODE, value, tensor.op)
                self.plan.steps.append(Step(LEND, LEND.kernel, [value], [tensor], {"like": tensor}, tensor.op))

    def hand_back(self, fetch: Tensor | Operation) -> Spec:
        if isinstance(fetch, Operation):
            return self.constant(None)
        # A fed scalar comes back as an array, as it does in TensorFlow.
        return self.transfer(COPY if fetch in self.given else EXPORT, self.array(fetch), fetch.op)

    def add_all(self, fetches: Sequence[Tensor | Operation]) -> None:
        tensors = [fetch for fetch in fetches if isinstance(fetch, Tensor) and fetch not in self.given]
        awaited = {fetch for fetch in fetches if isinstance(fetch, Operation)}
        needed = ancestors([*awaited, *[tensor.op for tensor in tensors]], self._needed_inputs)
        ops = [op for op in needed if not self._is_replaced(op)]
        awaited.update(earlier for op in ops for earlier in op.control_inputs)
        self.planned = set(ops)
        # A branch or loop computes only the outputs that are used. Waiting for it uses them all.
        self.used = {*tensors, *[x for op in ops for x in op.inputs], *[y for op in awaited for y in op.outputs]}
        for op in ops:
            self._add(op)

    def _is_replaced(self, op: Operation) -> bool:
        """Any other op that is waited for runs even if its result is fed, because it may have an effect."""
        return op.definition in _SOURCES and op.outputs[0] in self.given

    def _needed_inputs(self, op: Operation) -> list[Tensor]:
        """An input is not needed if it is given, or if only its shape matters and that is known already."""
        shape_only = op.definition.shape_only
        return [
            tensor
            for place, tensor in enumerate(op.inputs)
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
            elif place in definition.cell_inputs:
                inputs.append(tensor)
            else:
                inputs.append(self.array(tensor))
        if definition is ASSIGN:
            inputs[1] = self.transfer(COPY, inputs[1], op)

        outputs: Sequence[Spec] = op.outputs
        if op.returns_list or outputs[0] in self.given:  # a result that was fed is thrown away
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

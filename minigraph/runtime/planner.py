"""From fetches and feeds to a Plan.

Only the ops that a fetch depends on run, and a fed tensor cuts off whatever is behind it. A write gives a new value
of its variable, and order.py says which value each use gets. The last step stores the new values, all at once.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from heapq import heappop, heappush
from itertools import zip_longest
from typing import Any

from minigraph.graph import dims, dtypes
from minigraph.graph.block import ARGUMENT, Block
from minigraph.graph.build import CONST
from minigraph.graph.collector import collector_paused
from minigraph.graph.opdef import OpDef, Spec
from minigraph.graph.tensor import Operation, Tensor, ancestors
from minigraph.ops.basic import IDENTITY, PLACEHOLDER
from minigraph.ops.state import VARIABLE
from minigraph.runtime.failures import missing_feed, write_to_fed_variable
from minigraph.runtime.order import Order
from minigraph.runtime.plan import Plan, Step
from minigraph.runtime.program import Program
from minigraph.runtime.transfers import (
    CONTENTS,
    COPY,
    DRAFT,
    ENCODE,
    EXPORT,
    READ,
    STORE,
    UPDATED,
    as_strings,
    stand_in,
)

StateOf = Callable[[Operation], Any]  # a stateful op's state in the session: a variable's Cell, a random Stream

_SOURCES = {PLACEHOLDER, ARGUMENT, CONST, VARIABLE}  # these only supply a value


@collector_paused()
def plan_run(fetches: Sequence[Tensor | Operation], feeds: Sequence[Tensor], state_of: StateOf) -> Plan:
    """A plan that takes the fed arrays, and gives an array for each fetched tensor and None for each op."""
    planner = _Planner(feeds, state_of)
    planner.receive(feeds)
    planner.add_all(fetches)
    return planner.finish([planner.hand_back(fetch) for fetch in fetches])


def _plan_block(block: Block, used: set[Tensor], cells: Collection[Tensor], state_of: StateOf) -> Plan:
    """A plan from a block's arguments to its results, with None for each that nobody uses."""
    results = block.results[: block.required_results]
    if block.gives_outputs:
        optional = list(zip_longest(block.results, block.owner.outputs))[block.required_results :]
        results += [result if output in used else None for result, output in optional]
        if block.owner.writes and "count" in block.owner.attrs:
            results = _without_idle_writes(block, results, used)
    planner = _Planner(block.arguments, state_of)
    for outside, argument in block.captures.items():
        if outside in cells:
            planner.cells.add(argument)
            planner.versions[argument.variable, None] = argument
    planner.add_all([result for result in results if result is not None])
    return planner.finish([planner.constant(None) if result is None else planner.value(result) for result in results])


def _without_idle_writes(body: Block, results: list[Tensor | None], used: set[Tensor]) -> list[Tensor | None]:
    """A loop variable that nothing needs goes round unchanged, so that the writes behind it do not run."""
    loop, test = body.owner, body.owner.attrs.get("cond")
    count = loop.attrs["count"]
    needed = {place for place, output in enumerate(loop.outputs) if output in used}
    blocks = [(test, test.results)] if test else []
    while True:
        wanted = [results[place] for place in needed if place < len(results)]
        more = set()
        for block, ends in [*blocks, (body, wanted)]:
            behind = set(ancestors(end.op for end in ends if end is not None))
            more |= {place for place in range(count) if block.parameters[place].op in behind}
        if more <= needed:
            idle = [*body.parameters[:count], *[None] * len(results)]
            return [result if place in needed else idle[place] for place, result in enumerate(results)]
        needed |= more


class _Planner:
    def __init__(self, given: Sequence[Tensor], state_of: StateOf) -> None:
        self.given = set(given)  # the feeds, or a block's arguments
        self.state_of = state_of
        self.plan = Plan(list(given), {}, [], [])
        self.used: set[Tensor] = set()
        self.block_plans: dict[Operation, dict[str, Plan]] = {}
        self.as_fed: dict[Tensor, Spec] = {}
        # (variable, write) -> the variable's value after that write. With None for the write, before the run.
        self.versions: dict[tuple[Operation, Operation | None], Spec] = {}
        self.cells: set[Spec] = set()  # the values that are Cells, not arrays
        self._arrays: dict[Spec, Spec] = {}  # what has been read from those

    def receive(self, feeds: Sequence[Tensor]) -> None:
        """Most fed arrays are used as they come, but text has to be encoded first."""
        last_place = {tensor: place for place, tensor in enumerate(feeds)}
        for place, tensor in enumerate(feeds):
            if place != last_place[tensor]:  # fed both as itself and by name: the last value counts
                self.plan.arguments[place] = Spec(tensor.dtype, tensor.dims)
                continue
            if tensor.dtype is dtypes.string:
                self.plan.arguments[place] = text = Spec(tensor.dtype, tensor.dims)
                self.plan.steps.append(Step(ENCODE, ENCODE.kernel, [text], [tensor], {}, tensor.op))
            self.as_fed[tensor] = self.plan.arguments[place]
            if tensor.holds_cell:
                self.versions[tensor.op, None] = tensor

    def hand_back(self, fetch: Tensor | Operation) -> Spec:
        if isinstance(fetch, Operation):
            return self.constant(None)
        if fetch in self.as_fed:  # even a scalar comes back as an array, as it does in TensorFlow
            return self.transfer(COPY, self.as_fed[fetch], fetch.op)
        return self.transfer(EXPORT, self.value(fetch), fetch.op)

    def finish(self, results: list[Spec]) -> Plan:
        """Store the new values, and drop the reads that no use wanted, as the variable may have had no value."""
        stores: list[Spec] = []
        for variable, writes in self.order.writes.items():
            cell, new = self.versions[variable, None], self.versions[variable, writes[-1]]
            if cell not in self.cells:
                raise write_to_fed_variable(variable, writes[0])
            stores += [cell, self._contents(new, writes[-1])]
        if stores:
            self.plan.steps.append(Step(STORE, STORE.kernel, stores, [], {}, writes[-1], returns_list=True))
        needed, kept = set(results), []
        for step in reversed(self.plan.steps):
            is_read = step.definition is READ or (step.definition is IDENTITY and step.outputs[0].variable)
            if not is_read or step.outputs[0] in needed:
                needed.update(step.inputs)
                kept.append(step)
        self.plan.steps, self.plan.results = kept[::-1], results
        return self.plan.mark_last_uses()

    def add_all(self, fetches: Sequence[Tensor | Operation]) -> None:
        ops = self._needed_ops(fetches)
        self.order = Order(ops, self.given)
        self._latest: dict[Operation, Operation] = {}  # the last write so far to each variable
        for op in self.order.ops:
            self._add(op)

    def _needed_ops(self, fetches: Sequence[Tensor | Operation]) -> list[Operation]:
        """Go back youngest first, so that on reaching an op we know which of its outputs are used."""
        found: set[Operation] = set()
        unvisited: list[tuple[int, Operation]] = []

        def need(things: Iterable[Tensor | Operation]) -> None:
            for thing in things:
                op = thing if isinstance(thing, Operation) else thing.op
                self.used.update([thing] if isinstance(thing, Tensor) else op.outputs)
                if op not in found and thing not in self.given:
                    found.add(op)
                    heappush(unvisited, (-op.id, op))

        need(fetches)
        ops = []
        while unvisited:
            _, op = heappop(unvisited)
            # Any other op that is waited for runs even if its result is fed, because it may have an effect.
            if not (op.definition in _SOURCES and op.outputs[0] in self.given):
                ops.append(op)
                need([*self._needed_inputs(op), *op.control_inputs])
        return ops[::-1]

    def _needed_inputs(self, op: Operation) -> list[Tensor]:
        """An input is not needed if only its shape matters and that is known, or if no block would use it."""
        blocks = {name: attr for name, attr in op.attrs.items() if isinstance(attr, Block)}
        if not blocks:
            shape_only = op.definition.shape_only
            return [x for place, x in enumerate(op.inputs) if not (place in shape_only and dims.is_full(x.dims))]
        captured, cells = self._captures(op)
        self.block_plans[op] = {name: _plan_block(b, self.used, cells, self.state_of) for name, b in blocks.items()}
        inside = {x for plan in self.block_plans[op].values() for step in plan.steps for x in step.inputs}
        inside.update(*[plan.results for plan in self.block_plans[op].values()])
        wanted = [x for block in blocks.values() for x, argument in block.captures.items() if argument in inside]
        return op.inputs[: len(op.inputs) - len(captured)] + wanted

    def _captures(self, op: Operation) -> tuple[list[Tensor], dict[Tensor, Operation]]:
        """All that its blocks capture, and what goes in as a Cell: a variable that may change inside, or be unset."""
        captured = [x for block in op.attrs.values() if isinstance(block, Block) for x in block.captures]
        as_cells = [x for x in captured if x.holds_cell or (x.variable in op.writes and self._is_live(x))]
        return captured, {x: x.variable for x in as_cells}

    def _add(self, op: Operation) -> None:
        definition = op.definition
        if definition is PLACEHOLDER:
            raise missing_feed(op, self.given - self.used)
        if definition is CONST:
            self.plan.constants[op.outputs[0]] = op.attrs["value"]
            return
        if definition is VARIABLE:
            self._cell_of(op)
            return

        attrs = {"state": self.state_of(op)} if definition.state else op.attrs
        if op in self.block_plans:
            inputs = self._block_inputs(op)
            attrs = attrs | {name: Program(plan) for name, plan in self.block_plans[op].items()}
        else:
            inputs = [self._input(op, place) for place in range(len(op.inputs))]
        outputs: Sequence[Spec] = op.outputs
        if op.returns_list or outputs[0] in self.given:  # a result that was fed is thrown away
            outputs = [Spec(tensor.dtype, tensor.dims) if tensor in self.given else tensor for tensor in op.outputs]
        kernel = definition.kernel
        if not op.returns_list and outputs[0].dtype is dtypes.string:
            kernel = partial(as_strings, kernel)
        self.plan.steps.append(Step(definition, kernel, inputs, outputs, attrs, op, op.returns_list))
        for variable in op.writes:
            self._latest[variable] = op
            self.versions.setdefault((variable, op), outputs[0])

    def _cell_of(self, variable: Operation) -> None:
        (tensor,) = variable.outputs
        self.plan.constants[tensor] = self.state_of(variable)
        self.versions[variable, None] = tensor
        self.cells.add(tensor)

    def _input(self, op: Operation, place: int) -> Spec:
        tensor, definition = op.inputs[place], op.definition
        if tensor not in self.used:
            return self.constant(stand_in(tensor))
        if place == 0 and (definition.may_be_unset or (op.writes and op not in self.block_plans)):
            version = self._version(tensor.variable, op)
            return version if definition.may_be_unset else self._array(version, op)
        return self.value(tensor, op)

    def _block_inputs(self, op: Operation) -> list[Spec]:
        captured, cells = self._captures(op)
        drafts: dict[Operation, Spec] = {}
        for variable in dict.fromkeys(cells.values()):
            version = self._version(variable, op)
            if variable in op.writes or version not in self.cells:
                version = self.transfer(DRAFT, self._contents(version, op), op, variable=variable)
                self.cells.add(version)
            drafts[variable] = self.versions[variable, op] = version
        first = len(op.inputs) - len(captured)
        return [
            drafts[cells[x]] if place >= first and x in cells else self._input(op, place)
            for place, x in enumerate(op.inputs)
        ]

    def _is_live(self, tensor: Tensor) -> bool:
        return bool(tensor.variable) and (tensor not in self.given or tensor in self.cells)

    def _version(self, variable: Operation, user: Operation) -> Spec:
        """A write builds on all that went before it. Any other op sees only the writes that it depends on."""
        if (variable, None) not in self.versions:  # a feed has cut off the way to it
            self._cell_of(variable)
        write = self._latest.get(variable) if variable in user.writes else self.order.last_write(variable, user)
        return self.versions[variable, write]

    def value(self, tensor: Tensor, user: Operation | None = None) -> Spec:
        """What `user` gets for one of its inputs, or with no user, what a fetch gets."""
        if not self._is_live(tensor):
            return tensor
        write = self.order.last_write(tensor.variable, user)
        if tensor in self.cells:
            return self._array(self.versions[tensor.variable, write], tensor.op)
        if write is (tensor.op if tensor.op.writes else self.order.last_write(tensor.variable, tensor.op)):
            return tensor
        return self.transfer(UPDATED, self._array(self.versions[tensor.variable, write], tensor.op), tensor.op)

    def _array(self, version: Spec, op: Operation) -> Spec:
        if version in self.cells and version not in self._arrays:
            self._arrays[version] = self.transfer(READ, version, version.op if isinstance(version, Tensor) else op)
        return self._arrays.get(version, version)

    def _contents(self, version: Spec, op: Operation) -> Spec:
        return self.transfer(CONTENTS, version, op) if version in self.cells else version

    def transfer(self, definition: OpDef, value: Spec, op: Operation, **attrs: Any) -> Spec:
        result = Spec(value.dtype, value.dims)
        self.plan.steps.append(Step(definition, definition.kernel, [value], [result], attrs, op))
        return result

    def constant(self, value: Any) -> Spec:
        spec = Spec(dtypes.variant, None) if value is None else Spec(dtypes.as_dtype(value.dtype), value.shape)
        self.plan.constants[spec] = value
        return spec

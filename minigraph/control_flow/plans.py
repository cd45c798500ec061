"""Planning a branch or loop. Each of its blocks gets a plan of its own, which the op's kernel calls as a function."""

from itertools import zip_longest
from typing import Any

import numpy as np

from minigraph.control_flow.block import Block, blocks_of
from minigraph.core.graph import hooks
from minigraph.core.graph.graph import Operation, Tensor, ancestors
from minigraph.core.graph.opdef import Array, Spec
from minigraph.core.ops.state import Cell
from minigraph.core.run.plan import Plan, Step
from minigraph.core.run.planner import Planner
from minigraph.core.run.transfers import Transfer


def draft(value: Array | None, variable: Operation) -> Cell:
    """A Cell for a branch or loop to change. The session's own stays as it is until the run ends."""
    if isinstance(value, np.ndarray):
        value = value.view()  # which does not own its memory, and so is never changed in place
    return Cell(variable, value)


DRAFT = Transfer("draft", draft)


def plans_of(step: Step) -> dict[str, Plan]:
    """The plans of a step's blocks, by the name of the attribute that holds each."""
    return {name: step.attrs[name].plan for name in blocks_of(step.op) if step.definition is step.op.definition}


class OwnerStep:
    def __init__(self, planner: Planner, op: Operation) -> None:
        self.planner, self.op = planner, op
        blocks = blocks_of(op)
        captured = [tensor for block in blocks.values() for tensor in block.captures]
        self.first_capture = len(op.inputs) - len(captured)
        # A variable goes in as a Cell if it may change inside, or may have no value.
        as_cells = [x for x in captured if x.holds_cell or (x.variable in op.writes and planner.is_live(x))]
        self.cells = {tensor: tensor.variable for tensor in as_cells}
        self.plans = {name: self._plan(block) for name, block in blocks.items()}

        inside = {value for plan in self.plans.values() for step in plan.steps for value in step.inputs}
        inside.update(*[plan.results for plan in self.plans.values()])
        wanted = [x for block in blocks.values() for x, argument in block.captures.items() if argument in inside]
        self.needed_inputs = op.inputs[: self.first_capture] + wanted

    def _plan(self, block: Block) -> Plan:
        inner = Planner(block.arguments, self.planner.resources)
        for outside, argument in block.captures.items():
            if outside in self.cells:
                inner.versions.add(argument.variable, None, argument, is_cell=True)
        results = _wanted_results(block, self.planner.used)
        inner.add_all([result for result in results if result is not None])
        return inner.finish([inner.plan.constant(None) if x is None else inner.value(x) for x in results])

    def inputs_and_attrs(self) -> tuple[list[Spec], dict[str, Any]]:
        drafts = {variable: self._cell_for(variable) for variable in dict.fromkeys(self.cells.values())}
        inputs = [
            drafts[x.variable] if place >= self.first_capture and x in self.cells else self.planner.value(x, self.op)
            for place, x in enumerate(self.op.inputs)
        ]
        assert hooks.speed_up
        return inputs, self.op.attrs | {name: hooks.speed_up(plan, None) for name, plan in self.plans.items()}

    def _cell_for(self, variable: Operation) -> Spec:
        versions, op = self.planner.versions, self.op
        version = versions.found_by(op, variable)
        if variable in op.writes or version not in versions.cells:
            version = self.planner.plan.transfer(DRAFT, versions.contents(version, op), op, variable=variable)
        if variable in op.writes:
            versions.add(variable, op, version, is_cell=True)
        return version


def _wanted_results(block: Block, used: set[Tensor]) -> list[Tensor | None]:
    """A block's results, with None for each that nobody uses."""
    results = block.results[: block.required_results]
    if not block.gives_outputs:
        return results
    optional = list(zip_longest(block.results, block.owner.outputs))[block.required_results :]
    results += [result if output in used else None for result, output in optional]
    return _without_idle_writes(block, results, used) if block.owner.writes and block.parameters else results


def _without_idle_writes(body: Block, results: list[Tensor | None], used: set[Tensor]) -> list[Tensor | None]:
    """A loop variable that nothing needs goes round unchanged, so that the writes behind it do not run."""
    count = body.owner.attrs["count"]
    tests = [(block, block.results) for block in blocks_of(body.owner).values() if block is not body]
    needed = {place for place, output in enumerate(body.owner.outputs) if output in used}
    while True:
        more = set()
        for block, ends in [*tests, (body, [results[place] for place in needed])]:
            behind = set(ancestors(end.op for end in ends if end is not None))
            more |= {place for place in range(count) if block.parameters[place].op in behind}
        if more <= needed:
            idle = [*body.parameters[:count], *[None] * len(results)]
            return [result if place in needed else idle[place] for place, result in enumerate(results)]
        needed |= more

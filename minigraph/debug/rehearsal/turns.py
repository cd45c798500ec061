"""The values of one run, inside its branches and loops too, and where its first nan or inf came from."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from minigraph.control_flow.block import Block, blocks_of
from minigraph.control_flow.plans import plans_of
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array
from minigraph.core.ops.state import Cell
from minigraph.core.run.plan import Plan, Step, walk
from minigraph.debug.rehearsal.runs import Values, all_values
from minigraph.fast.user_ops import with_checks

_MOST_ENDS = 10  # turns that are kept at each end of a loop
_MOST_KEPT = 600  # results of ops in all the turns that are kept, if keeping fewer turns can bring that about


@dataclass(eq=False)
class Turn:
    """One run of a block: a turn of a loop, or the branch that was taken. With no block, the whole run."""

    block: Block | None = None
    parent: Turn | None = None
    place: int = 1  # in the order of running
    values: Values = field(default_factory=dict)
    counts: dict[Operation, int] = field(default_factory=dict)  # how many turns each loop in it made
    kept: dict[Operation, dict[int, Turn]] = field(default_factory=dict)  # some of those turns, by place
    has_fault: bool = False

    @property
    def count(self) -> int:
        return self.parent.counts[self.block.owner] if self.parent and self.block else 1

    @property
    def number(self) -> int:
        """A loop's gradient starts with the last turn."""
        return self.count + 1 - self.place if self.block and self.block.forward else self.place

    def labels(self) -> list[str]:
        """Such as ["turn 2 of 3", "the true branch"]."""
        if not (self.parent and self.block):
            return []
        if self.block.parameters:
            return [*self.parent.labels(), f"turn {self.number:,} of {self.count:,}"]
        side = "true" if self.block is self.block.owner.attrs["then_branch"] else "false"
        return [*self.parent.labels(), f"the {side} branch"]


class Fault(NamedTuple):
    tensor: Tensor
    turn: Turn
    inputs: Sequence[Any]


def flaw(value: Any) -> str:
    """Either "nan", "inf" or nothing."""
    if not isinstance(value, np.ndarray | np.generic) or value.dtype.kind != "f" or np.isfinite(value).all():
        return ""
    return "nan" if np.isnan(value).any() else "inf"


class Recording:
    """Of a long loop it keeps the first turns, the last, and any with a fault. It looks for those in `watched`."""

    def __init__(self, plan: Plan, feeds: Mapping[Tensor, Array], watched: Container[Tensor]) -> None:
        self.whole = self._turn = Turn()
        self.latest: Values = {}  # for each tensor in a block, its last value
        self.ran: set[Block] = set()
        self.faults: dict[str, Fault] = {}  # the first inf, unless a nan came before it, and the first nan
        self._watched = watched
        self._ends = next((ends for ends in range(_MOST_ENDS, 1, -1) if _kept(plan, ends) <= _MOST_KEPT), 1)
        for tensor, array in feeds.items():
            self._check(tensor, array, [])
        self.whole.values = all_values(self._rewired(plan), list(feeds.values()))

    def _rewired(self, plan: Plan) -> Plan:
        steps = []
        for step in plan.steps:
            blocks = {
                name: _Recorded(self._rewired(with_checks(inner)), step.op.attrs[name], self)
                for name, inner in plans_of(step).items()
            }
            steps.append(replace(step, kernel=partial(self._call, step), attrs=step.attrs | blocks))
        return replace(plan, steps=steps)

    def _call(self, step: Step, /, *inputs: Any, **attrs: Any) -> Any:
        result = step.kernel(*inputs, **attrs)
        for tensor, value in zip(step.outputs, result if step.returns_list else [result]):
            self._turn.values[tensor] = value
            if isinstance(tensor, Tensor):
                self._check(tensor, value, inputs)
        return result

    def _check(self, tensor: Tensor, value: Any, inputs: Sequence[Any]) -> None:
        kind = flaw(value) if "nan" not in self.faults and tensor in self._watched else ""
        if kind and kind not in self.faults:
            self.faults[kind] = Fault(tensor, self._turn, inputs)
            turn: Turn | None = self._turn
            while turn:
                turn.has_fault, turn = True, turn.parent

    def run(self, plan: Plan, block: Block, arguments: Sequence[Any]) -> list[Any]:
        if not block.gives_outputs:  # a loop's test is no turn
            return walk(plan, *arguments)
        outer, owner = self._turn, block.owner
        place = outer.counts[owner] = outer.counts.get(owner, 0) + 1
        given = [argument.value if isinstance(argument, Cell) else argument for argument in arguments]
        turn = self._turn = Turn(block, outer, place, plan.constants | dict(zip(plan.arguments, given)))
        results = walk(plan, *arguments)
        self._turn = outer
        self.latest.update(turn.values)
        self.ran.add(block)
        kept, old = outer.kept.setdefault(owner, {}), place - self._ends
        kept[place] = turn
        if old > self._ends and not kept[old].has_fault:
            del kept[old]
        return results


class _Recorded(NamedTuple):
    """In place of a block's Program."""

    plan: Plan
    block: Block
    recording: Recording

    def __call__(self, *arguments: Any) -> list[Any]:
        return self.recording.run(self.plan, self.block, arguments)


def _kept(plan: Plan, ends: int) -> int:
    """At most how many results of forward ops are kept from the blocks of this plan."""
    blocks = [(blocks_of(step.op)[name], inner) for step in plan.steps for name, inner in plans_of(step).items()]
    return sum(
        (len(inner.steps) + _kept(inner, ends)) * (2 * ends if block.parameters else 1)
        for block, inner in blocks
        if block.gives_outputs and not block.forward
    )

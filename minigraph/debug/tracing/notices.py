"""What a trace points out without being asked: accidental broadcasts, and the first inf and nan."""

from typing import NamedTuple

from minigraph.core.graph.graph import Operation, Tensor
from minigraph.debug.checks.broadcasts import broadcasts_by_op
from minigraph.debug.rehearsal.turns import Fault, Turn
from minigraph.debug.text.values import brief
from minigraph.debug.tracing.words import Words


class Notice(NamedTuple):
    kind: str  # "broadcast", "inf" or "nan"
    text: str
    op: Operation
    turn: Turn | None = None  # None: in every turn


def notices_of(words: Words) -> list[Notice]:
    def shape_of(tensor: Tensor) -> tuple[int, ...] | None:
        return getattr(words.values.get(tensor, words.recording.latest.get(tensor)), "shape", None)

    broadcasts = broadcasts_by_op(words.rehearsal.built, shape_of, words.name)
    return [Notice("broadcast", text, op) for op, text in broadcasts.items()] + [
        Notice(kind, _fault_text(words, kind, fault), fault.tensor.op, fault.turn)
        for kind, fault in words.recording.faults.items()
    ]


def _fault_text(words: Words, kind: str, fault: Fault) -> str:
    tensor, op = words.outside(fault.tensor), fault.tensor.op
    if tensor in words.rehearsal.feeds or tensor.variable:
        return f"The first {kind} is in {words.name(tensor)}, which {'is a variable' if tensor.variable else 'is fed'}."
    culprit = op if op in words.ops or not op.step else op.step.op
    what = f"'{op.name}' ({op.type})" if culprit is op else f"the gradient of '{culprit.name}' ({culprit.type})"
    where = "".join(f", in {label}" for label in fault.turn.labels())
    given = " and ".join(brief(value, 30) for value in fault.inputs[:3] if culprit is op)
    return (
        f"The first {kind} comes from {what}{where}.\n  built at {culprit.origin}   {culprit.origin.source}"
        + f"\n  It was given {given}." * bool(given)
    )

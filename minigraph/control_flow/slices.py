"""The gradient of a tensor of which each turn of a loop takes a slice, as in `x[:, t, :]`.

Padding each turn's gradient out to the whole tensor would take time quadratic in the number of turns. So the loop only
keeps the pieces, and one op afterwards adds each to its place.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from minigraph.core.graph.dtypes import MIXED
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, same_as_input
from minigraph.core.ops.arithmetic import add_v2
from minigraph.ops.array.slicing import SLICE_GRAD, STRIDED_SLICE_GRAD, boxed, sliced
from minigraph.ops.helpers.traits import FRESH
from minigraph.ops.indexing.gathering import GATHER_GRAD


def add_slices(x: Array, grads: Sequence[Array], *bounds: Sequence[Array], cut: str, **masks: int) -> Array:
    whole = np.zeros(x.shape, grads[0].dtype if grads else x.dtype)
    for grad, *where in zip(grads, *bounds):
        if cut == GATHER_GRAD.type:
            index: Any = (slice(None),) * (where[1].item() % whole.ndim) + (where[0],)
            np.add.at(whole, index, grad)
        else:
            view = boxed(whole, *where) if cut == SLICE_GRAD.type else sliced(whole, *where, **masks)
            view += grad
    return whole


def no_second_derivative(op: Operation, *grads: Any) -> Any:
    raise LookupError(
        f"minigraph cannot take a second derivative through the loop at {op.origin.quoted()}\n"
        "Unroll it with a Python `for` loop."
    )


ADD_SLICES = OpDef(
    "AddSlices",
    add_slices,
    same_as_input,
    no_second_derivative,
    {"like": MIXED, "*pieces": MIXED},
    "pad_like({1}, {0})",
    shape_only=(0,),
    traits=FRESH,
)


class Terms(NamedTuple):
    pieces: list[Operation]  # the ops that would pad a slice's gradient
    rest: Tensor | None  # the sum of the other terms


def terms_of(gradient: Tensor) -> Terms:
    pieces, others, unvisited = [], [], [gradient]
    while unvisited:
        op = (term := unvisited.pop()).op
        if op.definition is add_v2.definition and op.step and term not in op.step.contributions.values():
            unvisited += op.inputs  # it sums the uses of one tensor
        elif op.definition in (STRIDED_SLICE_GRAD, SLICE_GRAD, GATHER_GRAD):
            pieces.append(op)
        else:
            others.append(term)
    return Terms(pieces, (sum(others[1:], others[0]) if others else None) if pieces else gradient)


def kept_of(piece: Operation) -> list[Tensor]:
    """What each turn has to keep: the slice's gradient, and where it was."""
    return [piece.inputs[0], *piece.inputs[2:]]

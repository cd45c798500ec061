"""Broadcasting and its reverse. A value that was used many times gets the sum of the gradients of its uses."""

from functools import lru_cache

import numpy as np

from ..graph import dims, hooks
from ..graph.build import build
from ..graph.dtypes import ANY, INDEX, MIXED, NUMBER
from ..graph.graph import Operation, Tensor
from ..graph.opdef import Array, OpDef, Spec
from ..graph.operators import TensorLike
from .rules import Gradients, require, shaped_like_second, static_shape
from .shapes import shape


def stretched(x: Array, shape: Array) -> Array:
    return np.broadcast_to(x, shape.tolist())


def _broadcast_shape(x: Spec, shape: Spec) -> Spec:
    sizes = static_shape(shape)
    both = dims.broadcast(x.dims, sizes)
    require(dims.compatible(both, sizes), f"it does not stretch to {dims.show(sizes)}")
    return Spec(x.dtype, dims.merge(both, sizes))


def broadcast_to_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [build(UNBROADCAST, grad, op.inputs[0])]


BROADCAST_TO = OpDef(
    "BroadcastTo",
    stretched,
    _broadcast_shape,
    broadcast_to_gradient,
    {"input": ANY, "shape": INDEX},
    "broadcast({0}, {1})",
)


def broadcast_to(input: TensorLike, shape: TensorLike, name: str | None = None) -> Tensor:
    return build(BROADCAST_TO, input, shape, name=name)


@lru_cache(maxsize=256)
def stretched_axes(wide: tuple[int, ...], narrow: tuple[int, ...]) -> tuple[int, ...]:
    padded = (0,) * (len(wide) - len(narrow)) + narrow
    return tuple(axis for axis, size in enumerate(padded) if axis < len(wide) - len(narrow) or size != wide[axis])


def unbroadcast(grad: Array, like: Array) -> Array:
    """Sum `grad` over the axes along which `like` was stretched."""
    if grad.shape == like.shape:
        return grad
    return hooks.add_up(grad, stretched_axes(grad.shape, like.shape), False).reshape(like.shape)


def unbroadcast_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [broadcast_to(grad, shape(op.inputs[0]))]


UNBROADCAST = OpDef(
    "Unbroadcast",
    unbroadcast,
    shaped_like_second,
    unbroadcast_gradient,
    {"grad": NUMBER, "like": MIXED},
    "unbroadcast({0}, {1})",
    shape_only=(1,),
)


def may_be_stretched(x: Spec, other: Spec) -> bool:
    """Could broadcasting against `other` make `x` bigger? Two (?, 3) tensors can turn out to be 1 row and 32."""
    if other is x or other.dims == ():
        return False
    if x.dims is None or other.dims is None or len(other.dims) > len(x.dims):
        return True
    return any(mine in (1, None) and theirs != 1 for mine, theirs in zip(x.dims[::-1], other.dims[::-1]))


def undo_broadcast(grad: Tensor, x: Tensor, op: Operation) -> Tensor:
    """Bring the gradient of an elementwise op's input `x` back to the shape of `x`."""
    stretched = any(may_be_stretched(x, other) for other in op.inputs)
    return build(UNBROADCAST, grad, x) if stretched else grad


def filled(shape: Array, value: Array) -> Array:
    require(value.ndim == 0)
    return np.full(shape.tolist(), value, value.dtype)


def _fill_shape(shape: Spec, value: Spec) -> Spec:
    dims.with_rank(value.dims, 0, "the value")
    return Spec(value.dtype, static_shape(shape))


def fill_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [None, build(UNBROADCAST, grad, op.inputs[1])]


FILL = OpDef("Fill", filled, _fill_shape, fill_gradient, {"dims": INDEX, "value": ANY}, "fill({0}, {1})")


def fill(dims: TensorLike, value: TensorLike, name: str | None = None) -> Tensor:
    return build(FILL, dims, value, name=name)

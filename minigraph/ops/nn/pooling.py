"""Max and average pooling. The kernels loop over the few taps of a window, and treat all the windows at once."""

import itertools
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from minigraph.core.graph import dims
from minigraph.core.graph.build import build, convert_to_tensor
from minigraph.core.graph.dtypes import FLOAT, NUMBER, float32
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.rules import Gradients, require
from minigraph.ops.array.creation import zeros_like
from minigraph.ops.helpers.rules import either_spelling
from minigraph.ops.helpers.traits import FRESH, Traits
from minigraph.ops.nn.windows import (
    IMAGES,
    Ints,
    Slide,
    copy_pixels,
    named_padding,
    per_axis,
    pieces,
    require_channels_last,
    slide,
    taps_along,
    window_count,
)

Index: TypeAlias = tuple[slice, ...]

_BY_IMAGE = Traits(fresh=True, by_rows=(0,))

# Windows


def _pool_shape(x: Spec, *others: Spec, ksize: Ints, strides: Ints, padding: str) -> Spec:
    sizes = dims.with_rank(x.dims, 4, IMAGES)
    counts = [window_count(i, sizes[i], ksize[i], strides[i], padding) for i in (1, 2, 3)]
    return Spec(x.dtype, (sizes[0], *counts))


def _slides(x: Array, ksize: Ints, strides: Ints, padding: str) -> list[tuple[int, Slide]]:
    require(x.ndim == 4)
    axes = (1, 2, 3) if ksize[3] > 1 else (1, 2)
    return [(i, slide(i, x.shape[i], ksize[i], strides[i], padding)) for i in axes]


def _combine(how: np.ufunc, start: float, x: Array, **attrs: Any) -> Array:
    """Reduce each window, one axis at a time: height + width steps, not height × width."""
    for axis, s in _slides(x, **attrs):
        y = np.empty((*x.shape[:axis], s.windows, *x.shape[axis + 1 :]), x.dtype)
        results, values, taps = y.swapaxes(0, axis), x.swapaxes(0, axis), taps_along(s)
        if len(taps) > 1 and taps[0][1] == taps[1][1] == slice(0, s.windows):  # neither is ever on the padding
            how(values[taps[0][2]], values[taps[1][2]], out=results)
            taps = taps[2:]
        else:
            y.fill(start)
        for _, windows, pixels in taps:
            how(results[windows], values[pixels], out=results[windows])
        x = y
    return x


# Max pooling


def window_maxima(x: Array, **attrs: Any) -> Array:
    return _combine(np.maximum, -np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min, x, **attrs)


def _winners(x: Array, y: Array, **attrs: Any) -> Iterator[tuple[Index, Index, Array]]:
    """For each tap in reading order: its windows, its pixels, and a mask of where it is the window's first maximum."""
    axes = [taps_along(s) for _, s in _slides(x, **attrs)]
    undecided = np.ones(y.shape, bool)
    for piece in pieces(len(x), x[:1].nbytes):
        for tap in itertools.product(*axes):
            _, windows, pixels = ((piece, *index) for index in zip(*tap))
            wins = x[pixels] == y[windows]
            wins &= undecided[windows]
            undecided[windows] ^= wins
            yield windows, pixels, wins


def _masked(values: Array, mask: Array) -> Array:
    """np.where(mask, values, 0), but faster. Multiplying the bits as integers leaves no nan from inf · 0, and no −0."""
    return (values.view(f"i{values.itemsize}") * mask).view(values.dtype)


def to_winners(x: Array, y: Array, grad: Array, **attrs: Any) -> Array:
    require(grad.shape == y.shape)
    overlap = any(s.taps > s.stride for _, s in _slides(x, **attrs))
    result = np.zeros(x.shape, x.dtype)
    for windows, pixels, wins in _winners(x, y, **attrs):
        won = _masked(grad[windows], wins)
        if overlap:  # a pixel can win several windows
            won += result[pixels]
        copy_pixels(result[pixels], won)
    return result


def from_winners(x: Array, y: Array, grad: Array, **attrs: Any) -> Array:
    require(grad.shape == x.shape)
    result = np.zeros(y.shape, x.dtype)
    for windows, pixels, wins in _winners(x, y, **attrs):
        result[windows] += _masked(grad[pixels], wins)
    return result


def max_pool_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [build(TO_WINNERS, op.inputs[0], op.outputs[0], grad, **op.attrs)]


def winners_gradient(op: Operation, grad: Tensor) -> Gradients:
    """Each of the two ops is the other's transpose. A small change in x leaves the winners as they are."""
    x, y, _ = op.inputs
    transpose = FROM_WINNERS if op.definition is TO_WINNERS else TO_WINNERS
    return [zeros_like(x), None, build(transpose, x, y, grad, **op.attrs)]


_ROUTED = {"orig_input": FLOAT, "orig_output": FLOAT, "grad": FLOAT}
MAX_POOL = OpDef(
    "MaxPool", window_maxima, _pool_shape, max_pool_gradient, {"input": NUMBER}, "max_pool({0})", traits=_BY_IMAGE
)
TO_WINNERS = OpDef(
    "MaxPoolGrad",
    to_winners,
    gradient=winners_gradient,
    inputs=_ROUTED,
    formula="{2} to the maxima of {0}",
    traits=Traits(fresh=True, by_rows=(0, 1, 2)),
)
FROM_WINNERS = OpDef(
    "MaxPoolGradGrad", from_winners, _pool_shape, winners_gradient, _ROUTED, "{2} at the maxima of {0}", traits=FRESH
)


# Average pooling


def _window_sizes(x: Array, **attrs: Any) -> Array:
    """The pixels in each window, since padding does not count towards an average."""
    sizes = _combine(np.add, 0, np.ones((1, *x.shape[1:3], 1), x.dtype), **attrs)
    return sizes.repeat(x.shape[3], 3)  # NumPy is slow to broadcast along a short last axis


def window_means(x: Array, **attrs: Any) -> Array:
    sums = _combine(np.add, 0, x, **attrs)
    return np.divide(sums, _window_sizes(x, **attrs), sums)


def share_out(x: Array, grad: Array, **attrs: Any) -> Array:
    """The steps of `window_means`, backwards."""
    sizes = _window_sizes(x, **attrs)
    require(grad.shape == (len(x), *sizes.shape[1:]))
    grad = grad / sizes
    for axis, s in reversed(_slides(x, **attrs)):
        spread = np.zeros((*grad.shape[:axis], s.length, *grad.shape[axis + 1 :]), x.dtype)
        for _, windows, pixels in taps_along(s):
            spread.swapaxes(0, axis)[pixels] += grad.swapaxes(0, axis)[windows]
        grad = spread
    return grad


def avg_pool_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [build(SHARE_OUT, op.inputs[0], grad, **op.attrs)]


def share_out_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [None, build(AVG_POOL, grad, **op.attrs)]


AVG_POOL = OpDef(
    "AvgPool", window_means, _pool_shape, avg_pool_gradient, {"value": FLOAT}, "avg_pool({0})", traits=_BY_IMAGE
)
SHARE_OUT = OpDef(
    "AvgPoolGrad",
    share_out,
    gradient=share_out_gradient,
    inputs={"orig_input": FLOAT, "grad": FLOAT},
    formula="{1} shared over each window",
    shape_only=(0,),
    traits=Traits(fresh=True, by_rows=(0, 1)),
)


def _pool(definition: OpDef, x: TensorLike, ksize: Any, strides: Any, padding: str, name: str | None) -> Tensor:
    over_channels = definition is MAX_POOL
    ksize, strides = per_axis(ksize, "ksize", over_channels), per_axis(strides, "strides", over_channels)
    require(ksize[3] == strides[3], "To pool over channels, give ksize and strides the same last number.")
    return build(definition, x, name=name, ksize=ksize, strides=strides, padding=named_padding(padding))


def max_pool(
    value: TensorLike,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str | None = "NHWC",
    name: str | None = None,
    input: TensorLike = None,
) -> Tensor:
    """The maximum of each window. In a tie, the gradient goes to the first maximum in reading order."""
    require_channels_last(data_format)
    x = either_spelling("input", input, "value", value)
    with name_scope(name, "MaxPool", [x]) as scope:
        x = convert_to_tensor(x, name="input", preferred_dtype=float32)
        return _pool(MAX_POOL, x, ksize, strides, padding, scope)


def avg_pool(
    value: TensorLike,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str | None = "NHWC",
    name: str | None = None,
    input: TensorLike = None,
) -> Tensor:
    """The mean of each window, leaving out any padding."""
    require_channels_last(data_format)
    return _pool(AVG_POOL, either_spelling("input", input, "value", value), ksize, strides, padding, name)

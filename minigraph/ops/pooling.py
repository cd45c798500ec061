"""Max and average pooling. The kernels loop over the few taps of a window, and treat all the windows at once."""

import itertools
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from minigraph.graph import dims
from minigraph.graph.build import build
from minigraph.graph.dims import Dims
from minigraph.graph.dtypes import FLOAT, NUMBER
from minigraph.graph.opdef import Array, OpDef, Spec
from minigraph.graph.operand import TensorLike
from minigraph.graph.tensor import Operation, Tensor
from minigraph.ops.creation import zeros_like
from minigraph.ops.rules import Gradients, either_spelling, require
from minigraph.ops.windows import (
    IMAGES,
    Ints,
    Slide,
    named_padding,
    per_axis,
    require_channels_last,
    slide,
    window_count,
)

Index: TypeAlias = tuple[Any, ...]


def _pooled_dims(x: Dims, ksize: Ints, strides: Ints, padding: str) -> Any:
    x = dims.with_rank(x, 4, IMAGES)
    return x[0], *(window_count(i, x[i], ksize[i], strides[i], padding) for i in (1, 2, 3))


def _taps_along(s: Slide) -> list[tuple[slice, slice]]:
    found = []
    for offset in range(-s.before, s.taps - s.before):
        first, last = max(-(offset // s.stride), 0), min((s.length - 1 - offset) // s.stride, s.windows - 1)
        if first <= last:
            pixels = slice(first * s.stride + offset, last * s.stride + offset + 1, s.stride)
            found.append((slice(first, last + 1), pixels))
    return found


@lru_cache(maxsize=64)
def _taps(x: Ints, ksize: Ints, strides: Ints, padding: str) -> list[tuple[Index, Index]]:
    """For each tap in reading order: the windows in which it is not on the padding, and the pixels that it is on."""
    axes = [_taps_along(slide(i, x[i], ksize[i], strides[i], padding)) for i in (1, 2, 3)]
    return [((..., *windows), (..., *pixels)) for windows, pixels in (zip(*tap) for tap in itertools.product(*axes))]


def _pool_shape(x: Spec, *others: Spec, **attrs: Any) -> Spec:
    return Spec(x.dtype, _pooled_dims(x.dims, **attrs))


def window_maxima(x: Array, **attrs: Any) -> Array:
    y = np.full(_pooled_dims(x.shape, **attrs), -np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min, x.dtype)
    for windows, pixels in _taps(x.shape, **attrs):
        np.maximum(y[windows], x[pixels], out=y[windows])
    return y


def _winners(x: Array, y: Array, **attrs: Any) -> Any:
    """Each tap, with a mask of the windows whose first maximum it is."""
    undecided = np.ones(y.shape, bool)
    for windows, pixels in _taps(x.shape, **attrs):
        wins = (x[pixels] == y[windows]) & undecided[windows]
        undecided[windows] ^= wins
        yield windows, pixels, wins


def to_winners(x: Array, y: Array, grad: Array, **attrs: Any) -> Array:
    result = np.zeros(x.shape, x.dtype)
    for windows, pixels, wins in _winners(x, y, **attrs):
        result[pixels] += grad[windows] * wins
    return result


def from_winners(x: Array, y: Array, grad: Array, **attrs: Any) -> Array:
    result = np.zeros(y.shape, x.dtype)
    for windows, pixels, wins in _winners(x, y, **attrs):
        result[windows] += grad[pixels] * wins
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
    "MaxPool", window_maxima, _pool_shape, max_pool_gradient, {"input": NUMBER}, "max_pool({0})", fresh=True
)
TO_WINNERS = OpDef(
    "MaxPoolGrad", to_winners, gradient=winners_gradient, inputs=_ROUTED, formula="{2} to the maxima of {0}", fresh=True
)
FROM_WINNERS = OpDef(
    "MaxPoolGradGrad", from_winners, _pool_shape, winners_gradient, _ROUTED, "{2} at the maxima of {0}", fresh=True
)


def _window_sizes(x: Array, **attrs: Any) -> Array:
    """Padding does not count towards an average."""
    sizes = np.zeros(_pooled_dims(x.shape, **attrs)[1:], x.dtype)
    for windows, _ in _taps(x.shape, **attrs):
        sizes[windows] += 1
    return sizes


def window_means(x: Array, **attrs: Any) -> Array:
    y = np.zeros(_pooled_dims(x.shape, **attrs), x.dtype)
    for windows, pixels in _taps(x.shape, **attrs):
        y[windows] += x[pixels]
    return np.divide(y, _window_sizes(x, **attrs), y)


def share_out(x: Array, grad: Array, **attrs: Any) -> Array:
    result, shares = np.zeros(x.shape, x.dtype), grad / _window_sizes(x, **attrs)
    for windows, pixels in _taps(x.shape, **attrs):
        result[pixels] += shares[windows]
    return result


def avg_pool_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [build(SHARE_OUT, op.inputs[0], grad, **op.attrs)]


def share_out_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [None, build(AVG_POOL, grad, **op.attrs)]


AVG_POOL = OpDef("AvgPool", window_means, _pool_shape, avg_pool_gradient, {"value": FLOAT}, "avg_pool({0})", fresh=True)
SHARE_OUT = OpDef(
    "AvgPoolGrad",
    share_out,
    gradient=share_out_gradient,
    inputs={"orig_input": FLOAT, "grad": FLOAT},
    formula="{1} shared over each window",
    shape_only=(0,),
    fresh=True,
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
    return _pool(MAX_POOL, either_spelling("input", input, "value", value), ksize, strides, padding, name)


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

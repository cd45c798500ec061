"""Convolution, as a matrix product: each window of the image is a row, and the filter is the matrix.

y = conv(x, w) is linear in x and in w. So are its two gradients, and the three ops are each other's gradients.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from minigraph.core.graph import dims
from minigraph.core.graph.build import build
from minigraph.core.graph.dims import Dims, Size
from minigraph.core.graph.dtypes import FLOAT, INDEX
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.rules import Gradients, require, static_shape
from minigraph.core.ops.shapes import shape
from minigraph.ops.array.shaping import expand_dims, squeeze
from minigraph.ops.helpers.rules import either_spelling
from minigraph.ops.helpers.summing import add_up
from minigraph.ops.helpers.threads import share
from minigraph.ops.helpers.traits import FRESH, Traits
from minigraph.ops.nn.tiles import multiply_into
from minigraph.ops.nn.windows import (
    IMAGES,
    Ints,
    Padding,
    Slide,
    along_width,
    any_padding,
    copy_pixels,
    named_padding,
    per_axis,
    pieces,
    require_channels_last,
    slide,
    taps_along,
    window_count,
)

# Shapes


def _output_dims(x: Dims, w: Dims, strides: Ints, padding: Padding, dilations: Ints) -> tuple[Size, ...]:
    x, w = dims.with_rank(x, 4, IMAGES), dims.with_rank(w, 4, "the filter (height, width, channels in, channels out)")
    require(dims.compatible(x[3:], w[2:3]), f"the images have {x[3]} channels, but the filter's axis 2 has {w[2]}")
    height, width = (window_count(i, x[i], w[i - 1], strides[i], padding, dilations[i]) for i in (1, 2))
    return x[0], height, width, w[3]


def _check(x: Dims, w: Dims, y: Dims, **attrs: Any) -> None:
    expected = _output_dims(x, w, **attrs)
    if not dims.compatible(expected, y):
        raise ValueError(
            f"the shape {dims.show(y)} cannot be taken back to {dims.show(x)}, because with this filter, strides and "
            f"padding, conv2d of the latter has shape {dims.show(expected)}"
        )


def _slides(x: Ints, w: Ints, strides: Ints, padding: Padding, dilations: Ints) -> list[Slide]:
    require(len(x) == len(w) == 4 and x[3] == w[2])
    return [slide(i, x[i], w[i - 1], strides[i], padding, dilations[i]) for i in (1, 2)]


# Kernels


def _strips(x: Array, down: Slide, left: int, columns: int) -> Array:
    """The padded rows that each row of windows covers, as (image, output row, column, filter row, channel)."""
    if down.taps == down.stride == 1 and (down.windows, columns) == x.shape[1:3] and not (down.before or left):
        return np.ascontiguousarray(x)
    x, left = x[:, :, max(-left, 0) : max(columns - left, 0)], max(left, 0)  # negative padding crops
    strips = np.zeros((len(x), down.windows, columns, down.taps, x.shape[3]), x.dtype)
    for tap, windows, rows in taps_along(down):
        copy_pixels(strips[:, windows, left : left + x.shape[2], tap], x[:, rows])
    return strips


def _columns(across: Slide) -> int:
    return (across.windows - 1) * across.stride + (across.taps - 1) * across.dilation + 1


def _pieces(x: Array, down: Slide, across: Slide, filters: int) -> list[slice]:
    """By the size of an image's strips, or of its output."""
    widest = max(_columns(across) * down.taps * x.shape[3], across.windows * filters)
    return pieces(len(x), down.windows * widest * x.itemsize)


def patches(x: Array, down: Slide, across: Slide) -> Array:
    """The windows of some images, as (strip, output column, filter column, filter row and channel).

    Copying out every window would repeat a pixel once for each tap. We copy only the strip that a row of windows
    covers, column after column. In it each window is one run of memory, which its neighbours overlap.
    """
    columns, per_column = _columns(across), down.taps * x.shape[3]
    column_bytes = per_column * x.itemsize
    steps = (columns * column_bytes, across.stride * column_bytes, across.dilation * column_bytes, x.itemsize)
    sizes = (len(x) * down.windows, across.windows, across.taps, per_column)
    return np.ndarray(sizes, x.dtype, _strips(x, down, across.before, columns), strides=steps)


def _matrices(windows: Array, y: Array) -> tuple[Array, Array]:
    """The windows and their outputs as two stacks of matrices, with a row for each window.

    BLAS cannot take rows that overlap. Those of one output column do not, so each column is a matrix, with no copy.
    One big matrix is better if it needs no copy either, or if that costs less than reading the filter for each column.
    """
    rows, columns, filters = len(windows), y.shape[2], y.shape[3]
    if windows.flags.c_contiguous or rows < filters:
        return np.ascontiguousarray(windows).reshape(1, rows * columns, -1), y.reshape(1, -1, filters)
    return windows.reshape(rows, columns, -1).swapaxes(0, 1), y.reshape(rows, columns, -1).swapaxes(0, 1)


def _correlate(x: Array, w: Array, down: Slide, across: Slide) -> Array:
    sizes = (len(x), down.windows, across.windows, w.shape[3])
    if 0 in sizes or w.size == 0:
        return np.zeros(sizes, x.dtype)
    y = np.empty(sizes, x.dtype)
    weights = np.ascontiguousarray(w.swapaxes(0, 1)).reshape(-1, w.shape[3])  # column after column, like a window

    def multiply(piece: slice) -> None:
        inputs, outputs = _matrices(patches(x[piece], down, across), y[piece])
        multiply_into(inputs, weights, outputs)

    share(multiply, _pieces(x, down, across, w.shape[3]))
    return y


def convolve(x: Array, w: Array, **attrs: Any) -> Array:
    return _correlate(x, w, *_slides(x.shape, w.shape, **attrs))


def convolve_to_filter(x: Array, filter_sizes: Array, grad: Array, **attrs: Any) -> Array:
    """y = patches · w, so dL/dw = patchesᵀ · dL/dy."""
    sizes = tuple(filter_sizes.tolist())
    _check(x.shape, sizes, grad.shape, **attrs)
    result = np.zeros(sizes, x.dtype)
    by_columns, slides = result.swapaxes(0, 1), _slides(x.shape, sizes, **attrs)

    def part(piece: slice) -> Array:
        inputs, outputs = _matrices(patches(x[piece], *slides), np.ascontiguousarray(grad[piece]))
        parts = np.empty((len(inputs), inputs.shape[2], sizes[3]), x.dtype)
        return add_up(multiply_into(inputs.mT, outputs, parts), (0,)).reshape(by_columns.shape)

    every = _pieces(x, slides[0], slides[1], sizes[3]) if result.size and grad.size else []
    for first in range(0, len(every), 64):  # so that few parts are held at once
        for each in share(part, every[first : first + 64]):
            by_columns += each
    return result


def _backwards(s: Slide) -> Iterator[tuple[slice, list[int], Slide]]:
    """Pixels a stride apart are met by the same taps. For each such set: the pixels, the taps from last to first,
    and how those taps slide over the output to gather what the pixels gave it."""
    for first in range(min(s.stride, s.length)):
        taps = [k for k in reversed(range(s.taps)) if (k * s.dilation - s.before - first) % s.stride == 0]
        if taps:
            before = (taps[0] * s.dilation - s.before - first) // s.stride
            dilation, pixels = s.dilation // math.gcd(s.stride, s.dilation), len(range(first, s.length, s.stride))
            yield slice(first, None, s.stride), taps, Slide(s.windows, len(taps), 1, dilation, before, pixels)


def convolve_to_input(input_sizes: Array, w: Array, grad: Array, **attrs: Any) -> Array:
    """dL/dx is a convolution too: of dL/dy, with the filter turned half round and its channels swapped."""
    sizes = tuple(input_sizes.tolist())
    _check(sizes, w.shape, grad.shape, **attrs)
    down, across = _slides(sizes, w.shape, **attrs)
    if down.stride == across.stride == 1 and 0 not in sizes:
        ((_, _, up),), ((_, _, back),) = _backwards(down), _backwards(across)
        return _correlate(grad, w[::-1, ::-1].mT, up, back)
    result = np.zeros(sizes, grad.dtype)
    for rows, row_taps, up in _backwards(down):
        for columns, column_taps, back in _backwards(across):
            copy_pixels(result[:, rows, columns], _correlate(grad, w[row_taps][:, column_taps].mT, up, back))
    return result


# Ops


def _conv_shape(x: Spec, w: Spec, **attrs: Any) -> Spec:
    return Spec(x.dtype, _output_dims(x.dims, w.dims, **attrs))


def _to_input_shape(input_sizes: Spec, w: Spec, grad: Spec, **attrs: Any) -> Spec:
    return Spec(grad.dtype, dims.with_rank(static_shape(input_sizes), 4, "output_shape"))


def _to_filter_shape(x: Spec, filter_sizes: Spec, grad: Spec, **attrs: Any) -> Spec:
    return Spec(x.dtype, static_shape(filter_sizes))


def conv2d_gradient(op: Operation, grad: Tensor) -> Gradients:
    x, w = op.inputs
    return [build(TO_INPUT, shape(x), w, grad, **op.attrs), build(TO_FILTER, x, shape(w), grad, **op.attrs)]


def to_input_gradient(op: Operation, grad: Tensor) -> Gradients:
    _, w, dy = op.inputs
    return [None, build(TO_FILTER, grad, shape(w), dy, **op.attrs), build(CONV2D, grad, w, **op.attrs)]


def to_filter_gradient(op: Operation, grad: Tensor) -> Gradients:
    x, _, dy = op.inputs
    return [build(TO_INPUT, shape(x), grad, dy, **op.attrs), None, build(CONV2D, x, grad, **op.attrs)]


CONV2D = OpDef(
    "Conv2D",
    convolve,
    _conv_shape,
    conv2d_gradient,
    {"input": FLOAT, "filter": FLOAT},
    "conv2d({0}, {1})",
    traits=Traits(fresh=True, by_rows=(0,)),
)
TO_INPUT = OpDef(
    "Conv2DBackpropInput",
    convolve_to_input,
    _to_input_shape,
    to_input_gradient,
    {"input_sizes": INDEX, "filter": FLOAT, "out_backprop": FLOAT},
    "conv2d_transpose({2}, {1})",
    traits=Traits(fresh=True, by_rows=(2,)),
)
TO_FILTER = OpDef(
    "Conv2DBackpropFilter",
    convolve_to_filter,
    _to_filter_shape,
    to_filter_gradient,
    {"input": FLOAT, "filter_sizes": INDEX, "out_backprop": FLOAT},
    "patches({0})ᵀ · {2}",
    traits=FRESH,
)


def conv2d(
    input: TensorLike,
    filter: TensorLike = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool = True,
    data_format: str | None = "NHWC",
    dilations: Any = [1, 1, 1, 1],  # noqa: B006
    name: str | None = None,
    filters: TensorLike = None,
) -> Tensor:
    """Slide a filter of shape (height, width, channels in, channels out) over images, without flipping it."""
    require_channels_last(data_format)
    w = either_spelling("filters", filters, "filter", filter)
    steps = {"strides": per_axis(strides, "strides"), "dilations": per_axis(dilations, "dilations")}
    return build(CONV2D, input, w, name=name, padding=any_padding(padding), **steps)


def conv1d(
    value: TensorLike = None,
    filters: TensorLike = None,
    stride: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool | None = None,
    data_format: str | None = None,
    name: str | None = None,
    input: TensorLike = None,
    dilations: Any = None,
) -> Tensor:
    """Slide a filter of shape (width, channels in, channels out) along sequences, seen as images one pixel high."""
    require_channels_last({"NWC": "NHWC", "NCW": "NCHW"}.get(data_format or "NWC", data_format))
    x = either_spelling("input", input, "value", value)
    strides, gaps = along_width(stride, "stride"), along_width(dilations, "dilations")
    with name_scope(name, "conv1d", [x, filters]) as scope:
        y = conv2d(expand_dims(x, 1), expand_dims(filters, 0), strides, padding, dilations=gaps, name=scope)
        return squeeze(y, [1])


def conv2d_transpose(
    value: TensorLike = None,
    filter: TensorLike = None,
    output_shape: TensorLike = None,
    strides: Any = None,
    padding: str = "SAME",
    data_format: str | None = "NHWC",
    name: str | None = None,
    input: TensorLike = None,
    filters: TensorLike = None,
    dilations: Any = None,
) -> Tensor:
    """The gradient of conv2d for an input of `output_shape`. The filter is (height, width, channels out, in)."""
    require_channels_last(data_format)
    y, w = either_spelling("input", input, "value", value), either_spelling("filters", filters, "filter", filter)
    steps = {"strides": per_axis(strides, "strides"), "dilations": per_axis(dilations, "dilations")}
    return build(TO_INPUT, output_shape, w, y, name=name or "conv2d_transpose", padding=named_padding(padding), **steps)

"""Layers that apply a kernel, add a bias and then activate."""

from collections.abc import Callable
from typing import Any

from minigraph import nn
from minigraph.core.graph import dims
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.rules import require
from minigraph.core.ops.shapes import shape
from minigraph.layers.parts import ZEROS, Regularizer, Weight, check_layout, layer_scope, pair, penalise, size_of_axis
from minigraph.ops.array.basic import cast
from minigraph.ops.array.joining import stack
from minigraph.ops.helpers.composing import known_rank
from minigraph.ops.helpers.node_counts import counted_as
from minigraph.ops.indexing.tiling import pad
from minigraph.ops.linalg.contraction import tensordot
from minigraph.ops.math.matmul import matmul
from minigraph.ops.nn.windows import along_width

Activation = Callable[[Tensor], Tensor] | str | None


def affine(x: Tensor, units: int, kernel: Weight, bias: Weight | None) -> Tensor:
    width, rank = size_of_axis(x, -1), known_rank(x, "A dense layer")
    require(rank >= 2, f"A dense layer needs a batch of rows, but '{x.name}' has shape {x.shape}.")
    w, b = kernel.variable(x, [width, int(units)]), bias and bias.variable(x, [int(units)])
    y = matmul(x, w) if rank == 2 else tensordot(x, w, 1)
    return y if b is None else nn.bias_add(y, b)


def convolved(
    x: Tensor, filters: int, window: Any, strides: Any, padding: str, rate: Any, kernel: Weight, bias: Weight | None
) -> Tensor:
    dims.with_rank(x.dims, 4, "The input of a convolution, [batch, height, width, channels],")
    steps, gaps = pair(strides, "strides"), pair(rate, "dilation_rate")
    require(steps == (1, 1) or gaps == (1, 1), "A convolution can have strides or a dilation rate, but not both.")
    again = kernel.made is not None
    w = kernel.variable(x, [*pair(window, "kernel_size"), size_of_axis(x, -1), int(filters)])
    b = bias and bias.variable(x, [int(filters)])
    with counted_as("conv2d_layer", gaps, padding.upper() == "SAME", again):
        y = nn.conv2d(x, w, [1, *steps, 1], padding.upper(), dilations=[1, *gaps, 1])
    return y if b is None else nn.bias_add(y, b)


def activated(y: Tensor, activation: Activation, regularizer: Regularizer) -> Tensor:
    if isinstance(activation, str):
        activation = None if activation == "linear" else getattr(nn, activation)
    y = activation(y) if callable(activation) else y
    if regularizer:
        with name_scope("ActivityRegularizer"):
            penalty = regularizer(y)
            penalise(None if penalty is None else penalty / cast(shape(y)[0], penalty.dtype))
    return y


def dense(
    inputs: TensorLike,
    units: int,
    activation: Activation = None,
    use_bias: bool = True,
    kernel_initializer: Any = None,
    bias_initializer: Any = ZEROS,
    kernel_regularizer: Regularizer = None,
    bias_regularizer: Regularizer = None,
    activity_regularizer: Regularizer = None,
    kernel_constraint: Any = None,
    bias_constraint: Any = None,
    trainable: bool = True,
    name: str | None = None,
    reuse: Any = None,
) -> Tensor:
    """activation(inputs · kernel + bias), along the last axis."""
    kernel = Weight("kernel", kernel_initializer, kernel_regularizer, kernel_constraint, trainable)
    bias = Weight("bias", bias_initializer, bias_regularizer, bias_constraint, trainable) if use_bias else None
    with layer_scope(inputs, name, "dense", reuse) as x:
        return activated(affine(x, units, kernel, bias), activation, activity_regularizer)


def conv1d(
    inputs: TensorLike,
    filters: int,
    kernel_size: Any,
    strides: Any = 1,
    padding: str = "valid",
    data_format: str = "channels_last",
    dilation_rate: Any = 1,
    activation: Activation = None,
    use_bias: bool = True,
    kernel_initializer: Any = None,
    bias_initializer: Any = ZEROS,
    kernel_regularizer: Regularizer = None,
    bias_regularizer: Regularizer = None,
    activity_regularizer: Regularizer = None,
    kernel_constraint: Any = None,
    bias_constraint: Any = None,
    trainable: bool = True,
    name: str | None = None,
    reuse: Any = None,
) -> Tensor:
    """A convolution along sequences. With "causal" padding, no step sees a later one."""
    check_layout(data_format)
    kernel = Weight("kernel", kernel_initializer, kernel_regularizer, kernel_constraint, trainable)
    bias = Weight("bias", bias_initializer, bias_regularizer, bias_constraint, trainable) if use_bias else None
    taps, step = along_width(kernel_size, "kernel_size")[1], along_width(strides, "strides")[1]
    gap, padding = along_width(dilation_rate, "dilation_rate")[1], padding.upper()
    require(step == 1 or gap == 1, "A convolution can have strides or a dilation rate, but not both.")
    with layer_scope(inputs, name, "conv1d", reuse) as x:
        _, steps, _ = dims.with_rank(x.dims, 3, "The input of a convolution, [batch, steps, channels],")
        w = kernel.variable(x, [taps, size_of_axis(x, -1), int(filters)])
        b = bias and bias.variable(x, [int(filters)])
        if padding == "CAUSAL":
            x, padding = pad(x, [[0, 0], [gap * (taps - 1), 0], [0, 0]]), "VALID"
        with counted_as("conv1d_layer", gap, padding, steps):
            y = nn.conv1d(x, w, step, padding, dilations=gap)
        return activated(y if b is None else nn.bias_add(y, b), activation, activity_regularizer)


def conv2d(
    inputs: TensorLike,
    filters: int,
    kernel_size: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: str = "channels_last",
    dilation_rate: Any = (1, 1),
    activation: Activation = None,
    use_bias: bool = True,
    kernel_initializer: Any = None,
    bias_initializer: Any = ZEROS,
    kernel_regularizer: Regularizer = None,
    bias_regularizer: Regularizer = None,
    activity_regularizer: Regularizer = None,
    kernel_constraint: Any = None,
    bias_constraint: Any = None,
    trainable: bool = True,
    name: str | None = None,
    reuse: Any = None,
) -> Tensor:
    """A convolution over images, with `filters` channels out."""
    check_layout(data_format)
    kernel = Weight("kernel", kernel_initializer, kernel_regularizer, kernel_constraint, trainable)
    bias = Weight("bias", bias_initializer, bias_regularizer, bias_constraint, trainable) if use_bias else None
    with layer_scope(inputs, name, "conv2d", reuse) as x:
        y = convolved(x, filters, kernel_size, strides, padding, dilation_rate, kernel, bias)
        return activated(y, activation, activity_regularizer)


def conv2d_transpose(
    inputs: TensorLike,
    filters: int,
    kernel_size: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: str = "channels_last",
    activation: Activation = None,
    use_bias: bool = True,
    kernel_initializer: Any = None,
    bias_initializer: Any = ZEROS,
    kernel_regularizer: Regularizer = None,
    bias_regularizer: Regularizer = None,
    activity_regularizer: Regularizer = None,
    kernel_constraint: Any = None,
    bias_constraint: Any = None,
    trainable: bool = True,
    name: str | None = None,
    reuse: Any = None,
) -> Tensor:
    """A convolution run backward, which makes images larger."""
    check_layout(data_format)
    kernel = Weight("kernel", kernel_initializer, kernel_regularizer, kernel_constraint, trainable)
    bias = Weight("bias", bias_initializer, bias_regularizer, bias_constraint, trainable) if use_bias else None
    window, steps, valid = pair(kernel_size, "kernel_size"), pair(strides, "strides"), padding.upper() == "VALID"
    with layer_scope(inputs, name, "conv2d_transpose", reuse) as x:
        batch, *sides, _ = dims.with_rank(x.dims, 4, "The input of a convolution, [batch, height, width, channels],")
        w = kernel.variable(x, [*window, int(filters), size_of_axis(x, -1)])
        b = bias and bias.variable(x, [int(filters)])
        with counted_as("conv2d_transpose_layer", valid):
            sizes = shape(x)
            grown = [
                (sizes[axis] if side is None else side) * step + max(taps - step, 0) * valid
                for axis, side, step, taps in zip((1, 2), sides, steps, window)
            ]
            output_shape = stack([sizes[0] if batch is None else batch, *grown, int(filters)])
            y = nn.conv2d_transpose(x, w, output_shape, [1, *steps, 1], padding.upper())
        return activated(y if b is None else nn.bias_add(y, b), activation, activity_regularizer)

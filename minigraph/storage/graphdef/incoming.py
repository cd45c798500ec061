"""TensorFlow's ops that minigraph does not have, as compositions of those that it does.

Each function takes a node's inputs and attributes, and gives its outputs.
"""

import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from minigraph.core.autodiff import backward
from minigraph.core.graph.arrays import to_array
from minigraph.core.graph.build import build, constant_of
from minigraph.core.graph.dtypes import DType, int32, string
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.opdef import OpDef
from minigraph.core.ops.basic import constant, identity
from minigraph.core.ops.broadcasting import broadcast_to, fill
from minigraph.core.ops.rules import require
from minigraph.core.ops.shapes import rank, reshape, shape
from minigraph.ops.array import creation
from minigraph.ops.array.basic import cast
from minigraph.ops.array.joining import concat, stack
from minigraph.ops.array.shaping import size, transpose
from minigraph.ops.array.slicing import STRIDED_SLICE_GRAD
from minigraph.ops.array.slicing import slice as box
from minigraph.ops.helpers.composing import known_rank
from minigraph.ops.indexing.gathering import gather, unsorted_segment_sum
from minigraph.ops.indexing.ranking import argsort
from minigraph.ops.indexing.tiling import MIRROR_PAD, pad
from minigraph.ops.math.arithmetic import maximum, truncatediv
from minigraph.ops.math.cumulative import cumsum
from minigraph.ops.math.logic import equal, where
from minigraph.ops.math.reductions import reduce_any, reduce_max, reduce_prod, reduce_sum
from minigraph.ops.nn.pooling import SHARE_OUT
from minigraph.ops.nn.statistics import batch_normalization, local_response_normalization, moments
from minigraph.ops.nn.windows import any_padding, named_padding, per_axis
from minigraph.storage.graphdef.tensors import Elements

_MOST_FILLED = 1024  # elements that a constant may claim beyond those that it lists; more are left to a run


def const(value: Elements) -> Tensor:
    values, missing = value.values, math.prod(value.shape) - value.values.size
    last = (
        values[-1:] if values.size else to_array([b""], string) if values.dtype == object else np.zeros(1, values.dtype)
    )
    if missing <= _MOST_FILLED:
        return constant_of((np.concatenate([values, last.repeat(missing)]) if missing else values).reshape(value.shape))
    if values.size <= 1:
        return fill(value.shape, last.reshape(()))
    return reshape(concat([values, fill([missing], last.reshape(()))], 0), value.shape)


def conv_attributes(strides: Any, dilations: Any, padding: str, explicit_paddings: Any) -> dict[str, Any]:
    amounts = any_padding(np.reshape(explicit_paddings, (-1, 2)).tolist() if padding == "EXPLICIT" else padding)
    return {"strides": per_axis(strides, "strides"), "dilations": per_axis(dilations, "dilations"), "padding": amounts}


def pool_attributes(ksize: Any, strides: Any, padding: str) -> dict[str, Any]:
    steps = {"ksize": per_axis(ksize, "ksize", True), "strides": per_axis(strides, "strides", True)}
    return steps | {"padding": named_padding(padding)}


def _only_shape(sizes: Tensor, dtype: DType) -> Tensor:
    """Where TensorFlow's gradient op takes the shape of a forward input, ours takes the input. This uses no memory."""
    return broadcast_to(constant(0, dtype), sizes)


# Shape bookkeeping


def ones_among(own: Tensor, other: Tensor) -> Tensor:
    """The axes along which a tensor of shape `own` is stretched, if at all, when it meets one of shape `other`."""
    padded = concat([creation.ones([maximum(size(other) - size(own), 0)], own.dtype), own], 0)
    return cast(reshape(where(equal(padded, 1)), [-1]), own.dtype)


def concat_offset(axis: Tensor, *shapes: Tensor) -> list[Tensor]:
    on_axis = cast(equal(creation.range(size(shapes[0])), axis % size(shapes[0])), int32)
    offsets = [creation.zeros_like(shapes[0])]
    for sizes in shapes[:-1]:
        offsets.append(offsets[-1] + sizes * on_axis)
    return offsets


def dynamic_stitch(*inputs: Tensor) -> Tensor:
    """result[indices] = data, for several pairs. Where an index repeats, its last row counts."""
    indices, data = inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :]
    rows = [reshape(x, concat([[size(places)], shape(x)[rank(places) :]], 0)) for places, x in zip(indices, data)]
    places = concat([reshape(places, [-1]) for places in indices], 0)
    counts = unsorted_segment_sum(creation.ones_like(places), places, maximum(reduce_max(places), -1) + 1)
    return gather(concat(rows, 0), gather(argsort(places), maximum(cumsum(counts) - 1, 0)))


def list_diff(x: Tensor, y: Tensor, out_idx: DType) -> list[Tensor]:
    places = reshape(where(~reduce_any(equal(x[:, None], y), 1)), [-1])
    return [gather(x, places), cast(places, out_idx)]


def space_to_batch(x: Tensor, block: Tensor, paddings: Tensor) -> Tensor:
    """Each pixel of a block goes to an image of its own, which is how TensorFlow's layers dilate a convolution."""
    if known_rank(x, "SpaceToBatchND") != 4 or block.dims != (2,):
        raise NotImplementedError("of anything but images")
    padded, block = pad(x, pad(paddings, [[1, 1], [0, 0]])), cast(block, int32)
    count, height, width, channels = (shape(padded)[axis] for axis in range(4))
    height, width = height // block[0], width // block[1]
    cut = transpose(reshape(padded, [count, height, block[0], width, block[1], channels]), [2, 4, 0, 1, 3, 5])
    return reshape(cut, [count * reduce_prod(block), height, width, channels])


def batch_to_space(x: Tensor, block: Tensor, crops: Tensor) -> Tensor:
    if known_rank(x, "BatchToSpaceND") != 4 or block.dims != (2,):
        raise NotImplementedError("of anything but images")
    block, crops = cast(block, int32), pad(cast(crops, int32), [[1, 1], [0, 0]])
    count, height, width, channels = (shape(x)[axis] for axis in range(4))
    count //= reduce_prod(block)
    mixed = transpose(reshape(x, [block[0], block[1], count, height, width, channels]), [2, 3, 0, 4, 1, 5])
    sizes = stack([count, height * block[0], width * block[1], channels])
    cropped = box(reshape(mixed, sizes), crops[:, 0], sizes - reduce_sum(crops, 1))
    cropped.set_shape([None, None, None, x.shape[3]])
    return cropped


# Gradients. Each is our own rule for the forward op.


def rule_of(definition: OpDef, grad_first: bool) -> Callable[..., Tensor]:
    """For an elementwise op. The node is given whichever of the op's input and output the rule needs."""

    def gradient(first: Tensor, second: Tensor, **attrs: Any) -> Any:
        grad, value = (first, second) if grad_first else (second, first)
        assert definition.gradient
        return definition.gradient(SimpleNamespace(inputs=[value], outputs=[value], attrs=attrs), grad)[0]

    return gradient


def _through(function: Callable[..., Tensor], grad: Tensor, *inputs: Tensor) -> list[Tensor]:
    own = [identity(x) for x in inputs]  # one input may depend on another
    return [x.as_tensor() for x in backward([(function(*own), grad)], own)]


def bias_add_grad(grad: Tensor) -> Tensor:
    return reduce_sum(grad, creation.range(rank(grad) - 1))


def strided_slice_grad(
    sizes: Tensor, begin: Tensor, end: Tensor, strides: Tensor, grad: Tensor, **masks: Any
) -> Tensor:
    return build(STRIDED_SLICE_GRAD, grad, _only_shape(sizes, grad.dtype), begin, end, strides, **masks)


def avg_pool_grad(sizes: Tensor, grad: Tensor, **attrs: Any) -> Tensor:
    return build(SHARE_OUT, _only_shape(sizes, grad.dtype), grad, **pool_attributes(**attrs))


def mirror_pad(x: Tensor, paddings: Tensor, mode: str) -> Tensor:
    require(mode in ("REFLECT", "SYMMETRIC"), f"{mode!r} is no way to mirror")
    return build(MIRROR_PAD, x, paddings, mode=mode)


def mirror_pad_grad(grad: Tensor, paddings: Tensor, mode: str) -> list[Tensor]:
    x = _only_shape(shape(grad, out_type=paddings.dtype) - reduce_sum(paddings, 1), grad.dtype)
    return _through(lambda x: mirror_pad(x, paddings, mode), grad, x)


def lrn_grad(grad: Tensor, x: Tensor, y: Tensor, **attrs: Any) -> list[Tensor]:
    return _through(lambda x: local_response_normalization(x, **attrs), grad, x)


def fused_batch_norm(
    x: Tensor, scale: Tensor, offset: Tensor, mean: Tensor, variance: Tensor, epsilon: float, is_training: bool
) -> list[Tensor]:
    """The result, the statistics for the moving averages, and those for the gradient."""
    wide, unbiased = cast(x, scale.dtype), variance
    if is_training:
        mean, variance = moments(wide, [0, 1, 2])
        count = cast(reduce_prod(shape(x)[:3]), scale.dtype)
        unbiased = variance * (count / maximum(count - 1.0, 1.0))
    y = cast(batch_normalization(wide, mean, variance, offset, scale, epsilon), x.dtype)
    return [y, mean, unbiased, mean, variance, variance]


def fused_batch_norm_grad(
    grad: Tensor, x: Tensor, scale: Tensor, mean: Tensor, variance: Tensor, *unused: Tensor, **attrs: Any
) -> list[Tensor]:
    def forward(x: Tensor, scale: Tensor, offset: Tensor) -> Tensor:
        return fused_batch_norm(x, scale, offset, mean, variance, **attrs)[0]

    return _through(forward, grad, x, scale, creation.zeros_like(scale)) + [constant([], scale.dtype)] * 2


def div(x: Tensor, y: Tensor) -> Tensor:
    return truncatediv(x, y) if x.dtype.is_integer else x / y


def py_func(*inputs: Tensor, **attrs: Any) -> Tensor:
    raise NotImplementedError("whose Python function is not in the file")

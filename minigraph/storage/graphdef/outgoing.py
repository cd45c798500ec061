"""minigraph's ops that TensorFlow does not have in that form, as compositions of those that it does.

Each function takes the op and stand-ins for its inputs. It gives the outputs or, if the op can go as it is but for its
attributes, the attributes.
"""

from typing import Any

from minigraph.core.graph.build import build, build_op
from minigraph.core.graph.dtypes import int32, string
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.ops.arithmetic import add
from minigraph.core.ops.basic import constant
from minigraph.core.ops.broadcasting import broadcast_to
from minigraph.core.ops.shapes import rank, reshape, shape
from minigraph.ops.array import creation
from minigraph.ops.array.basic import cast
from minigraph.ops.array.joining import concat, split, stack
from minigraph.ops.array.shaping import expand_dims, size, squeeze, transpose
from minigraph.ops.array.slicing import MASKS
from minigraph.ops.indexing.gathering import gather, unsorted_segment_sum
from minigraph.ops.indexing.tiling import pad
from minigraph.ops.math.arithmetic import maximum
from minigraph.ops.math.logic import equal, where_v2
from minigraph.ops.math.reductions import reduce_any, reduce_prod, reduce_sum
from minigraph.ops.nn.convolution import TO_FILTER
from minigraph.storage.graphdef import incoming
from minigraph.storage.graphdef.foreign import foreign
from minigraph.storage.graphdef.tensors import set_attribute
from minigraph.storage.protos import NodeDef


def node_of(type: str, **attrs: Any) -> Any:
    node = NodeDef(op=type)
    for key, value in attrs.items():
        set_attribute(node.attr[key], value)
    return node


def add_v2(op: Operation, x: Tensor, y: Tensor) -> Any:
    return add(x, y) if x.dtype is string else {}


def convolution(op: Operation, x: Tensor, w: Tensor, grad: Tensor | None = None) -> Any:
    """On a CPU, TensorFlow cannot dilate the gradients. Spreading the filter out with zeros does the same."""
    padding, (_, down, across, _) = op.attrs["padding"], op.attrs["dilations"]
    if grad is not None and (down, across) != (1, 1):
        attrs: dict[str, Any] = op.attrs | {"dilations": (1, 1, 1, 1)}
        sizes = cast(w, int32) if op.definition is TO_FILTER else shape(w)
        spread_sizes = (sizes - 1) * [down, across, 1, 1] + 1
        if op.definition is TO_FILTER:
            return build(TO_FILTER, x, spread_sizes, grad, **attrs)[::down, ::across]
        begin, steps = constant([0, 0]), constant([down, across])
        spread = incoming.strided_slice_grad(spread_sizes, begin, spread_sizes[:2], steps, w, **dict.fromkeys(MASKS, 0))
        return build(op.definition, x, spread, grad, **attrs)
    named = isinstance(padding, str)
    return op.attrs | {"padding": padding if named else "EXPLICIT", "explicit_paddings": () if named else padding}


# The ops that keep our gradients short


def unbroadcast(op: Operation, grad: Tensor, like: Tensor) -> Tensor:
    sizes = shape(like)
    return reshape(reduce_sum(grad, incoming.ones_among(sizes, shape(grad))), sizes)


def _is_reduced(x: Tensor, axes: Tensor) -> Tensor:
    listed = reshape(cast(axes, int32), [-1, 1]) % maximum(rank(x), 1)
    return reduce_any(equal(creation.range(rank(x)), listed), 0)


def count(op: Operation, x: Tensor, axes: Tensor) -> Tensor:
    return cast(reduce_prod(where_v2(_is_reduced(x, axes), shape(x), 1)), x.dtype)


def kept_shape(op: Operation, x: Tensor, axes: Tensor) -> Tensor:
    return where_v2(_is_reduced(x, axes), 1, shape(x))


def reversed_axes(op: Operation, x: Tensor) -> Tensor:
    return creation.range(rank(x) - 1, -1, -1)


def split_like(op: Operation, value: Tensor, axis: Tensor, *parts: Tensor) -> list[Tensor]:
    axis = reshape(cast(axis, int32), []) % rank(value)
    return split(value, stack([gather(shape(part), axis) for part in parts]), axis, len(parts))


def gather_grad(op: Operation, grad: Tensor, params: Tensor, indices: Tensor, axis: Tensor) -> Tensor:
    """Number the elements and gather the numbers, to see where each gradient belongs."""
    sources = gather(reshape(creation.range(size(params)), shape(params)), indices, axis=axis)
    return reshape(unsorted_segment_sum(grad, sources, size(params)), shape(params))


def slice_grad(op: Operation, grad: Tensor, x: Tensor, begin: Tensor, sizes: Tensor) -> Tensor:
    before = cast(begin, int32)
    return pad(grad, stack([before, shape(x) - before - shape(grad)], 1))


def strided_slice_grad(op: Operation, grad: Tensor, x: Tensor, *bounds: Tensor) -> list[Tensor]:
    node = node_of(op.type, T=grad.dtype, Index=bounds[0].dtype, **op.attrs)
    return foreign(node, [shape(x, out_type=bounds[0].dtype), *bounds, grad], list(op.outputs)).outputs


def avg_pool_grad(op: Operation, x: Tensor, grad: Tensor) -> list[Tensor]:
    return foreign(node_of(op.type, T=grad.dtype, **op.attrs), [shape(x), grad], list(op.outputs)).outputs


# TensorFlow's softmax works along the last axis, and its cross-entropies on matrices.


def _is_last(axis: int, x: Tensor) -> bool:
    return axis in (-1, len(x.dims or ()) - 1)


def _swapped(x: Tensor, axis: int) -> Tensor:
    """With that axis and the last changing places."""
    if _is_last(axis, x):
        return x
    axes, last, place = creation.range(rank(x)), rank(x) - 1, axis % rank(x)
    return transpose(x, where_v2(equal(axes, place), last, where_v2(equal(axes, last), place, axes)))


def _as_rows(x: Tensor) -> Tensor:
    return reshape(x, concat([[reduce_prod(shape(x)[:-1])], shape(x)[-1:]], 0))


def softmax(op: Operation, x: Tensor) -> Any:
    axis = op.attrs["axis"]
    return {} if _is_last(axis, x) else _swapped(build(op.definition, _swapped(x, axis), axis=-1), axis)


def cross_entropy(op: Operation, logits: Tensor, labels: Tensor) -> Any:
    axis, ranks = op.attrs["axis"], {x.dims and len(x.dims) for x in (logits, labels)}
    if ranks == {2} and _is_last(axis, logits):
        return {}
    if (len(ranks) == 1 and None not in ranks) or not _is_last(axis, logits):
        labels = broadcast_to(labels, shape(logits))
    is_last, logits, labels = _is_last(axis, logits), _swapped(logits, axis), _swapped(labels, axis)
    rows = [_as_rows(logits), _as_rows(labels)]
    for matrix in rows:
        matrix.set_shape([None, None])
    loss, error = build_op(op.definition, rows, None, {"axis": -1}).outputs
    loss = reshape(loss, shape(logits)[:-1])
    if not is_last:  # the axis that was last goes back there
        loss = squeeze(_swapped(expand_dims(loss, -1), axis), [axis])
    return [loss, _swapped(reshape(error, shape(logits)), axis)]


def sparse_cross_entropy(op: Operation, logits: Tensor, labels: Tensor) -> Any:
    if len(logits.dims or ()) == 2:
        return {}
    rows = _as_rows(logits)
    rows.set_shape([None, None])
    loss, error = build_op(op.definition, [rows, reshape(labels, [-1])]).outputs
    return [reshape(loss, shape(labels)), reshape(error, shape(logits))]

"""Picking elements by index, and the opposite: adding values into the places that indices name."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.build import build, build_op
from minigraph.core.graph.dtypes import ANY, AXIS, INDEX, MIXED, NUMBER, DType
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec
from minigraph.core.graph.operators import TensorLike
from minigraph.core.ops.rules import Gradients, require, shaped_like_second, static_shape
from minigraph.core.ops.shapes import reshape, shape
from minigraph.ops.array.basic import constant_value
from minigraph.ops.array.creation import zeros
from minigraph.ops.array.indexed_slices import IndexedSlices as IndexedSlices
from minigraph.ops.array.indexed_slices import IndexedSlicesValue as IndexedSlicesValue
from minigraph.ops.array.joining import concat
from minigraph.ops.helpers.rules import known_int
from minigraph.ops.helpers.traits import FRESH
from minigraph.ops.math.arithmetic import maximum


def check_indices(indices: Array, size: int, what: str = "index") -> None:
    """NumPy counts a negative index from the end, but TensorFlow refuses it. Seen as unsigned, it is huge."""
    if indices.size and np.maximum.reduce(indices.view(f"u{indices.itemsize}"), None) >= size:
        bad = np.ravel(indices)[np.ravel((indices < 0) | (indices >= size))][0]
        raise ValueError(f"{what} {bad} is not in the range [0, {size})")


def adding_rows(target: Array, indices: Array, rows: Array, how: np.ufunc = np.add) -> Callable[[], None]:
    """A call that does target[indices] += rows, where an index may repeat. `target` must be contiguous."""
    width = math.prod(target.shape[1:])
    # NumPy's `at` is ten times faster on vectors, so name each element, not each row.
    places = indices.reshape(-1, 1).astype(np.intp) * width + np.arange(width)
    return partial(how.at, target.reshape(-1), places.reshape(-1), rows.reshape(-1))


def add_rows(target: Array, indices: Array, rows: Array, how: np.ufunc = np.add) -> None:
    """Long rows are added whole, which is faster still, except where an index comes a second time."""
    if rows.size >= 2**15 and rows.size >= 16 * indices.size:
        indices, rows = indices.reshape(-1) % len(target), rows.reshape(indices.size, *target.shape[1:])
        distinct, first = np.unique(indices, return_index=True)
        target[distinct] = how(target.take(distinct, 0), rows.take(first, 0))
        indices, rows = np.delete(indices, first), np.delete(rows, first, 0)
    adding_rows(target, indices, rows, how)()


def taken(params: Array, indices: Array, axis: Array) -> Array:
    place = axis.item()
    check_indices(indices, params.shape[place])
    return params.take(indices, place)


def _gather_shape(params: Spec, indices: Spec, axis: Spec) -> Spec:
    place = known_int(axis, "axis")
    require(params.dims != (), "a scalar has no elements to gather")
    if params.dims is None or indices.dims is None:
        return Spec(params.dtype, None)
    if place is None:
        return Spec(params.dtype, (None,) * (len(params.dims) + len(indices.dims) - 1))
    place = dims.positive_axis(place, len(params.dims))
    return Spec(params.dtype, params.dims[:place] + indices.dims + params.dims[place + 1 :])


def gather_gradient(op: Operation, grad: Tensor) -> Any:
    params, indices, axis = op.inputs
    if axis.op.type != "Const" or constant_value(axis) != 0:  # sparse only where TensorFlow's is
        return [build(GATHER_GRAD, grad, params, indices, axis)]
    dense_shape, flat = shape(params), indices
    if indices.dims is None or len(indices.dims) != 1:
        flat = reshape(indices, [-1])
        grad = reshape(grad, concat([shape(flat), dense_shape[1:]], 0))
    return [IndexedSlices(grad, flat, dense_shape)]


def put_back(grad: Array, params: Array, indices: Array, axis: Array) -> Array:
    place = axis.item() % params.ndim
    whole = np.zeros((params.shape[place], *params.shape[:place], *params.shape[place + 1 :]), grad.dtype)
    add_rows(whole, indices, np.moveaxis(grad, range(place, place + indices.ndim), range(indices.ndim)))
    return np.moveaxis(whole, 0, place)


def put_back_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [build(GATHER, grad, *op.inputs[2:])]


GATHER = OpDef(
    "GatherV2",
    taken,
    _gather_shape,
    gather_gradient,
    {"params": ANY, "indices": INDEX, "axis": AXIS},
    "gather({0}, {1})",
    traits=FRESH,
)
GATHER_GRAD = OpDef(
    "GatherGrad",
    put_back,
    shaped_like_second,
    put_back_gradient,
    {"grad": MIXED, **GATHER.inputs},
    "scatter({0}, {2})",
    shape_only=(1,),
    traits=FRESH,
)


def _refuse_batch_dims(batch_dims: int) -> None:
    if batch_dims:
        raise NotImplementedError("minigraph does not have batch_dims. Use tf.gather_nd with the batch in the indices.")


def gather(
    params: TensorLike,
    indices: TensorLike,
    validate_indices: bool | None = None,
    name: str | None = None,
    axis: TensorLike = None,
    batch_dims: int = 0,
) -> Tensor:
    """The slices of `params` along `axis` that `indices` name."""
    _refuse_batch_dims(batch_dims)
    return build(GATHER, params, indices, 0 if axis is None else axis, name=name)


def flat_places(indices: Array, sizes: tuple[int, ...]) -> Array:
    """Each row of `indices` as one number, as if the axes that it indexes were one."""
    require(indices.ndim and indices.shape[-1] <= len(sizes))
    places = np.zeros(indices.shape[:-1], np.intp)
    for axis in range(indices.shape[-1]):
        check_indices(indices[..., axis], sizes[axis])
        places = places * sizes[axis] + indices[..., axis]
    return places


def _as_rows(x: Array, depth: int) -> Array:
    return x.reshape(math.prod(x.shape[:depth]), *x.shape[depth:])


def taken_nd(params: Array, indices: Array) -> Array:
    places = flat_places(indices, params.shape)
    return _as_rows(params, indices.shape[-1]).take(places, 0)


def _gather_nd_shape(params: Spec, indices: Spec) -> Spec:
    require(indices.dims != (), "indices must have rank 1 or more")
    if params.dims is None or indices.dims is None or indices.dims[-1] is None:
        return Spec(params.dtype, None)
    require(indices.dims[-1] <= len(params.dims), "each index has more numbers than there are axes")
    return Spec(params.dtype, indices.dims[:-1] + params.dims[indices.dims[-1] :])


def gather_nd_gradient(op: Operation, grad: Tensor) -> Any:
    params, indices = op.inputs
    if indices.dims is not None and indices.dims[1:] == (1,):  # a list of whole rows
        return [IndexedSlices(grad, reshape(indices, [-1]), shape(params, out_type=indices.dtype))]
    return [scatter_nd(indices, grad, shape(params, out_type=indices.dtype))]


GATHER_ND = OpDef(
    "GatherNd",
    taken_nd,
    _gather_nd_shape,
    gather_nd_gradient,
    {"params": ANY, "indices": INDEX},
    "gather_nd({0}, {1})",
    traits=FRESH,
)


def gather_nd(params: TensorLike, indices: TensorLike, name: str | None = None, batch_dims: int = 0) -> Tensor:
    """`params[i, j, ...]` for each row [i, j, ...] of `indices`."""
    _refuse_batch_dims(batch_dims)
    return build(GATHER_ND, params, indices, name=name)


def scattered(indices: Array, updates: Array, shape: Array) -> Array:
    whole = np.zeros(shape.tolist(), updates.dtype)
    places = flat_places(indices, whole.shape)
    require(updates.shape == places.shape + whole.shape[indices.shape[-1] :])
    add_rows(_as_rows(whole, indices.shape[-1]), places, updates)
    return whole


def _scatter_nd_shape(indices: Spec, updates: Spec, shape: Spec) -> Spec:
    whole = Spec(updates.dtype, static_shape(shape))
    dims.merge(updates.dims, _gather_nd_shape(whole, indices).dims)
    return whole


def scatter_nd_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [None, gather_nd(grad, op.inputs[0])]


SCATTER_ND = OpDef(
    "ScatterNd",
    scattered,
    _scatter_nd_shape,
    scatter_nd_gradient,
    {"indices": INDEX, "updates": NUMBER, "shape": INDEX},
    "scatter({1}, {0})",
    traits=FRESH,
)


def scatter_nd(indices: TensorLike, updates: TensorLike, shape: TensorLike, name: str | None = None) -> Tensor:
    """Zeros of `shape`, with each update added at its index."""
    return build(SCATTER_ND, indices, updates, shape, name=name)


def segment_sums(data: Array, ids: Array, count: Array) -> Array:
    require(data.shape[: ids.ndim] == ids.shape)
    sums = np.zeros((count.item() + 1, *data.shape[ids.ndim :]), data.dtype)
    check_indices(np.maximum(ids, 0) if count else ids[ids >= 0], count.item(), "segment")
    add_rows(sums, np.maximum(ids + 1, 0), data)  # row 0 takes the negative ids, which are dropped
    return sums[1:]


def _segment_shape(data: Spec, ids: Spec, count: Spec) -> Spec:
    segments = known_int(count, "num_segments")
    require(segments is None or segments >= 0, "num_segments cannot be negative")
    if data.dims is None or ids.dims is None:
        return Spec(data.dtype, None)
    require(dims.compatible(data.dims[: len(ids.dims)], ids.dims), "the shape of data must begin with that of the ids")
    return Spec(data.dtype, (segments, *data.dims[len(ids.dims) :]))


def segment_sum_gradient(op: Operation, grad: Tensor) -> Gradients:
    ids = op.inputs[1]
    no_gradient = zeros(concat([[1], shape(grad)[1:]], 0), grad.dtype)
    return [gather(concat([no_gradient, grad], 0), maximum(ids + 1, 0))]


SEGMENT_SUM = OpDef(
    "UnsortedSegmentSum",
    segment_sums,
    _segment_shape,
    segment_sum_gradient,
    {"data": NUMBER, "segment_ids": INDEX, "num_segments": AXIS},
    "segment_sum({0}, {1})",
    traits=FRESH,
)


def unsorted_segment_sum(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: str | None = None
) -> Tensor:
    """Row i of the result is the sum of the rows of `data` whose id is i."""
    return build(SEGMENT_SUM, data, segment_ids, num_segments, name=name)


def distinct(x: Array, out_idx: DType) -> list[Array]:
    require(x.ndim == 1)
    _, first, inverse = np.unique(x, return_index=True, return_inverse=True)
    order = first.argsort()  # by first appearance, not by size
    return [x[first[order]], order.argsort()[inverse].astype(out_idx.numpy)]


def _unique_shape(x: Spec, out_idx: DType) -> list[Spec]:
    return [Spec(x.dtype, (None,)), Spec(out_idx, dims.with_rank(x.dims, 1))]


UNIQUE = OpDef("Unique", distinct, _unique_shape, formula="unique({0})", traits=FRESH)


class Unique(NamedTuple):
    y: Tensor
    idx: Tensor


def unique(x: TensorLike, out_idx: Any = dtypes.int32, name: str | None = None) -> Unique:
    """The distinct elements of a vector, and where each element of x is among them."""
    return Unique(*build_op(UNIQUE, [x], name, {"out_idx": dtypes.as_dtype(out_idx)}).outputs)

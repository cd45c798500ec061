"""Choosing, grouping and counting rows, by masks and by ids."""

from typing import Any

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.build import convert_to_tensor
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.basic import constant, identity
from minigraph.core.ops.rules import require
from minigraph.core.ops.shapes import rank, reshape, shape
from minigraph.ops.array import creation
from minigraph.ops.array.basic import cast
from minigraph.ops.array.joining import concat, stack
from minigraph.ops.array.shaping import expand_dims, squeeze
from minigraph.ops.helpers.composing import known_rank, refuse
from minigraph.ops.helpers.node_counts import count_extra, counted_as
from minigraph.ops.indexing.gathering import gather, gather_nd, scatter_nd, unsorted_segment_sum
from minigraph.ops.math.arithmetic import maximum, truediv
from minigraph.ops.math.clipping import clip_by_norm
from minigraph.ops.math.logic import equal, where
from minigraph.ops.math.reductions import reduce_max, reduce_prod


def embedding_lookup(
    params: TensorLike,
    ids: TensorLike,
    partition_strategy: str = "mod",
    name: str | None = None,
    validate_indices: bool = True,
    max_norm: TensorLike = None,
) -> Tensor:
    """The row of `params` for each id, shortened to `max_norm` if it is longer."""
    if isinstance(params, list | tuple):
        require(params, "tf.nn.embedding_lookup needs a table to look in.")
        refuse("embedding_lookup", **{"of a table in several parts": len(params) > 1})
        (params,) = params
    with name_scope(name, "embedding_lookup", [params, ids]) as scope:
        table, ids = convert_to_tensor(params, name="params_0"), convert_to_tensor(ids, name="ids")
        rows = gather(table, ids, name=scope)
        if max_norm is not None:
            known = ids.dims is not None and rows.dims is not None
            axes = list(range(len(ids.dims), len(rows.dims or ()))) if known else creation.range(rank(ids), rank(rows))
            rows = clip_by_norm(rows, max_norm, axes)
        return identity(rows)


def _with_dense_gradient(x: Tensor) -> Tensor:
    """For picking rows where TensorFlow's gradient is dense, so that an optimizer moves the other rows too."""
    same = reshape(x, shape(x))
    same.set_shape(x.shape)
    return same


def boolean_mask(tensor: TensorLike, mask: TensorLike, name: str = "boolean_mask", axis: int | None = None) -> Tensor:
    """The parts of `tensor` where `mask` is true, like `tensor[mask]` in NumPy. The mask starts at `axis`."""
    with name_scope(name, "boolean_mask", [tensor, mask]):
        x, mask = convert_to_tensor(tensor, name="tensor"), convert_to_tensor(mask, name="mask")
        start = axis or 0
        end = start + known_rank(mask, "tf.boolean_mask")
        require(end > start, "The mask cannot be a scalar.")
        require(
            x.dims is None or dims.compatible(x.dims[start:end], mask.dims),
            f"The mask {mask.shape} does not fit the tensor {x.shape} at axis {start}.",
        )
        with counted_as("boolean_mask"):
            if end - start > 1:
                sizes = shape(x)
                flat = reshape(x, concat([sizes[:start], [reduce_prod(sizes[start:end])], sizes[end:]], 0))
                mask = reshape(mask, [-1])
            else:
                flat = _with_dense_gradient(x)
            result = gather(flat, squeeze(where(mask), 1), axis=start)
        result.set_shape(x.dims and (*x.dims[:start], None, *x.dims[end:]))
        return result


def sequence_mask(
    lengths: TensorLike, maxlen: TensorLike = None, dtype: Any = dtypes.bool, name: str | None = None
) -> Tensor:
    """A row for each length, true in that many places from the start."""
    with name_scope(name, "SequenceMask", [lengths, maxlen]):
        lengths = convert_to_tensor(lengths)
        if maxlen is None:
            longest = reduce_max(lengths)
            maxlen = maximum(constant(0, longest.dtype), longest)
        maxlen = convert_to_tensor(maxlen)
        places = creation.range(constant(0, maxlen.dtype), maxlen, constant(1, maxlen.dtype), name="Range")
        count_extra("sequence_mask", lengths, maxlen)
        return cast(places < cast(expand_dims(lengths, -1), maxlen.dtype), dtype)


def _segment_means(data: Tensor, ids: Tensor, count: TensorLike, name: str) -> Tensor:
    members = unsorted_segment_sum(creation.ones_like(data), ids, count)
    means = truediv if data.dtype.is_floating else _toward_zero
    return means(unsorted_segment_sum(data, ids, count), maximum(members, 1), name)


def _toward_zero(x: Tensor, y: Tensor, name: str) -> Tensor:
    return cast(x / y, x.dtype, name)


def unsorted_segment_mean(
    data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: str | None = None
) -> Tensor:
    """Row i of the result is the mean of the rows of `data` whose id is i, or 0 if there are none."""
    with name_scope(name, "UnsortedSegmentMean", [data, segment_ids]):
        x, ids = convert_to_tensor(data), convert_to_tensor(segment_ids)
        with counted_as("unsorted_segment_mean"):
            return _segment_means(x, ids, num_segments, "truediv")


def _by_segment(how: Any, data: TensorLike, segment_ids: TensorLike, name: str) -> Tensor:
    with name_scope(name, values=[data, segment_ids]) as scope:
        x, ids = convert_to_tensor(data, name="data"), convert_to_tensor(segment_ids, name="segment_ids")
        dims.with_rank(ids.dims, 1, "segment_ids")
        with counted_as("segment_reduction"):
            result: Tensor = how(x, ids, maximum(reduce_max(ids), -1) + 1, scope)
            return result


def segment_sum(data: TensorLike, segment_ids: TensorLike, name: str | None = None) -> Tensor:
    """Row i of the result is the sum of the rows of `data` whose id is i, up to the largest id."""
    return _by_segment(unsorted_segment_sum, data, segment_ids, name or "SegmentSum")


def segment_mean(data: TensorLike, segment_ids: TensorLike, name: str | None = None) -> Tensor:
    """Row i of the result is the mean of the rows of `data` whose id is i, up to the largest id."""
    return _by_segment(_segment_means, data, segment_ids, name or "SegmentMean")


def dynamic_partition(
    data: TensorLike, partitions: TensorLike, num_partitions: int, name: str | None = None
) -> list[Tensor]:
    """Result i holds the rows of `data` whose partition is i."""
    with name_scope(name, "DynamicPartition", [data, partitions]):
        x, ids = convert_to_tensor(data, name="data"), convert_to_tensor(partitions, name="partitions")
        with counted_as("dynamic_partition"):
            ids = gather(creation.range(num_partitions), ids)  # fails for an id out of range
            x = _with_dense_gradient(x)
            return [gather_nd(x, where(equal(ids, part))) for part in range(num_partitions)]


def confusion_matrix(
    labels: TensorLike,
    predictions: TensorLike,
    num_classes: TensorLike = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
    weights: TensorLike = None,
) -> Tensor:
    """At [i, j], how many examples of class i were predicted to be of class j."""
    with name_scope(name, "confusion_matrix", [labels, predictions]):
        pair = [convert_to_tensor(labels, name="labels"), convert_to_tensor(predictions, name="predictions")]
        with counted_as("confusion_matrix", *pair):
            cells = stack([cast(reshape(x, [-1]), dtypes.int64) for x in pair], 1)
            count = reduce_max(cells) + 1 if num_classes is None else cast(num_classes, dtypes.int64)
            amounts = creation.ones_like(cells[:, 0], dtype) if weights is None else cast(weights, dtype)
            return scatter_nd(cells, amounts, [count, count], "SparseTensorDenseAdd")

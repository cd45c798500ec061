"""Adding, splitting and converting sparse gradients."""

from collections.abc import Sequence

from minigraph.core.graph import dtypes, hooks
from minigraph.core.graph.build import build_op
from minigraph.core.graph.dtypes import DType
from minigraph.core.graph.graph import Tensor
from minigraph.core.ops.rules import require
from minigraph.core.ops.shapes import reshape, shape
from minigraph.ops.array import creation
from minigraph.ops.array.basic import cast, constant_value
from minigraph.ops.array.indexed_slices import Gradient, IndexedSlices
from minigraph.ops.array.joining import SPLIT_LIKE, concat
from minigraph.ops.indexing.gathering import gather, scatter_nd
from minigraph.ops.math.logic import where


def dense(sparse: IndexedSlices) -> Tensor:
    require(sparse.dense_shape is not None, "An IndexedSlices without a dense_shape cannot be made into a tensor.")
    return scatter_nd(sparse.indices[:, None], sparse.values, cast(sparse.dense_shape, sparse.indices.dtype))


def as_sparse(grad: Gradient) -> IndexedSlices:
    """A dense gradient names every row."""
    if isinstance(grad, IndexedSlices):
        return grad
    sizes = shape(grad)
    return IndexedSlices(grad, creation.range(sizes[0]), sizes)


def index_dtype(pieces: Sequence[IndexedSlices]) -> DType:
    """One that holds the indices of all."""
    return dtypes.int64 if any(piece.indices.dtype is dtypes.int64 for piece in pieces) else dtypes.int32


def joined(pieces: Sequence[IndexedSlices]) -> IndexedSlices:
    """The sum of sparse gradients holds the rows of all, repeats included."""
    if len(pieces) == 1:
        return pieces[0]
    dtype = index_dtype(pieces)
    indices = concat([cast(piece.indices, dtype) for piece in pieces], 0)
    return IndexedSlices(concat([piece.values for piece in pieces], 0), indices, pieces[0].dense_shape)


def add_sparse(total: IndexedSlices, piece: IndexedSlices) -> IndexedSlices:
    """Appending to a running total would copy all its rows again for each gradient, so pieces are joined only when
    they are of a size, as digits carry in binary."""
    terms, count = list(total.terms), 1
    while terms and terms[-1][0] == count:
        count, piece = 2 * count, joined([terms.pop()[1], piece])
    terms.append((count, piece))
    total = joined([term for _, term in terms])
    total.terms = terms
    return total


def split_sparse(grad: IndexedSlices, parts: Sequence[Tensor], axis: Tensor) -> Sequence[Gradient]:
    """The gradient of each part of a concat."""
    place, rank = constant_value(axis), next((len(part.dims) for part in parts if part.dims), None)
    if place is None or (place < 0 and rank is None):
        return build_op(SPLIT_LIKE, [grad, axis, *parts]).outputs
    if place not in (0, -(rank or 0)):  # each part gets its columns of every row
        columns = build_op(SPLIT_LIKE, [grad.values, axis, *[gather(part, grad.indices) for part in parts]]).outputs
        return [IndexedSlices(values, grad.indices, shape(part)) for values, part in zip(columns, parts)]
    pieces, rows = [], grad.indices
    for part in parts:  # each part gets the rows that fall in it, counted from its own start
        sizes = shape(part)
        length = cast(sizes[0], rows.dtype)
        inside = reshape(where((rows >= 0) & (rows < length)), [-1])
        pieces.append(IndexedSlices(gather(grad.values, inside), gather(rows, inside), sizes))
        rows = rows - length
    return pieces


hooks.operators.update(dense=dense, add_sparse=add_sparse, split_sparse=split_sparse)

"""Putting elements in order of size."""

from typing import NamedTuple

import numpy as np

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.build import build, build_op, convert_to_tensor
from minigraph.core.graph.dtypes import FLOAT, INDEX, NUMBER
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec, not_differentiable
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.rules import Gradients, require
from minigraph.core.ops.shapes import reshape, shape
from minigraph.ops.array import creation
from minigraph.ops.array.joining import concat
from minigraph.ops.array.shaping import size, transpose
from minigraph.ops.helpers.composing import known_rank
from minigraph.ops.helpers.node_counts import counted_as
from minigraph.ops.helpers.rules import known_int
from minigraph.ops.helpers.traits import FRESH
from minigraph.ops.indexing.gathering import unsorted_segment_sum
from minigraph.ops.math.reductions import reduce_prod


def largest_first(x: Array, k: Array) -> list[Array]:
    require(x.ndim and k.ndim == 0 and 0 <= k <= x.shape[-1])
    if k == 1:
        order = x.argmax(-1, keepdims=True)
    else:  # a stable sort puts the earlier of two equal elements first
        order = np.argsort(-x if x.dtype.kind == "f" else ~x, kind="stable")[..., :k]
    return [np.take_along_axis(x, order, -1), order.astype(np.int32)]


def _top_k_shape(x: Spec, k: Spec) -> list[Spec]:
    count = known_int(k, "k")
    require(x.dims != (), "the input must have rank 1 or more")
    require(count is None or count >= 0, "k cannot be negative")
    width = x.dims[-1] if x.dims else None
    require(width is None or (count or 0) <= width, f"cannot take the top {count} of {width} elements")
    sizes = x.dims and (*x.dims[:-1], count)
    return [Spec(x.dtype, sizes), Spec(dtypes.int32, sizes)]


def top_k_gradient(op: Operation, grad: Tensor, no_grad: None) -> Gradients:
    """Each gradient goes back to where its element came from."""
    sizes, count = shape(op.inputs[0]), size(op.inputs[0])
    row_starts = reshape(creation.range(reduce_prod(sizes[:-1])) * sizes[-1], concat([sizes[:-1], [1]], 0))
    return [reshape(unsorted_segment_sum(grad, row_starts + op.outputs[1], count), sizes)]


TOP_K = OpDef(
    "TopKV2",
    largest_first,
    _top_k_shape,
    top_k_gradient,
    {"input": NUMBER, "k": INDEX},
    "top_k({0}, {1})",
    traits=FRESH,
)


class TopKV2(NamedTuple):
    values: Tensor
    indices: Tensor


def top_k(input: TensorLike, k: TensorLike = 1, sorted: bool = True, name: str | None = None) -> TopKV2:
    """The k largest elements along the last axis, largest first, and their indices."""
    return TopKV2(*build_op(TOP_K, [input, k], name).outputs)


def among_largest(predictions: Array, targets: Array, k: Array) -> Array:
    require(predictions.ndim == 2 and targets.shape == predictions.shape[:1] and k.ndim == 0)
    valid = (targets >= 0) & (targets < predictions.shape[1]) & np.isfinite(predictions).all(1)
    if not valid.any():
        return valid
    own = np.take_along_axis(predictions, np.where(valid, targets, 0)[:, None], 1)
    return valid & ((predictions > own).sum(1) < k)


def _in_top_k_shape(predictions: Spec, targets: Spec, k: Spec) -> Spec:
    rows = dims.with_rank(predictions.dims, 2, "predictions")[:1]
    return Spec(dtypes.bool, dims.merge(rows, dims.with_rank(targets.dims, 1, "targets")))


IN_TOP_K = OpDef(
    "InTopKV2",
    among_largest,
    _in_top_k_shape,
    not_differentiable,
    {"predictions": FLOAT, "targets": INDEX, "k": INDEX},
    "{1} in top_k({0}, {2})",
    traits=FRESH,
)


def in_top_k(predictions: TensorLike, targets: TensorLike, k: TensorLike, name: str | None = None) -> Tensor:
    """For each row, whether fewer than k classes score more than the target does."""
    with name_scope(name, "in_top_k", [predictions, targets]):
        return build(IN_TOP_K, predictions, targets, k, name=name)


def _turned(x: Tensor) -> Tensor:
    """Reverse the order of sizes, without overflow. Turning twice gives x again."""
    return -x if x.dtype.is_floating else int(x.dtype.min + x.dtype.max) - x


def _ordered(values: TensorLike, axis: int, direction: str, want_indices: bool) -> Tensor:
    require(direction in ("ASCENDING", "DESCENDING"), f"direction {direction!r} is not ASCENDING or DESCENDING.")
    x, rising = convert_to_tensor(values), direction == "ASCENDING"
    swap = None
    if axis != -1:
        order = list(range(known_rank(x, "Sorting along an axis")))
        place = dims.positive_axis(axis, len(order))
        order[place], order[-1] = order[-1], order[place]
        swap = None if order == sorted(order) else order
    with counted_as("sort", rising, want_indices, swap):
        x = x if swap is None else transpose(x, swap)
        found, indices = top_k(_turned(x) if rising else x, shape(x)[-1])
        result = indices if want_indices else _turned(found) if rising else found
        return result if swap is None else transpose(result, swap)


def sort(values: TensorLike, axis: int = -1, direction: str = "ASCENDING", name: str | None = None) -> Tensor:
    """The elements in order along an axis."""
    with name_scope(name, "sort", [values]):
        return _ordered(values, axis, direction, want_indices=False)


def argsort(
    values: TensorLike, axis: int = -1, direction: str = "ASCENDING", stable: bool = False, name: str | None = None
) -> Tensor:
    """The indices that put the elements in order along an axis. Equal elements keep their order."""
    with name_scope(name, "argsort", [values]):
        return _ordered(values, axis, direction, want_indices=True)

"""`sparse_to_dense`, with which scripts made one-hot labels before there was `one_hot`."""

import numpy as np

from minigraph.core.graph import dims
from minigraph.core.graph.build import build
from minigraph.core.graph.dtypes import ANY, INDEX
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec
from minigraph.core.graph.operators import TensorLike
from minigraph.core.ops.broadcasting import UNBROADCAST
from minigraph.core.ops.rules import Gradients, require, static_shape
from minigraph.core.ops.shapes import rank, reshape
from minigraph.ops.helpers.traits import FRESH
from minigraph.ops.indexing.gathering import flat_places, gather_nd
from minigraph.ops.math.reductions import reduce_sum


def filled(indices: Array, shape: Array, values: Array, default: Array, validate_indices: bool) -> Array:
    indices = indices if indices.ndim > 1 else indices.reshape(-1, 1)
    require(shape.ndim == 1 and indices.shape[1:] == shape.shape, "each index needs a number for each axis")
    require(values.shape in ((), indices.shape[:1]) and not default.ndim, "it needs one value, or one for each index")
    whole = np.full(shape.tolist(), default, values.dtype)
    places = flat_places(indices, whole.shape)
    in_order = not validate_indices or (places[:-1] < places[1:]).all()
    require(in_order, "the indices are out of order or repeated. Sort them, or pass validate_indices=False")
    whole.reshape(-1)[places] = values
    return whole


def _filled_shape(indices: Spec, shape: Spec, values: Spec, default: Spec, validate_indices: bool) -> Spec:
    dims.with_rank(shape.dims, 1, "output_shape")
    return Spec(values.dtype, static_shape(shape))


def filled_gradient(op: Operation, grad: Tensor) -> Gradients:
    indices, _, values, _ = op.inputs
    picked = gather_nd(grad, reshape(indices, [-1, rank(grad)]))
    return [None, None, build(UNBROADCAST, picked, values), reduce_sum(grad) - reduce_sum(picked)]


SPARSE_TO_DENSE = OpDef(
    "SparseToDense",
    filled,
    _filled_shape,
    filled_gradient,
    {"sparse_indices": INDEX, "output_shape": INDEX, "sparse_values": ANY, "default_value": ANY},
    "{2} at {0}, else {3}",
    traits=FRESH,
)


def sparse_to_dense(
    sparse_indices: TensorLike,
    output_shape: TensorLike,
    sparse_values: TensorLike,
    default_value: TensorLike = 0,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    """A tensor with `sparse_values` at `sparse_indices`, and `default_value` everywhere else."""
    inputs = sparse_indices, output_shape, sparse_values, default_value
    return build(SPARSE_TO_DENSE, *inputs, name=name, validate_indices=bool(validate_indices))

"""Adding, dropping and reordering axes."""

from typing import Any

import numpy as np

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.build import build, convert_to_tensor
from minigraph.core.graph.dims import Size
from minigraph.core.graph.dtypes import ANY, INDEX, DType
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec, not_differentiable
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.rules import MOST_STATIC_INTS, Gradients, known_ints, require, unknown_sizes
from minigraph.core.ops.shapes import measure, one_integer, reshape_gradient
from minigraph.ops.helpers.node_counts import count_extra
from minigraph.ops.helpers.rules import either_spelling, known_int
from minigraph.ops.helpers.traits import Traits


def size_of(x: Array, out_type: DType) -> Array:
    return np.array(x.size, out_type.numpy)


SIZE = OpDef(
    "Size",
    size_of,
    one_integer,
    not_differentiable,
    {"input": ANY},
    "size({0})",
    shape_only=(0,),
    traits=Traits(measures=True),
)


def size(input: TensorLike, name: str | None = None, out_type: Any = dtypes.int32) -> Tensor:
    return measure(SIZE, input, name, out_type)


def with_new_axis(x: Array, axis: Array) -> Array:
    place = dims.positive_axis(axis.item(), x.ndim + 1)
    return x.reshape((*x.shape[:place], 1, *x.shape[place:]))


def _expand_shape(x: Spec, axis: Spec) -> Spec:
    place = known_int(axis, "axis")
    if x.dims is None or place is None:
        return Spec(x.dtype, None)
    place = dims.positive_axis(place, len(x.dims) + 1)
    return Spec(x.dtype, (*x.dims[:place], 1, *x.dims[place:]))


EXPAND_DIMS = OpDef(
    "ExpandDims", with_new_axis, _expand_shape, reshape_gradient, {"input": ANY, "dim": INDEX}, "expand_dims({0}, {1})"
)


def expand_dims(input: TensorLike, axis: TensorLike = None, name: str | None = None, dim: TensorLike = None) -> Tensor:
    axis = either_spelling("axis", axis, "dim", dim)
    require(axis is not None, "tf.expand_dims needs an axis.")
    return build(EXPAND_DIMS, input, axis, name=name)


def squeezed(x: Array, squeeze_dims: tuple[int, ...]) -> Array:
    return x.reshape(_without_ones(x.shape, squeeze_dims))


def _without_ones(sizes: tuple[Size, ...], axes: tuple[int, ...]) -> Any:
    if not axes:
        return None if None in sizes else tuple(size for size in sizes if size != 1)
    dropped = {dims.positive_axis(axis, len(sizes)) for axis in axes}
    require(all(sizes[axis] in (1, None) for axis in dropped), "only an axis of size 1 can be squeezed")
    return tuple(size for axis, size in enumerate(sizes) if axis not in dropped)


def _squeeze_shape(x: Spec, squeeze_dims: tuple[int, ...]) -> Spec:
    return Spec(x.dtype, None if x.dims is None else _without_ones(x.dims, squeeze_dims))


SQUEEZE = OpDef("Squeeze", squeezed, _squeeze_shape, reshape_gradient, {"input": ANY}, "squeeze({0})")


def squeeze(input: TensorLike, axis: Any = None, name: str | None = None, squeeze_dims: Any = None) -> Tensor:
    axis = either_spelling("axis", axis, "squeeze_dims", squeeze_dims)
    return build(SQUEEZE, input, name=name, squeeze_dims=() if axis is None else tuple(map(int, np.ravel(axis))))


def inverse_of(permutation: Array) -> Array:
    require(sorted(permutation.tolist()) == list(range(len(permutation))), f"{permutation} is not a permutation")
    return permutation.argsort().astype(permutation.dtype)


def _same_vector(x: Spec) -> Spec:
    return Spec(x.dtype, dims.with_rank(x.dims, 1))


INVERT_PERMUTATION = OpDef(
    "InvertPermutation", inverse_of, _same_vector, not_differentiable, {"x": INDEX}, "argsort({0})"
)


def invert_permutation(x: TensorLike, name: str | None = None) -> Tensor:
    return build(INVERT_PERMUTATION, x, name=name)


def transposed(x: Array, perm: Array) -> Array:
    order = perm.tolist()
    require(not order or min(order) >= 0)
    return x.transpose(order)


def _transpose_shape(x: Spec, perm: Spec) -> Spec:
    order, (count,) = known_ints(perm), dims.with_rank(perm.dims, 1, "perm")
    require((count or 0) <= MOST_STATIC_INTS, "perm is longer than any array has axes")
    if order is None:
        return Spec(x.dtype, dims.merge(unknown_sizes(x), None if count is None else (None,) * count))
    sizes = dims.with_rank(x.dims, len(order))
    require(sorted(order) == list(range(len(order))), f"perm {list(order)} must list each axis once")
    return Spec(x.dtype, tuple(sizes[axis] for axis in order))


def transpose_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [transpose(grad, invert_permutation(op.inputs[1]))]


def axes_reversed(x: Array) -> Array:
    return np.arange(x.ndim - 1, -1, -1, dtype=np.int32)


def _one_per_axis(x: Spec) -> Spec:
    return Spec(dtypes.int32, (None if x.dims is None else len(x.dims),))


REVERSED_AXES = OpDef(
    "ReversedAxes", axes_reversed, _one_per_axis, not_differentiable, formula="reversed_axes({0})", shape_only=(0,)
)
TRANSPOSE = OpDef(
    "Transpose", transposed, _transpose_shape, transpose_gradient, {"a": ANY, "perm": INDEX}, "transpose({0}, {1})"
)


def transpose(a: TensorLike, perm: TensorLike = None, name: str = "transpose", conjugate: bool = False) -> Tensor:
    """Put the axes in the order `perm`, or reverse them. There are no complex numbers to conjugate."""
    with name_scope(name, "transpose", [a]) as scope:
        x = convert_to_tensor(a, name="a")
        if perm is None and x.dims is None:
            perm = build(REVERSED_AXES, x)
            count_extra("transpose_of_unknown_rank")
        elif perm is None:
            perm = list(reversed(range(len(x.dims or ()))))
        return build(TRANSPOSE, x, perm, name=scope)

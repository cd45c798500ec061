"""Asking for a shape, and laying the same elements out in another."""

import math
from typing import Any

import numpy as np

from minigraph.graph import dims, dtypes
from minigraph.graph.build import build, convert_to_tensor
from minigraph.graph.dims import Size
from minigraph.graph.dtypes import ANY, INDEX, DType
from minigraph.graph.opdef import Array, OpDef, Spec, not_differentiable
from minigraph.graph.operand import TensorLike
from minigraph.graph.scopes import name_scope
from minigraph.graph.tensor import Operation, Tensor
from minigraph.ops.basic import constant
from minigraph.ops.node_counts import count_extra
from minigraph.ops.rules import (
    Gradients,
    either_spelling,
    int_vector,
    known_int,
    known_ints,
    require,
    static_ints,
    unknown_sizes,
)


def shape_of(x: Array, out_type: DType) -> Array:
    return np.array(x.shape, out_type.numpy)


def size_of(x: Array, out_type: DType) -> Array:
    return np.array(x.size, out_type.numpy)


def rank_of(x: Array, out_type: DType) -> Array:
    return np.array(x.ndim, out_type.numpy)


def _vector(x: Spec, out_type: DType) -> Spec:
    return int_vector(out_type, x.dims)


def _scalar(x: Spec, out_type: DType) -> Spec:
    return Spec(out_type, ())


SHAPE = OpDef("Shape", shape_of, _vector, not_differentiable, {"input": ANY}, "shape({0})", shape_only=(0,))
SIZE = OpDef("Size", size_of, _scalar, not_differentiable, {"input": ANY}, "size({0})", shape_only=(0,))
RANK = OpDef("Rank", rank_of, _scalar, not_differentiable, {"input": ANY}, "rank({0})", shape_only=(0,))


def _measure(definition: OpDef, input: TensorLike, name: str | None, out_type: Any) -> Tensor:
    """A constant if the static shape settles the answer, or else an op."""
    with name_scope(name, definition.type, [input]) as scope:
        x, dtype = convert_to_tensor(input), dtypes.as_dtype(out_type)
        rank = None if x.dims is None else len(x.dims)
        answer = rank if definition is RANK else dims.count(x.dims)
        if answer is None:
            return build(definition, x, name=scope, out_type=dtype)
        return constant(x.dims if definition is SHAPE else answer, dtype, name=scope)


def shape(input: TensorLike, name: str | None = None, out_type: Any = dtypes.int32) -> Tensor:
    """The shape as a tensor. Unlike `x.shape`, it has no unknown sizes, because it is worked out during the run."""
    return _measure(SHAPE, input, name, out_type)


def size(input: TensorLike, name: str | None = None, out_type: Any = dtypes.int32) -> Tensor:
    return _measure(SIZE, input, name, out_type)


def rank(input: TensorLike, name: str | None = None) -> Tensor:
    return _measure(RANK, input, name, dtypes.int32)


def reshaped(x: Array, shape: Array) -> Array:
    sizes = shape.tolist()
    require(not sizes or min(sizes) >= -1)
    if not x.size and 0 in sizes and -1 in sizes:  # any size would fit, so leave the empty axes out of the count
        sizes[sizes.index(-1)] = math.prod(filter(None, x.shape)) // -math.prod(filter(None, sizes))
    return x.reshape(sizes)


def _reshape_shape(x: Spec, shape: Spec) -> Spec:
    dims.with_rank(shape.dims, 1, "the new shape (write [n], not n)")
    sizes, count = static_ints(shape), dims.count(x.dims)
    if sizes is None:
        return Spec(x.dtype, None)
    require(sizes.count(-1) <= 1 and all(n is None or n >= -1 for n in sizes), f"{list(sizes)} is not a shape")
    open_sizes = sizes.count(-1) + sizes.count(None)
    product = math.prod(n for n in sizes if n is not None and n != -1)
    missing = None
    if count is not None and open_sizes <= 1:
        fits = count % product == 0 if open_sizes and product else count == product
        require(fits, f"{count} elements do not fill the shape {list(sizes)}")
        missing = count // product if product else None
    return Spec(x.dtype, tuple(missing if n in (-1, None) else n for n in sizes))


def reshape_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [reshape(grad, shape(op.inputs[0]))]


RESHAPE = OpDef(
    "Reshape", reshaped, _reshape_shape, reshape_gradient, {"tensor": ANY, "shape": INDEX}, "reshape({0}, {1})"
)


def reshape(tensor: TensorLike, shape: TensorLike, name: str | None = None) -> Tensor:
    """One size in `shape` may be -1, for whatever is left."""
    return build(RESHAPE, tensor, shape, name=name)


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

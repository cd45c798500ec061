"""Asking for a shape, laying the same elements out in another, and counting along one."""

import math
from typing import Any

import numpy as np

from ..graph import dims, dtypes
from ..graph.build import build, convert_to_tensor
from ..graph.dtypes import ANY, INDEX, SIGNED, DType
from ..graph.graph import Operation, Tensor
from ..graph.opdef import Array, OpDef, Spec, not_differentiable
from ..graph.operators import TensorLike
from ..graph.scopes import name_scope
from .basic import constant
from .rules import Gradients, int_vector, require, static_ints


def shape_of(x: Array, out_type: DType) -> Array:
    return np.array(x.shape, out_type.numpy)


def rank_of(x: Array, out_type: DType) -> Array:
    return np.array(x.ndim, out_type.numpy)


def _vector(x: Spec, out_type: DType) -> Spec:
    return int_vector(out_type, x.dims)


def one_integer(x: Spec, out_type: DType) -> Spec:
    return Spec(out_type, ())


SHAPE = OpDef("Shape", shape_of, _vector, not_differentiable, {"input": ANY}, "shape({0})", shape_only=(0,))
RANK = OpDef("Rank", rank_of, one_integer, not_differentiable, {"input": ANY}, "rank({0})", shape_only=(0,))


def measure(definition: OpDef, input: TensorLike, name: str | None, out_type: Any) -> Tensor:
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
    return measure(SHAPE, input, name, out_type)


def rank(input: TensorLike, name: str | None = None) -> Tensor:
    return measure(RANK, input, name, dtypes.int32)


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


def _range_length(start: Any, limit: Any, delta: Any) -> int:
    require(start.ndim == limit.ndim == delta.ndim == 0, "start, limit and delta must be single numbers")
    require(delta != 0 and (start <= limit if delta > 0 else start >= limit), "delta must lead from start to limit")
    return math.ceil(float(abs((limit - start) / delta)))


def stepped(start: Array, limit: Array, delta: Array) -> Array:
    steps = np.full(_range_length(start, limit, delta), delta)
    steps[:1] = start
    return np.add.accumulate(steps, dtype=start.dtype)  # rounding builds up, as it does in TensorFlow


def _range_shape(*bounds: Spec) -> Spec:
    for bound in bounds:
        dims.with_rank(bound.dims, 0, "each of start, limit and delta")
    values = [bound.known for bound in bounds if bound.known is not None]
    return Spec(bounds[0].dtype, (_range_length(*values) if len(values) == 3 else None,))


RANGE = OpDef(
    "Range",
    stepped,
    _range_shape,
    not_differentiable,
    {"start": SIGNED, "limit": SIGNED, "delta": SIGNED},
    "range({0}, {1}, {2})",
)

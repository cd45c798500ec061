"""Reductions: sums, means and extremes over some axes of a tensor, or all of them."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Protocol

import numpy as np

from minigraph.graph import dims, dtypes
from minigraph.graph.build import build, convert_to_tensor
from minigraph.graph.dtypes import BOOL, INDEX, MIXED, NUMBER, DType, Kind
from minigraph.graph.opdef import Array, OpDef, Spec, not_differentiable
from minigraph.graph.operand import TensorLike
from minigraph.graph.scopes import name_scope
from minigraph.graph.tensor import Operation, Tensor
from minigraph.ops import creation
from minigraph.ops.arithmetic import add, log, subtract
from minigraph.ops.basic import cast, constant, stop_gradient
from minigraph.ops.broadcasting import broadcast_to
from minigraph.ops.functions import exp
from minigraph.ops.logic import equal, is_finite, not_equal, where, where_v2
from minigraph.ops.rules import (
    Gradients,
    either_spelling,
    int_vector,
    known_int,
    known_ints,
    one_number,
    require,
    unknown_sizes,
)
from minigraph.ops.shaping import rank, reshape, shape
from minigraph.ops.summing import add_up, reduce


@lru_cache(maxsize=256)
def _distinct(rank: int, *axes: int) -> tuple[int, ...]:
    return tuple(sorted({dims.positive_axis(axis, rank) for axis in axes}))


def _axes(x: Array, axes: Array) -> tuple[int, ...]:
    return _distinct(x.ndim, *axes.ravel().tolist())


def _reduced(x: Spec, axes: Spec, keep_dims: bool) -> Spec:
    require(axes.dims is None or len(axes.dims) <= 1, "axis must be a number or a list of numbers")
    listed = known_ints(axes)
    if x.dims is None or listed is None:
        return Spec(x.dtype, unknown_sizes(x) if keep_dims else None)
    gone = _distinct(len(x.dims), *listed)
    return Spec(x.dtype, tuple(1 if i in gone else n for i, n in enumerate(x.dims) if keep_dims or i not in gone))


class Reduction(Protocol):
    def __call__(
        self,
        input_tensor: TensorLike,
        axis: TensorLike = None,
        keepdims: bool | None = None,
        name: str | None = None,
        reduction_indices: TensorLike = None,
        keep_dims: bool | None = None,
    ) -> Tensor: ...


def _public(reducer: Callable[[TensorLike, TensorLike, bool, str | None], Tensor]) -> Reduction:
    """Give a reduction TensorFlow's signature, with the old spellings."""

    def function(
        input_tensor: TensorLike,
        axis: TensorLike = None,
        keepdims: bool | None = None,
        name: str | None = None,
        reduction_indices: TensorLike = None,
        keep_dims: bool | None = None,
    ) -> Tensor:
        """Reduce over `axis`, or over all axes. With `keepdims`, each reduced axis stays, with size 1."""
        axis = either_spelling("axis", axis, "reduction_indices", reduction_indices)
        return reducer(input_tensor, axis, bool(either_spelling("keepdims", keepdims, "keep_dims", keep_dims)), name)

    return function


def _reduction(type: str, kernel: Callable[..., Array], gradient: Any, kind: Kind = NUMBER) -> Reduction:
    inputs = {"input": kind, "reduction_indices": INDEX}
    definition = OpDef(type, kernel, _reduced, gradient, inputs, f"{type.lower()}({{0}}, axis={{1}})", fresh=True)

    def reducer(x: TensorLike, axis: TensorLike, keepdims: bool, name: str | None) -> Tensor:
        result = build(definition, x, _all_axes(x) if axis is None else axis, name=name, keep_dims=keepdims)
        if axis is None and not keepdims:
            result.set_shape(())
        return result

    return _public(reducer)


def _all_axes(x: TensorLike) -> Tensor:
    if isinstance(x, Tensor) and x.dims is not None:
        with x.graph.as_default():
            return constant(np.arange(len(x.dims), dtype=np.int32))
    return creation.range(0, rank(x))


# What the gradient rules share


def shape_with_ones(x: Array, axes: Array) -> Array:
    sizes = np.array(x.shape, np.int32)
    sizes[axes] = 1
    return sizes


def _kept_shape(x: Spec, axes: Spec) -> Spec:
    return int_vector(dtypes.int32, _reduced(x, axes, keep_dims=True).dims)


def count_terms(x: Array, axes: Array) -> Array:
    return np.array(math.prod([x.shape[axis] for axis in _axes(x, axes)]), x.dtype)


_X_AND_AXES = {"input": MIXED, "axes": INDEX}
KEPT_SHAPE = OpDef(
    "KeptShape", shape_with_ones, _kept_shape, not_differentiable, _X_AND_AXES, "kept_shape({0}, {1})", shape_only=(0,)
)
COUNT = OpDef(
    "Count", count_terms, one_number, not_differentiable, _X_AND_AXES, "count({0}, axis={1})", shape_only=(0,)
)


def _lined_up(reduced: Tensor, op: Operation) -> Tensor:
    """Put the reduced axes back, with size 1, so that `reduced` broadcasts against the op's input."""
    return reduced if op.attrs["keep_dims"] or reduced.dims == () else reshape(reduced, build(KEPT_SHAPE, *op.inputs))


# The reductions


def summed(x: Array, axes: Array, keep_dims: bool = False) -> Array:
    return add_up(x, _axes(x, axes), keep_dims)


def sum_gradient(op: Operation, grad: Tensor) -> Gradients:
    """Every term counts once, so each gets the whole gradient."""
    return [broadcast_to(_lined_up(grad, op), shape(op.inputs[0]))]


reduce_sum = _reduction("Sum", summed, sum_gradient)


def averaged(x: Array, axes: Array, keep_dims: bool = False) -> Array:
    if x.dtype.kind == "f" and x.itemsize >= 4:
        sums = summed(x, axes, keep_dims)
        return sums / (x.size // (sums.size or 1))
    # Add up in a wider type, to avoid overflow. An integer mean is rounded toward zero.
    sums = summed(x.astype(np.float32 if x.dtype.kind == "f" else np.int64), axes, keep_dims)
    count = x.size // (sums.size or 1)
    return (sums / count if x.dtype.kind == "f" else np.sign(sums) * (abs(sums) // (count or 1))).astype(x.dtype)


def mean_gradient(op: Operation, grad: Tensor) -> Gradients:
    return sum_gradient(op, grad / build(COUNT, *op.inputs))


reduce_mean = _reduction("Mean", averaged, mean_gradient)


def largest(x: Array, axes: Array, keep_dims: bool = False) -> Array:
    lowest = -np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min
    return reduce(np.maximum, x, _axes(x, axes), keep_dims, initial=lowest)


def smallest(x: Array, axes: Array, keep_dims: bool = False) -> Array:
    highest = np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).max
    return reduce(np.minimum, x, _axes(x, axes), keep_dims, initial=highest)


def extreme_gradient(op: Operation, grad: Tensor) -> Gradients:
    """The elements that tie for the extreme share the gradient."""
    x, axes = op.inputs
    won = cast(equal(x, _lined_up(op.outputs[0], op)), x.dtype)
    return [won / reduce_sum(won, axes, keepdims=True) * _lined_up(grad, op)]


reduce_max = _reduction("Max", largest, extreme_gradient)
reduce_min = _reduction("Min", smallest, extreme_gradient)


def multiplied(x: Array, axes: Array, keep_dims: bool = False) -> Array:
    return reduce(np.multiply, x, _axes(x, axes), keep_dims)


def prod_gradient(op: Operation, grad: Tensor) -> Gradients:
    """Each factor's slope is the product of the others."""
    return [_lined_up(grad, op) * product_of_others(*op.inputs)]


def product_of_others(x: Tensor, axes: Tensor) -> Tensor:
    """Dividing the whole product by a factor fails at zero, so the zeros are multiplied apart from the rest."""
    is_zero = cast(equal(x, 0.0), x.dtype)
    nonzero, zeros = where_v2(equal(x, 0.0), constant(1.0, x.dtype), x), x * is_zero
    other_zeros = reduce_sum(is_zero, axes, keepdims=True) - is_zero
    # With one other zero, the product is written in terms of it, so that the second derivative is right too.
    the_other_zero = (reduce_sum(zeros, axes, keepdims=True) - zeros) * cast(equal(other_zeros, 1.0), x.dtype)
    return (
        reduce_prod(nonzero, axes, keepdims=True) / nonzero * (cast(equal(other_zeros, 0.0), x.dtype) + the_other_zero)
    )


reduce_prod = _reduction("Prod", multiplied, prod_gradient)


def all_true(x: Array, axes: Array, keep_dims: bool = False) -> Array:
    return reduce(np.logical_and, x, _axes(x, axes), keep_dims)


def any_true(x: Array, axes: Array, keep_dims: bool = False) -> Array:
    return reduce(np.logical_or, x, _axes(x, axes), keep_dims)


reduce_all = _reduction("All", all_true, not_differentiable, BOOL)
reduce_any = _reduction("Any", any_true, not_differentiable, BOOL)


@_public
def reduce_logsumexp(input_tensor: TensorLike, axis: TensorLike, keepdims: bool, name: str | None) -> Tensor:
    with name_scope(name, "ReduceLogSumExp", [input_tensor]):
        x = convert_to_tensor(input_tensor)
        peak = reduce_max(x, axis, keepdims=True)  # taken out first, so that exp cannot overflow
        peak = stop_gradient(where(is_finite(peak), peak, creation.zeros_like(peak)))
        result = log(reduce_sum(exp(subtract(x, peak)), axis, keepdims))
        return add(result, peak if keepdims else reshape(peak, shape(result)))


def count_nonzero(
    input_tensor: TensorLike = None,
    axis: TensorLike = None,
    keepdims: bool | None = None,
    dtype: Any = dtypes.int64,
    name: str | None = None,
    reduction_indices: TensorLike = None,
    keep_dims: bool | None = None,
    input: TensorLike = None,
) -> Tensor:
    with name_scope(name, "count_nonzero", [input_tensor, input]):
        x = convert_to_tensor(either_spelling("input", input, "input_tensor", input_tensor), name="input_tensor")
        flags = cast(not_equal(x, creation.zeros([], x.dtype)), dtypes.int64)
        return cast(reduce_sum(flags, axis, keepdims, None, reduction_indices, keep_dims), dtype)


# Where the extreme is


def index_of_largest(x: Array, axis: Array, output_type: DType) -> Array:
    return x.argmax(dims.positive_axis(axis.item(), x.ndim)).astype(output_type.numpy)


def index_of_smallest(x: Array, axis: Array, output_type: DType) -> Array:
    return x.argmin(dims.positive_axis(axis.item(), x.ndim)).astype(output_type.numpy)


def _index_shape(x: Spec, axis: Spec, output_type: DType) -> Spec:
    if output_type not in INDEX.allowed:
        raise TypeError("output_type must be int32 or int64.")
    require(x.dims != (), "a scalar has no axis to look along")
    if known_int(axis, "axis") is None and x.dims:
        return Spec(output_type, (None,) * (len(x.dims) - 1))
    return Spec(output_type, _reduced(x, axis, keep_dims=False).dims)


_X_AND_AXIS = {"input": NUMBER, "dimension": INDEX}
ARG_MAX = OpDef("ArgMax", index_of_largest, _index_shape, not_differentiable, _X_AND_AXIS, "argmax({0}, axis={1})")
ARG_MIN = OpDef("ArgMin", index_of_smallest, _index_shape, not_differentiable, _X_AND_AXIS, "argmin({0}, axis={1})")


def arg_max(
    input: TensorLike, dimension: TensorLike, output_type: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    return build(ARG_MAX, input, dimension, name=name, output_type=dtypes.as_dtype(output_type))


def arg_min(
    input: TensorLike, dimension: TensorLike, output_type: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    return build(ARG_MIN, input, dimension, name=name, output_type=dtypes.as_dtype(output_type))


def _axis_or_zero(axis: TensorLike, dimension: TensorLike) -> TensorLike:
    axis = either_spelling("axis", axis, "dimension", dimension)
    return 0 if axis is None else axis


def argmax(
    input: TensorLike,
    axis: TensorLike = None,
    name: str | None = None,
    dimension: TensorLike = None,
    output_type: Any = dtypes.int64,
) -> Tensor:
    return arg_max(input, _axis_or_zero(axis, dimension), output_type, name)


def argmin(
    input: TensorLike,
    axis: TensorLike = None,
    name: str | None = None,
    dimension: TensorLike = None,
    output_type: Any = dtypes.int64,
) -> Tensor:
    return arg_min(input, _axis_or_zero(axis, dimension), output_type, name)

"""Reductions: sums, means and extremes over some axes of a tensor, or all of them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.build import build, convert_to_tensor
from minigraph.core.graph.dtypes import BOOL, INDEX, NUMBER, DType, Kind
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec, not_differentiable
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.arithmetic import add, subtract
from minigraph.core.ops.basic import constant
from minigraph.core.ops.reductions import MEAN, SUM, build_reduction, distinct_axes, lined_up, reduced, reduction
from minigraph.core.ops.rules import Gradients, require
from minigraph.core.ops.shapes import reshape, shape
from minigraph.ops.array import creation
from minigraph.ops.array.basic import cast, stop_gradient
from minigraph.ops.helpers.core_traits import reduction_traits
from minigraph.ops.helpers.rules import either_spelling, known_int
from minigraph.ops.helpers.summing import reduce
from minigraph.ops.math.arithmetic import log
from minigraph.ops.math.functions import exp
from minigraph.ops.math.logic import equal, is_finite, not_equal, where, where_v2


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
        keepdims = bool(either_spelling("keepdims", keepdims, "keep_dims", keep_dims))
        return reducer(input_tensor, axis, keepdims, name)

    return function


def _of(definition: OpDef) -> Reduction:
    function = _public(partial(build_reduction, definition))
    vars(function)["definition"] = definition
    return function


def _reduction(type: str, kernel: Callable[..., Array], gradient: Any, kind: Kind = NUMBER) -> Reduction:
    return _of(replace(reduction(type, kernel, gradient, kind), traits=reduction_traits(type)))


reduce_sum, reduce_mean = _of(SUM), _of(MEAN)


def largest(x: Array, axes: Array, keep_dims: bool = False) -> Array:
    lowest = -np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min
    return reduce(np.maximum, x, distinct_axes(x, axes), keep_dims, initial=lowest)


def smallest(x: Array, axes: Array, keep_dims: bool = False) -> Array:
    highest = np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).max
    return reduce(np.minimum, x, distinct_axes(x, axes), keep_dims, initial=highest)


def extreme_gradient(op: Operation, grad: Tensor) -> Gradients:
    """The elements that tie for the extreme share the gradient."""
    x, axes = op.inputs
    won = cast(equal(x, lined_up(op.outputs[0], op)), x.dtype)
    return [won / reduce_sum(won, axes, keepdims=True) * lined_up(grad, op)]


reduce_max = _reduction("Max", largest, extreme_gradient)
reduce_min = _reduction("Min", smallest, extreme_gradient)


def multiplied(x: Array, axes: Array, keep_dims: bool = False) -> Array:
    return reduce(np.multiply, x, distinct_axes(x, axes), keep_dims)


def prod_gradient(op: Operation, grad: Tensor) -> Gradients:
    """Each factor's slope is the product of the others."""
    return [lined_up(grad, op) * product_of_others(*op.inputs)]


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
    return reduce(np.logical_and, x, distinct_axes(x, axes), keep_dims)


def any_true(x: Array, axes: Array, keep_dims: bool = False) -> Array:
    return reduce(np.logical_or, x, distinct_axes(x, axes), keep_dims)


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
    return Spec(output_type, reduced(x, axis, keep_dims=False).dims)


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

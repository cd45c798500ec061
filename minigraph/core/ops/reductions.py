"""Sums and means over some axes of a tensor, or all of them."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from ..graph import dims, dtypes, hooks
from ..graph.build import build
from ..graph.dtypes import INDEX, MIXED, NUMBER, Kind
from ..graph.graph import Operation, Tensor
from ..graph.opdef import Array, OpDef, Spec, not_differentiable
from ..graph.operators import TensorLike
from .basic import constant
from .broadcasting import broadcast_to
from .rules import Gradients, int_vector, known_ints, one_number, require, unknown_sizes
from .shapes import RANGE, rank, reshape, shape


@lru_cache(maxsize=256)
def _distinct(rank: int, *axes: int) -> tuple[int, ...]:
    return tuple(sorted({dims.positive_axis(axis, rank) for axis in axes}))


def distinct_axes(x: Array, axes: Array) -> tuple[int, ...]:
    return _distinct(x.ndim, *axes.ravel().tolist())


def reduced(x: Spec, axes: Spec, keep_dims: bool) -> Spec:
    require(axes.dims is None or len(axes.dims) <= 1, "axis must be a number or a list of numbers")
    listed = known_ints(axes)
    if x.dims is None or listed is None:
        return Spec(x.dtype, unknown_sizes(x) if keep_dims else None)
    gone = _distinct(len(x.dims), *listed)
    return Spec(x.dtype, tuple(1 if i in gone else n for i, n in enumerate(x.dims) if keep_dims or i not in gone))


def _all_axes(x: TensorLike) -> Tensor:
    if isinstance(x, Tensor) and x.dims is not None:
        with x.graph.as_default():
            return constant(np.arange(len(x.dims), dtype=np.int32))
    return build(RANGE, 0, rank(x), 1, name="range")


def reduction(type: str, kernel: Callable[..., Array], gradient: Any, kind: Kind = NUMBER) -> OpDef:
    inputs = {"input": kind, "reduction_indices": INDEX}
    return OpDef(type, kernel, reduced, gradient, inputs, f"{type.lower()}({{0}}, axis={{1}})")


def build_reduction(definition: OpDef, x: TensorLike, axis: TensorLike, keepdims: bool, name: str | None) -> Tensor:
    """Reduce over `axis`, or over all axes. With `keepdims`, each reduced axis stays, with size 1."""
    result = build(definition, x, _all_axes(x) if axis is None else axis, name=name, keep_dims=keepdims)
    if axis is None and not keepdims:
        result.set_shape(())
    return result


# What the gradient rules share


def shape_with_ones(x: Array, axes: Array) -> Array:
    sizes = np.array(x.shape, np.int32)
    sizes[axes] = 1
    return sizes


def _kept_shape(x: Spec, axes: Spec) -> Spec:
    return int_vector(dtypes.int32, reduced(x, axes, keep_dims=True).dims)


def count_terms(x: Array, axes: Array) -> Array:
    return np.array(math.prod([x.shape[axis] for axis in distinct_axes(x, axes)]), x.dtype)


_X_AND_AXES = {"input": MIXED, "axes": INDEX}
KEPT_SHAPE = OpDef(
    "KeptShape", shape_with_ones, _kept_shape, not_differentiable, _X_AND_AXES, "kept_shape({0}, {1})", shape_only=(0,)
)
COUNT = OpDef(
    "Count", count_terms, one_number, not_differentiable, _X_AND_AXES, "count({0}, axis={1})", shape_only=(0,)
)


def lined_up(result: Tensor, op: Operation) -> Tensor:
    """Put the reduced axes back, with size 1, so that `result` broadcasts against the op's input."""
    return result if op.attrs["keep_dims"] or result.dims == () else reshape(result, build(KEPT_SHAPE, *op.inputs))


# The reductions


def summed(x: Array, axes: Array, keep_dims: bool = False) -> Array:
    return hooks.add_up(x, distinct_axes(x, axes), keep_dims)


def sum_gradient(op: Operation, grad: Tensor) -> Gradients:
    """Every term counts once, so each gets the whole gradient."""
    return [broadcast_to(lined_up(grad, op), shape(op.inputs[0]))]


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


SUM = reduction("Sum", summed, sum_gradient)
MEAN = reduction("Mean", averaged, mean_gradient)


def reduce_sum(x: TensorLike, axis: TensorLike = None, keepdims: bool = False, name: str | None = None) -> Tensor:
    return build_reduction(SUM, x, axis, keepdims, name)


def reduce_mean(x: TensorLike, axis: TensorLike = None, keepdims: bool = False, name: str | None = None) -> Tensor:
    return build_reduction(MEAN, x, axis, keepdims, name)

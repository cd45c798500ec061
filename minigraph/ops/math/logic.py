"""Comparisons, Boolean logic, and choosing between two tensors."""

from typing import Any

import numpy as np

from minigraph.core.graph import dims, dtypes, hooks
from minigraph.core.graph.build import build
from minigraph.core.graph.dtypes import ANY, BOOL, FLOAT, NUMBER, Kind
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec, not_differentiable
from minigraph.core.graph.operators import TensorLike
from minigraph.core.ops.rules import Binary, Gradients, binary, broadcast_shapes, operator, require, unary
from minigraph.ops.array.creation import zeros_like
from minigraph.ops.helpers.branchless import choose
from minigraph.ops.helpers.rules import broadcast_to_bool
from minigraph.ops.helpers.traits import FRESH


def _comparison(type: str, kernel: Any, formula: str, kind: Kind = NUMBER) -> Binary:
    return binary(type, kernel, not_differentiable, formula, kind, broadcast_to_bool)


equal = _comparison("Equal", np.equal, "{0} = {1}", ANY)
not_equal = _comparison("NotEqual", np.not_equal, "{0} ≠ {1}", ANY)
less = _comparison("Less", np.less, "{0} < {1}")
less_equal = _comparison("LessEqual", np.less_equal, "{0} ≤ {1}")
greater = _comparison("Greater", np.greater, "{0} > {1}")
greater_equal = _comparison("GreaterEqual", np.greater_equal, "{0} ≥ {1}")
logical_and = _comparison("LogicalAnd", np.logical_and, "{0} and {1}", BOOL)
logical_or = _comparison("LogicalOr", np.logical_or, "{0} or {1}", BOOL)
logical_not = unary("LogicalNot", np.logical_not, not_differentiable, "not {0}", BOOL)
is_nan = unary("IsNan", np.isnan, not_differentiable, "is_nan({0})", FLOAT, infer=broadcast_to_bool)
is_inf = unary("IsInf", np.isinf, not_differentiable, "is_inf({0})", FLOAT, infer=broadcast_to_bool)
is_finite = unary("IsFinite", np.isfinite, not_differentiable, "is_finite({0})", FLOAT, infer=broadcast_to_bool)


def logical_xor(x: TensorLike, y: TensorLike, name: str = "LogicalXor") -> Tensor:
    return logical_and(logical_or(x, y), logical_not(logical_and(x, y)), name)


# Python turns `1 < x` into `x > 1`, so a comparison always has its tensor on the left.
hooks.operators.update({"less": less, "less_equal": less_equal, "greater": greater, "greater_equal": greater_equal})
hooks.operators["not"] = logical_not
operator("and", logical_and)
operator("or", logical_or)
operator("xor", logical_xor)


def select(condition: Array, x: Array, y: Array) -> Array:
    require(x.shape == y.shape and condition.shape in (x.shape, x.shape[:1], ()))
    if 0 < condition.ndim < x.ndim:  # a vector picks whole rows
        condition = condition.reshape((-1,) + (1,) * (x.ndim - 1))
    return choose(condition, x, y)


def _select_shape(condition: Spec, x: Spec, y: Spec) -> Spec:
    sizes = dims.merge(x.dims, y.dims)
    if condition.dims is None or condition.dims == ():
        return Spec(x.dtype, sizes)
    if len(condition.dims) == 1 and (sizes is None or len(sizes) > 1):
        return Spec(x.dtype, sizes and dims.merge(sizes, condition.dims + sizes[1:]))
    return Spec(x.dtype, dims.merge(sizes, condition.dims))


def select_gradient(op: Operation, grad: Tensor) -> Gradients:
    condition, zeros = op.inputs[0], zeros_like(grad)
    return [None, build(op.definition, condition, grad, zeros), build(op.definition, condition, zeros, grad)]


def select_broadcasting(condition: Array, x: Array, y: Array) -> Array:
    return choose(condition, x, y)


def _select_v2_shape(condition: Spec, x: Spec, y: Spec) -> Spec:
    return broadcast_shapes(x, y, condition)


def true_positions(condition: Array) -> Array:
    return np.argwhere(condition).astype(np.int64, copy=False)


def _where_shape(condition: Spec) -> Spec:
    return Spec(dtypes.int64, (None, None if condition.dims is None else len(condition.dims)))


_CHOICE = {"condition": BOOL, "t": ANY, "e": ANY}
SELECT = OpDef("Select", select, _select_shape, select_gradient, _CHOICE, "where({0}, {1}, {2})", traits=FRESH)
SELECT_V2 = OpDef(
    "SelectV2",
    select_broadcasting,
    _select_v2_shape,
    select_gradient,
    _CHOICE,
    "where({0}, {1}, {2})",
    elementwise=True,
    traits=FRESH,
)
WHERE = OpDef("Where", true_positions, _where_shape, not_differentiable, {"condition": ANY}, "positions({0})")


def _where(definition: OpDef, condition: TensorLike, x: TensorLike, y: TensorLike, name: str | None) -> Tensor:
    require((x is None) == (y is None), "tf.where needs both x and y, or neither.")
    return build(WHERE, condition, name=name) if x is None else build(definition, condition, x, y, name=name)


def where(condition: TensorLike, x: TensorLike = None, y: TensorLike = None, name: str | None = None) -> Tensor:
    """Elements or rows of x where `condition` holds, and of y elsewhere. Without x and y, where it holds."""
    return _where(SELECT, condition, x, y, name)


def where_v2(condition: TensorLike, x: TensorLike = None, y: TensorLike = None, name: str | None = None) -> Tensor:
    """Like `where`, but the three inputs broadcast."""
    return _where(SELECT_V2, condition, x, y, name)

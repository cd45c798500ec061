"""The length of a tensor, and clipping values and gradients."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from minigraph.core.graph import dims
from minigraph.core.graph.build import build, convert_to_tensor
from minigraph.core.graph.dtypes import FLOAT
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.basic import constant, identity
from minigraph.core.ops.rules import Gradients, one_number
from minigraph.ops.array.creation import ones_like
from minigraph.ops.array.indexed_slices import in_form_of, values_of
from minigraph.ops.array.joining import stack
from minigraph.ops.helpers.summing import add_up
from minigraph.ops.helpers.traits import FRESH
from minigraph.ops.math.arithmetic import maximum, minimum
from minigraph.ops.math.functions import sqrt
from minigraph.ops.math.logic import is_finite, where
from minigraph.ops.math.reductions import reduce_sum


def _values(t: TensorLike, name: str) -> Tensor:
    return convert_to_tensor(values_of(t), name=name)


def clip_by_value(
    t: TensorLike, clip_value_min: TensorLike, clip_value_max: TensorLike, name: str | None = None
) -> Any:
    with name_scope(name, "clip_by_value", [t, clip_value_min, clip_value_max]) as scope:
        values = _values(t, "t")
        clipped = maximum(minimum(values, clip_value_max), clip_value_min, scope)
        dims.merge(values.dims, clipped.dims)  # the bounds must not broadcast it to a bigger shape
        return in_form_of(t, clipped)


def clip_by_norm(t: TensorLike, clip_norm: TensorLike, axes: TensorLike = None, name: str | None = None) -> Any:
    """Scale `t` down, if need be, so that its length is at most `clip_norm`."""
    with name_scope(name, "clip_by_norm", [t, clip_norm]) as scope:
        values = _values(t, "t")
        squares = reduce_sum(values * values, axes, keepdims=True)
        positive = squares > 0  # the root has no slope at 0, so keep 0 away from it
        norm = where(positive, sqrt(where(positive, squares, ones_like(squares))), squares)
        return in_form_of(t, identity(values * clip_norm / maximum(norm, clip_norm), scope))


def global_norm(t_list: Iterable[TensorLike], name: str | None = None) -> Tensor:
    """The length of all the tensors' elements, taken as one vector. Any None is skipped."""
    tensors = [t for t in t_list if t is not None]
    with name_scope(name, "global_norm", tensors):
        half = reduce_sum(stack([l2_loss(_values(t, f"t_{index}")) for index, t in enumerate(tensors)]))
        return sqrt(half * constant(2.0, half.dtype), "global_norm")


def clip_by_global_norm(
    t_list: Iterable[TensorLike], clip_norm: TensorLike, use_norm: TensorLike = None, name: str | None = None
) -> tuple[list[Any], Tensor]:
    """Scale all the tensors alike so that their global norm is at most `clip_norm`. Returns them and the old norm."""
    tensors = list(t_list)
    norm = global_norm(tensors, name) if use_norm is None else use_norm
    with name_scope(name, "clip_by_global_norm", [*tensors, clip_norm]) as scope:
        norm = convert_to_tensor(norm)
        scale = clip_norm * minimum(1.0 / norm, constant(1.0, norm.dtype) / clip_norm)
        scale = where(is_finite(norm), scale, constant(float("nan"), norm.dtype))
        return [
            None if t is None else in_form_of(t, identity(_values(t, f"t_{index}") * scale, f"{scope}_{index}"))
            for index, t in enumerate(tensors)
        ], norm


def half_sum_of_squares(x: Array) -> Array:
    return add_up(np.square(x), tuple(range(x.ndim))) / 2


def l2_loss_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [op.inputs[0] * grad]


L2_LOSS = OpDef(
    "L2Loss", half_sum_of_squares, one_number, l2_loss_gradient, {"t": FLOAT}, "sum({0}²) / 2", traits=FRESH
)


def l2_loss(t: TensorLike, name: str | None = None) -> Tensor:
    return build(L2_LOSS, t, name=name)

"""Lining up labels, predictions and weights, for losses and metrics."""

from minigraph.core.graph import dims
from minigraph.core.graph.build import convert_to_tensor
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import control_dependencies, name_scope
from minigraph.core.ops.arithmetic import multiply
from minigraph.core.ops.basic import identity
from minigraph.core.ops.broadcasting import broadcast_to
from minigraph.core.ops.rules import require
from minigraph.core.ops.shapes import rank, reshape, shape
from minigraph.ops.array.creation import ones_like
from minigraph.ops.array.shaping import squeeze
from minigraph.ops.effects.assertions import Assert
from minigraph.ops.helpers.node_counts import count_extra, counted_as
from minigraph.ops.math.logic import equal, where

_RULE = "weights must be one number, or have the rank of the values, with each size equal to theirs or 1"


def checked_weights(weights: Tensor, values: Tensor) -> Tensor:
    """Broadcasting alone would quietly spread a weight for each example along the wrong axis."""
    if weights.dims and values.dims is not None:
        fits = [mine in (1, None) or theirs in (mine, None) for mine, theirs in zip(weights.dims, values.dims)]
        require(len(weights.dims) == len(values.dims) and all(fits), f"The {_RULE}: {weights.shape}, {values.shape}.")
    static = values.dims is not None and (
        weights.dims == () or (dims.is_full(weights.dims) and dims.is_full(values.dims))
    )
    with counted_as("checked_weights", static):
        if static or weights.dims == ():
            return weights
        ranks_fit = equal(rank(weights), 0) | equal(rank(weights), rank(values))
        with control_dependencies([Assert(ranks_fit, [_RULE]), broadcast_to(weights, shape(values))]):
            return identity(weights)


def broadcast_weights(weights: Tensor, values: Tensor) -> Tensor:
    """A weight for each value."""
    if dims.is_full(values.dims) and weights.dims == values.dims:
        return weights
    with name_scope("broadcast_weights") as scope:
        return multiply(checked_weights(weights, values), ones_like(values), scope)


def without_extra_axis(x: TensorLike, other: Tensor, fewer_axes: int = 0) -> Tensor:
    """Drop a last axis of size 1 from `x`, if it has one axis too many to have `fewer_axes` fewer than `other`."""
    tensor = convert_to_tensor(x)
    if tensor.dims is not None and other.dims is not None:
        extra = tensor.dims and len(tensor.dims) == len(other.dims) - fewer_axes + 1 and tensor.dims[-1] in (1, None)
        return squeeze(tensor, [-1]) if extra else tensor
    if tensor.dims is not None and tensor.dims[-1:] not in ((1,), (None,)):
        return tensor
    with counted_as("without_extra_axis"):
        kept = rank(tensor) - where(equal(rank(tensor), rank(other) + (1 - fewer_axes)), 1, 0)
        return reshape(tensor, shape(tensor)[:kept])


def lined_up(labels: TensorLike, predictions: TensorLike, fewer_axes: int = 0) -> tuple[Tensor, Tensor]:
    """Labels and predictions, where either may have come as a column."""
    labels, predictions = convert_to_tensor(labels), convert_to_tensor(predictions)
    count_extra("lined_up", labels, predictions)
    return without_extra_axis(labels, predictions, fewer_axes), without_extra_axis(predictions, labels, -fewer_axes)

"""`tf.metrics`: running totals over many batches, kept in local variables.

Each gives (value, update_op). Run tf.local_variables_initializer() to start, the update for each batch, then the value.
"""

from typing import Any

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.ops.arithmetic import multiply
from minigraph.core.ops.rules import require
from minigraph.core.ops.state import assign_add
from minigraph.namespace import publish
from minigraph.ops.array.basic import cast
from minigraph.ops.array.creation import zeros
from minigraph.ops.array.shaping import expand_dims, size
from minigraph.ops.math import arithmetic
from minigraph.ops.math.arithmetic import maximum, squared_difference
from minigraph.ops.math.logic import equal
from minigraph.ops.math.reductions import reduce_sum
from minigraph.ops.nn.composed import div_no_nan
from minigraph.ops.nn.weighting import broadcast_weights, lined_up, without_extra_axis
from minigraph.variables.collections import add_to_collections
from minigraph.variables.sharing import variable_scope
from minigraph.variables.variable import Variable

__all__ = ["accuracy", "mean", "mean_absolute_error", "mean_squared_error", "precision", "recall"]


def _tally(name: str) -> Variable:
    keys = [GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES]
    return Variable(lambda: zeros([]), False, keys, name=name)


def _spread(weights: TensorLike, values: Tensor) -> Tensor:
    """A weight for each value. The weights may have one axis too many or too few, at the end."""
    given = without_extra_axis(weights, values)
    if given.dims and values.dims and len(given.dims) == len(values.dims) - 1:
        given = expand_dims(given, [-1])
    return broadcast_weights(cast(given, dtypes.float32), values)


def mean(
    values: TensorLike,
    weights: TensorLike = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The weighted mean of all the values seen."""
    with variable_scope(name, "mean", [values, weights]):
        values = cast(values, dtypes.float32)
        total, count = _tally("total"), _tally("count")
        if weights is None:
            more = cast(size(values), dtypes.float32)
        else:
            weights = _spread(weights, values)
            values, more = multiply(values, weights), reduce_sum(weights)
        new_total, new_count = assign_add(total, reduce_sum(values)), assign_add(count, more)
        value = div_no_nan(total, maximum(count, 0), "value")
        update = div_no_nan(new_total, maximum(new_count, 0), "update_op")
        add_to_collections(metrics_collections or (), value)
        add_to_collections(updates_collections or (), update)
        return value, update


def _paired(labels: TensorLike, predictions: TensorLike) -> tuple[Tensor, Tensor]:
    y, guess = lined_up(labels, predictions)
    require(dims.compatible(y.dims, guess.dims), f"The labels {y.shape} and predictions {guess.shape} differ in shape.")
    return y, guess


def accuracy(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """How often a prediction equals its label."""
    y, guess = _paired(labels, predictions)
    right = cast(equal(cast(guess, y.dtype), y), dtypes.float32)
    return mean(right, weights, metrics_collections, updates_collections, name or "accuracy")


def mean_absolute_error(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The mean of |prediction − label|."""
    y, guess = _paired(labels, predictions)
    return mean(
        arithmetic.abs(guess - y), weights, metrics_collections, updates_collections, name or "mean_absolute_error"
    )


def mean_squared_error(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The mean of (prediction − label)²."""
    y, guess = _paired(labels, predictions)
    return mean(
        squared_difference(y, guess), weights, metrics_collections, updates_collections, name or "mean_squared_error"
    )


def _among(chosen: Tensor, values: Tensor, weights: TensorLike) -> tuple[Tensor, Tensor]:
    """Values of 0 or 1, with weights that count only the chosen ones."""
    values, chosen = (cast(cast(flags, dtypes.bool), dtypes.float32) for flags in (values, chosen))
    return values, chosen if weights is None else chosen * _spread(weights, chosen)


def precision(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The share of the positive predictions that are right."""
    y, guess = _paired(labels, predictions)
    return mean(*_among(guess, y, weights), metrics_collections, updates_collections, name or "precision")


def recall(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The share of the positive labels that are predicted."""
    y, guess = _paired(labels, predictions)
    return mean(*_among(y, guess, weights), metrics_collections, updates_collections, name or "recall")


publish(__name__)

"""`tf.metrics`: running totals over many batches, kept in local variables.

Each gives (value, update_op). Run tf.local_variables_initializer() to start, the update for each batch, then the value.
"""

from typing import Any

import minigraph as tf
from minigraph.graph import dims
from minigraph.graph.operand import TensorLike
from minigraph.graph.tensor import Tensor
from minigraph.namespace import publish
from minigraph.ops.rules import require
from minigraph.ops.weighting import broadcast_weights, lined_up, without_extra_axis

__all__ = ["accuracy", "mean", "mean_absolute_error", "mean_squared_error", "precision", "recall"]


def _tally(name: str) -> tf.Variable:
    keys = [tf.GraphKeys.LOCAL_VARIABLES, tf.GraphKeys.METRIC_VARIABLES]
    return tf.Variable(lambda: tf.zeros([]), False, keys, name=name)


def _spread(weights: TensorLike, values: Tensor) -> Tensor:
    """A weight for each value. The weights may have one axis too many or too few, at the end."""
    given = without_extra_axis(weights, values)
    if given.dims and values.dims and len(given.dims) == len(values.dims) - 1:
        given = tf.expand_dims(given, [-1])
    return broadcast_weights(tf.cast(given, tf.float32), values)


def mean(
    values: TensorLike,
    weights: TensorLike = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The weighted mean of all the values seen."""
    with tf.variable_scope(name, "mean", [values, weights]):
        values = tf.cast(values, tf.float32)
        total, count = _tally("total"), _tally("count")
        if weights is None:
            more = tf.cast(tf.size(values), tf.float32)
        else:
            weights = _spread(weights, values)
            values, more = tf.multiply(values, weights), tf.reduce_sum(weights)
        new_total, new_count = tf.assign_add(total, tf.reduce_sum(values)), tf.assign_add(count, more)
        value = tf.div_no_nan(total, tf.maximum(count, 0), "value")
        update = tf.div_no_nan(new_total, tf.maximum(new_count, 0), "update_op")
        tf.add_to_collections(metrics_collections or (), value)
        tf.add_to_collections(updates_collections or (), update)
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
    right = tf.cast(tf.equal(tf.cast(guess, y.dtype), y), tf.float32)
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
    return mean(tf.abs(guess - y), weights, metrics_collections, updates_collections, name or "mean_absolute_error")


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
        tf.squared_difference(y, guess), weights, metrics_collections, updates_collections, name or "mean_squared_error"
    )


def _among(chosen: Tensor, values: Tensor, weights: TensorLike) -> tuple[Tensor, Tensor]:
    """Values of 0 or 1, with weights that count only the chosen ones."""
    values, chosen = (tf.cast(tf.cast(flags, tf.bool), tf.float32) for flags in (values, chosen))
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

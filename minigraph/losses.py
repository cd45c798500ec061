"""`tf.losses`: each weights the loss of every element, reduces them to one number, and adds that to a collection."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from minigraph import nn
from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.build import convert_to_tensor
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.arithmetic import add, multiply, subtract
from minigraph.core.ops.basic import constant
from minigraph.core.ops.rules import require
from minigraph.core.ops.shapes import shape
from minigraph.namespace import publish
from minigraph.ops.array.basic import cast, stop_gradient
from minigraph.ops.array.creation import ones_like, zeros_like
from minigraph.ops.array.shaping import size
from minigraph.ops.helpers.node_counts import count_extra
from minigraph.ops.helpers.rules import either_spelling
from minigraph.ops.math import arithmetic
from minigraph.ops.math.arithmetic import add_n, log, minimum, squared_difference
from minigraph.ops.math.logic import equal, where
from minigraph.ops.math.reductions import reduce_sum
from minigraph.ops.nn.composed import div_no_nan
from minigraph.ops.nn.weighting import broadcast_weights, checked_weights, lined_up, without_extra_axis
from minigraph.variables.collections import add_to_collection, get_collection

__all__ = [
    "Reduction", "absolute_difference", "add_loss", "compute_weighted_loss", "cosine_distance", "get_losses",
    "get_regularization_loss", "get_regularization_losses", "get_total_loss", "hinge_loss", "huber_loss", "log_loss",
    "mean_squared_error", "sigmoid_cross_entropy", "softmax_cross_entropy", "sparse_softmax_cross_entropy",
]  # fmt: skip


class Reduction:
    """What to divide the sum of the weighted losses by."""

    NONE = "none"  # no sum at all
    SUM = "weighted_sum"  # nothing
    MEAN = "weighted_mean"  # the sum of the weights
    SUM_OVER_BATCH_SIZE = "weighted_sum_over_batch_size"  # the number of losses
    SUM_BY_NONZERO_WEIGHTS = SUM_OVER_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights"

    @classmethod
    def all(cls) -> tuple[str, ...]:
        return tuple(value for key, value in vars(cls).items() if key.isupper())

    @classmethod
    def validate(cls, key: str) -> None:
        require(key in cls.all(), f"{key!r} is not a reduction. Use one from tf.losses.Reduction.")


_DEFAULT = Reduction.SUM_BY_NONZERO_WEIGHTS


def compute_weighted_loss(
    losses: TensorLike,
    weights: TensorLike = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """Weight and reduce losses of your own."""
    Reduction.validate(reduction)
    with name_scope(scope, "weighted_loss", [losses, weights]):
        given = convert_to_tensor(losses)
        count_extra("weighted_loss", weights)
        losses = cast(given, dtypes.float32)
        weights = checked_weights(cast(weights, dtypes.float32), losses)
        loss = multiply(losses, weights)
        if reduction != Reduction.NONE:
            loss = reduce_sum(loss)
        if reduction not in (Reduction.NONE, Reduction.SUM):
            divisor = _divisor(losses, weights, reduction)
            loss = div_no_nan(reduce_sum(loss), divisor, "value")
        loss = cast(loss, given.dtype)
        add_loss(loss, loss_collection)
        return loss


def _divisor(losses: Tensor, weights: Tensor, reduction: str) -> Tensor:
    if reduction == Reduction.MEAN:
        return reduce_sum(ones_like(losses) * weights)
    if reduction == Reduction.SUM_OVER_BATCH_SIZE:
        with name_scope("num_elements") as scope:
            return cast(size(losses, scope), losses.dtype)
    with name_scope("num_present") as scope:
        present = where(equal(weights, 0.0), zeros_like(weights), ones_like(weights))
        return reduce_sum(broadcast_weights(present, losses), name=scope)


@contextmanager
def _compared(
    labels: TensorLike, guesses: TensorLike, scope: str | None, default_name: str, dtype: Any = dtypes.float32
) -> Iterator[tuple[Tensor, Tensor, str]]:
    """Open the loss's scope, and give the labels and predictions in one dtype: `dtype`, or else the predictions'."""
    require(labels is not None and guesses is not None, "A loss needs both labels and predictions.")
    with name_scope(scope, default_name, [guesses, labels]) as name:
        guesses = cast(guesses, dtype) if dtype else convert_to_tensor(guesses)
        labels = cast(labels, guesses.dtype)
        require(
            dims.compatible(labels.dims, guesses.dims),
            f"The labels {labels.shape} and the predictions {guesses.shape} must have the same shape.",
        )
        yield labels, guesses, name


def mean_squared_error(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """(prediction − label)²."""
    with _compared(labels, predictions, scope, "mean_squared_error") as (y, guess, name):
        return compute_weighted_loss(squared_difference(guess, y), weights, name, loss_collection, reduction)


def absolute_difference(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """|prediction − label|."""
    with _compared(labels, predictions, scope, "absolute_difference") as (y, guess, name):
        return compute_weighted_loss(arithmetic.abs(subtract(guess, y)), weights, name, loss_collection, reduction)


def huber_loss(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = 1.0,
    delta: TensorLike = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """Half the squared error up to an error of `delta`, and a straight line from there on."""
    with _compared(labels, predictions, scope, "huber_loss") as (y, guess, name):
        error = arithmetic.abs(subtract(guess, y))
        near = minimum(error, delta)
        far = subtract(error, near)
        losses = add(multiply(constant(0.5), multiply(near, near)), multiply(delta, far))
        return compute_weighted_loss(losses, weights, name, loss_collection, reduction)


def hinge_loss(
    labels: TensorLike,
    logits: TensorLike,
    weights: TensorLike = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """max(0, 1 − sign · logit), where the sign is −1 for a label of 0 and 1 for a label of 1."""
    with _compared(labels, logits, scope, "hinge_loss") as (y, score, name):
        ones = ones_like(y)
        losses = nn.relu(subtract(ones, multiply(subtract(2 * y, ones), score)))
        return compute_weighted_loss(losses, weights, name, loss_collection, reduction)


def log_loss(
    labels: TensorLike,
    predictions: TensorLike,
    weights: TensorLike = 1.0,
    epsilon: float = 1e-7,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """The cross-entropy of predicted probabilities."""
    with _compared(labels, predictions, scope, "log_loss") as (y, p, name):
        losses = -multiply(y, log(p + epsilon)) - multiply(1 - y, log(1 - p + epsilon))
        return compute_weighted_loss(losses, weights, name, loss_collection, reduction)


def cosine_distance(
    labels: TensorLike,
    predictions: TensorLike,
    axis: int | None = None,
    weights: TensorLike = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = _DEFAULT,
    dim: int | None = None,
) -> Tensor:
    """1 − label · prediction, for vectors of length 1 along `axis`."""
    axis = either_spelling("axis", axis, "dim", dim)
    require(axis is not None, "cosine_distance needs an axis.")
    with _compared(labels, predictions, scope, "cosine_distance_loss") as (y, guess, name):
        return compute_weighted_loss(
            1 - reduce_sum(multiply(guess, y), [axis], True), weights, name, loss_collection, reduction
        )


def sigmoid_cross_entropy(
    multi_class_labels: TensorLike,
    logits: TensorLike,
    weights: TensorLike = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """The cross-entropy of independent yes-or-no labels. Smoothing moves the labels toward ½."""
    with _compared(multi_class_labels, logits, scope, "sigmoid_cross_entropy_loss", None) as (y, scores, name):
        if label_smoothing > 0:
            y = y * (1 - label_smoothing) + 0.5 * label_smoothing
        losses = nn.sigmoid_cross_entropy_with_logits(labels=y, logits=scores, name="xentropy")
        return compute_weighted_loss(losses, weights, name, loss_collection, reduction)


def softmax_cross_entropy(
    onehot_labels: TensorLike,
    logits: TensorLike,
    weights: TensorLike = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """The cross-entropy of one-hot labels. Smoothing moves the labels toward 1 / the number of classes."""
    with _compared(onehot_labels, logits, scope, "softmax_cross_entropy_loss", None) as (y, scores, name):
        if label_smoothing > 0:
            share = label_smoothing / cast(shape(y)[-1], y.dtype)
            y = y * (1.0 - label_smoothing) + share
        y = stop_gradient(y, "labels_stop_gradient")
        losses = nn.softmax_cross_entropy_with_logits_v2(y, scores, name="xentropy")
        return compute_weighted_loss(losses, weights, name, loss_collection, reduction)


def sparse_softmax_cross_entropy(
    labels: TensorLike,
    logits: TensorLike,
    weights: TensorLike = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """The cross-entropy of labels that are class numbers."""
    with name_scope(scope, "sparse_softmax_cross_entropy_loss", [logits, labels]) as name:
        labels, logits = lined_up(labels, logits, fewer_axes=1)
        weights = without_extra_axis(weights, labels)
        count_extra("sparse_softmax_loss", labels)
        losses = nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits, name="xentropy")
        return compute_weighted_loss(losses, weights, name, loss_collection, reduction)


def add_loss(loss: Tensor, loss_collection: str | None = GraphKeys.LOSSES) -> None:
    """Count a loss of your own in get_total_loss."""
    if loss_collection:
        add_to_collection(loss_collection, loss)


def get_losses(scope: str | None = None, loss_collection: str = GraphKeys.LOSSES) -> list[Tensor]:
    """The losses built so far."""
    return get_collection(loss_collection, scope)


def get_regularization_losses(scope: str | None = None) -> list[Tensor]:
    """The penalties that regularizers have built so far."""
    return get_collection(GraphKeys.REGULARIZATION_LOSSES, scope)


def get_regularization_loss(scope: str | None = None, name: str = "total_regularization_loss") -> Tensor:
    """The sum of the regularizers' penalties."""
    penalties = get_regularization_losses(scope)
    return add_n(penalties, name) if penalties else constant(0.0)


def get_total_loss(
    add_regularization_losses: bool = True, name: str = "total_loss", scope: str | None = None
) -> Tensor:
    """The sum of the losses and the regularizers' penalties."""
    return add_n(get_losses(scope) + (get_regularization_losses(scope) if add_regularization_losses else []), name)


publish(__name__)

"""`tf.contrib.seq2seq`: the loss of a batch of sequences."""

from collections.abc import Callable
from typing import Any

from minigraph.core.graph import dims
from minigraph.core.graph.build import convert_to_tensor
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.rules import require
from minigraph.core.ops.shapes import reshape, shape
from minigraph.namespace import publish
from minigraph.ops.array.basic import cast
from minigraph.ops.helpers.composing import sizes_of
from minigraph.ops.math.logic import not_equal
from minigraph.ops.math.reductions import reduce_sum
from minigraph.ops.nn.composed import div_no_nan
from minigraph.ops.nn.softmax import sparse_softmax_cross_entropy_with_logits

__all__ = ["sequence_loss"]


def sequence_loss(
    logits: TensorLike,
    targets: TensorLike,
    weights: TensorLike,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    sum_over_timesteps: bool = False,
    sum_over_batch: bool = False,
    softmax_loss_function: Callable[..., Tensor] | None = None,
    name: str | None = None,
) -> Tensor:
    """The weighted cross-entropy of logits (batch, time, classes) against targets (batch, time).

    An average divides by the sum of the weights, and a "sum" by the number that are not zero.
    """
    averaged, summed = (average_across_batch, average_across_timesteps), (sum_over_batch, sum_over_timesteps)
    require(not (any(averaged) and any(summed)), "To use a sum_over option, set both average_across options to False.")
    with name_scope(name, "sequence_loss", [logits, targets, weights]):
        logits = convert_to_tensor(logits)
        dims.with_rank(logits.dims, 3, "logits (batch, time, classes)")
        flat: dict[str, Any] = {"logits": reshape(logits, [-1, sizes_of(logits)[2]]), "labels": reshape(targets, [-1])}
        losses = (softmax_loss_function or sparse_softmax_cross_entropy_with_logits)(**flat)
        weights = convert_to_tensor(weights, preferred_dtype=losses.dtype)
        losses, weights = (
            reshape(losses * reshape(weights, [-1]), shape(logits)[:2]),
            reshape(weights, shape(logits)[:2]),
        )
        axes = [axis for axis in (0, 1) if averaged[axis] or summed[axis]]
        counts = cast(not_equal(weights, 0), losses.dtype) if any(summed) else weights
        return div_no_nan(reduce_sum(losses, axes), reduce_sum(counts, axes)) if axes else losses


publish(__name__)

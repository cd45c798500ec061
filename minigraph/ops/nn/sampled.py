"""Losses for very many classes, such as words. They score the true classes and a few sampled ones, not all."""

from typing import Any

import numpy as np

from minigraph.core.graph import dtypes
from minigraph.core.graph.build import convert_to_tensor
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.shapes import reshape
from minigraph.ops.array import creation
from minigraph.ops.array.basic import cast, stop_gradient
from minigraph.ops.array.joining import concat
from minigraph.ops.array.shaping import expand_dims, size
from minigraph.ops.helpers.node_counts import counted_as
from minigraph.ops.indexing.lookup import embedding_lookup
from minigraph.ops.math.arithmetic import log
from minigraph.ops.math.logic import equal
from minigraph.ops.math.matmul import matmul
from minigraph.ops.math.reductions import reduce_any, reduce_sum
from minigraph.ops.nn.softmax import sigmoid_cross_entropy_with_logits, softmax_cross_entropy_with_logits_v2
from minigraph.ops.random.candidates import log_uniform_candidate_sampler


def _logits_and_targets(
    weights: TensorLike,
    biases: TensorLike,
    labels: TensorLike,
    inputs: TensorLike,
    num_sampled: int,
    num_classes: int,
    num_true: int,
    sampled_values: Any,
    remove_hits: bool,
    seed: int | None,
) -> tuple[Tensor, Tensor]:
    """Each is [batch, num_true + num_sampled], with the true classes first."""
    x = convert_to_tensor(inputs, name="inputs")
    if not x.dtype.is_floating:
        raise TypeError(f"inputs must be floating point, but '{x.name}' is {x.dtype.name}. labels comes before inputs.")
    labels = cast(labels, dtypes.int64)
    true = reshape(labels, [-1, num_true])
    drawn = sampled_values or log_uniform_candidate_sampler(labels, num_true, num_sampled, True, num_classes, seed)
    samples, true_count, sample_count = map(stop_gradient, drawn)
    with counted_as("sampled_logits", x, num_sampled, remove_hits):
        samples = cast(samples, dtypes.int64)
        # Looking rows up makes the gradients of the weights and biases sparse.
        sample_logits = matmul(x, embedding_lookup(weights, samples), transpose_b=True)
        sample_logits += embedding_lookup(biases, samples)
        true_logits = reduce_sum(expand_dims(x, 1) * embedding_lookup(weights, true), 2)
        true_logits += embedding_lookup(biases, true)
        if remove_hits:  # a sample that is a true class of its row gets the lowest logit there is
            hits = reduce_any(equal(expand_dims(true, 2), samples), 1)
            hits = hits & _is_last_of_its_class(samples) if sampled_values else hits
            sample_logits += cast(hits, x.dtype) * np.finfo(np.float32).min
        # A class that is often drawn would look likelier than it is, so subtract the log of how often.
        logits = concat([true_logits - log(true_count), sample_logits - log(sample_count)], 1)
        return logits, concat([creation.ones_like(true_logits) / num_true, creation.zeros_like(sample_logits)], 1)


def _is_last_of_its_class(samples: Tensor) -> Tensor:
    """Of a class that was sampled twice, TensorFlow removes only the last."""
    places = creation.range(size(samples))
    return ~reduce_any(equal(expand_dims(samples, 1), samples) & (expand_dims(places, 1) < places), 1)


def nce_loss(
    weights: TensorLike,
    biases: TensorLike,
    labels: TensorLike,
    inputs: TensorLike,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = False,
    partition_strategy: str = "mod",
    name: str = "nce_loss",
) -> Tensor:
    """Noise-contrastive estimation: for each row, the loss of telling its true classes from sampled ones."""
    with name_scope(name, "nce_loss", [labels, inputs]):
        options = num_sampled, num_classes, num_true, sampled_values, remove_accidental_hits
        logits, targets = _logits_and_targets(weights, biases, labels, inputs, *options, seed=None)
        with counted_as("nce_loss", logits, num_true + num_sampled):
            return reduce_sum(sigmoid_cross_entropy_with_logits(labels=targets, logits=logits), 1)


def sampled_softmax_loss(
    weights: TensorLike,
    biases: TensorLike,
    labels: TensorLike,
    inputs: TensorLike,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = True,
    partition_strategy: str = "mod",
    name: str = "sampled_softmax_loss",
    seed: int | None = None,
) -> Tensor:
    """For each row, the softmax cross-entropy over its true classes and the sampled ones."""
    with name_scope(name, "sampled_softmax_loss", [labels, inputs]):
        options = num_sampled, num_classes, num_true, sampled_values, remove_accidental_hits
        logits, targets = _logits_and_targets(weights, biases, labels, inputs, *options, seed=seed)
        return softmax_cross_entropy_with_logits_v2(stop_gradient(targets), logits)

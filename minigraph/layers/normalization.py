"""Batch normalization: training uses the batch's mean and variance, and inference their moving averages."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from minigraph import nn
from minigraph.control_flow.cond import cond
from minigraph.core.graph import dims
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.ops.basic import identity
from minigraph.core.ops.rules import require
from minigraph.core.ops.shapes import reshape
from minigraph.layers.parts import ONES, ZEROS, Regularizer, Weight, layer_scope, settled, size_of_axis
from minigraph.ops.array.basic import cast
from minigraph.ops.array.shaping import size
from minigraph.ops.helpers.composing import known_rank, refuse
from minigraph.ops.helpers.node_counts import count_extra, counted_as
from minigraph.ops.math.arithmetic import maximum
from minigraph.variables.averages import move_towards
from minigraph.variables.collections import add_to_collection
from minigraph.variables.variable import Variable


def normalized(
    x: Tensor,
    axes: list[int],
    gamma: Variable | None,
    beta: Variable | None,
    averages: Sequence[Variable],
    training: TensorLike,
    momentum: TensorLike,
    epsilon: float,
    fused: bool,
) -> tuple[Tensor, list[Tensor]]:
    """The result, and the updates of the moving mean and variance.

    TensorFlow's fused op differs in two ways: its moving variance divides by n − 1, and its epsilon has a floor.
    """
    sizes = [n if axis in axes else 1 for axis, n in enumerate(x.dims or ())]
    stored = [average.as_tensor() for average in averages]

    def measured() -> list[Tensor]:
        mean, variance = nn.moments(
            x, [axis for axis in range(len(sizes)) if axis not in axes], keep_dims=len(axes) > 1
        )
        if not fused:
            return [mean, variance, variance]
        count = cast(size(x) // size(mean), x.dtype)
        return [mean, variance, variance * (count / maximum(count - 1, 1))]

    def lined_up(value: Any) -> Any:
        return value if value is None or len(axes) > 1 or axes == [len(sizes) - 1] else reshape(value, sizes)

    known, remembered = settled(training), [*stored, stored[1]]
    with counted_as("batch_norm_statistics", known, axes):
        if known is None:
            mean, variance, to_remember = cond(training, measured, lambda: remembered)
        else:
            mean, variance, to_remember = measured() if known else remembered
        pairs = [] if known is False else zip(averages, (mean, to_remember))
        updates = [move_towards(average, value, momentum) for average, value in pairs]
    epsilon = max(epsilon, 1.001e-5) if fused else epsilon
    mean, variance, offset, scale = map(lined_up, (mean, variance, beta, gamma))
    return nn.batch_normalization(x, mean, variance, offset, scale, epsilon), updates


def normalization_layer(
    x: Tensor,
    axis: Any,
    weights: Sequence[Weight | None],
    training: TensorLike,
    momentum: TensorLike,
    epsilon: float,
    fused: bool | None,
    trainable: bool,
) -> Tensor:
    """Make gamma, beta and the two moving averages, apply them, and collect the updates."""
    rank = known_rank(x, "Batch normalization")
    axes = [dims.positive_axis(place, rank) for place in ([axis] if isinstance(axis, int) else axis)]
    require(len(set(axes)) == len(axes), f"axis {axis} lists an axis twice.")
    sizes = [size_of_axis(x, place) if place in axes else 1 for place in (axes if len(axes) == 1 else range(rank))]
    fused = fused is not False and rank == 4 and axes in ([1], [3])
    variables: list[Any] = []
    for weight in weights:
        variables.append(weight and weight.variable(x, sizes))
        count_extra("batch_norm_weight", weight, fused)
    gamma, beta, *averages = variables
    with counted_as("fused_batch_norm", settled(training)) if fused else nullcontext():
        y, updates = normalized(x, axes, gamma, beta, averages, training, momentum, epsilon, fused)
        y = identity(y, "cond/Merge" if settled(training) is None else "FusedBatchNormV3") if fused else y
    for update in updates if trainable else ():
        add_to_collection(GraphKeys.UPDATE_OPS, update)
    return y


def batch_normalization(
    inputs: TensorLike,
    axis: Any = -1,
    momentum: TensorLike = 0.99,
    epsilon: float = 0.001,
    center: bool = True,
    scale: bool = True,
    beta_initializer: Any = ZEROS,
    gamma_initializer: Any = ONES,
    moving_mean_initializer: Any = ZEROS,
    moving_variance_initializer: Any = ONES,
    beta_regularizer: Regularizer = None,
    gamma_regularizer: Regularizer = None,
    beta_constraint: Any = None,
    gamma_constraint: Any = None,
    training: TensorLike = False,
    trainable: bool = True,
    name: str | None = None,
    reuse: Any = None,
    renorm: bool = False,
    renorm_clipping: Any = None,
    renorm_momentum: float = 0.99,
    fused: bool | None = None,
    virtual_batch_size: int | None = None,
    adjustment: Any = None,
) -> Tensor:
    """Normalize each channel, then scale and shift it. Run the ops in GraphKeys.UPDATE_OPS with each training step."""
    refuse("batch_normalization", renorm=renorm, virtual_batch_size=virtual_batch_size, adjustment=adjustment)
    with layer_scope(inputs, name, "batch_normalization", reuse) as x:
        weights = [
            Weight("gamma", gamma_initializer, gamma_regularizer, gamma_constraint, trainable) if scale else None,
            Weight("beta", beta_initializer, beta_regularizer, beta_constraint, trainable) if center else None,
            Weight("moving_mean", moving_mean_initializer, trainable=False),
            Weight("moving_variance", moving_variance_initializer, trainable=False),
        ]
        return normalization_layer(x, axis, weights, training, momentum, epsilon, fused, trainable)

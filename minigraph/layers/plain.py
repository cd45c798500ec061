"""Layers without variables."""

from typing import Any

from minigraph import nn
from minigraph.control_flow.cond import cond
from minigraph.core.graph import dims
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.ops.basic import identity
from minigraph.core.ops.rules import require
from minigraph.core.ops.shapes import reshape, shape
from minigraph.layers.parts import check_layout, layer_scope, pair, settled
from minigraph.ops.array.shaping import expand_dims, squeeze, transpose
from minigraph.ops.helpers.composing import known_rank
from minigraph.ops.helpers.node_counts import counted_as
from minigraph.ops.nn.windows import along_width


def pooled(pool: Any, x: Tensor, window: Any, strides: Any, padding: str, data_format: str | None) -> Tensor:
    check_layout(data_format)
    steps = pair(window if strides is None else strides, "strides")
    result: Tensor = pool(x, [1, *pair(window, "pool_size"), 1], [1, *steps, 1], padding.upper())
    return result


def max_pooling1d(
    inputs: TensorLike,
    pool_size: Any,
    strides: Any,
    padding: str = "valid",
    data_format: str = "channels_last",
    name: str | None = None,
) -> Tensor:
    """The maximum of each window of a sequence."""
    window, steps = along_width(pool_size, "pool_size"), None if strides is None else along_width(strides, "strides")
    with layer_scope(inputs, None, name or "max_pooling1d") as x:
        return squeeze(pooled(nn.max_pool, expand_dims(x, 1), window, steps, padding, data_format), [1])


def max_pooling2d(
    inputs: TensorLike,
    pool_size: Any,
    strides: Any,
    padding: str = "valid",
    data_format: str = "channels_last",
    name: str | None = None,
) -> Tensor:
    """The maximum of each window of an image."""
    with layer_scope(inputs, None, name or "max_pooling2d") as x:
        return pooled(nn.max_pool, x, pool_size, strides, padding, data_format)


def average_pooling2d(
    inputs: TensorLike,
    pool_size: Any,
    strides: Any,
    padding: str = "valid",
    data_format: str = "channels_last",
    name: str | None = None,
) -> Tensor:
    """The mean of each window of an image."""
    with layer_scope(inputs, None, name or "average_pooling2d") as x:
        return pooled(nn.avg_pool, x, pool_size, strides, padding, data_format)


def flatten(inputs: TensorLike, name: str | None = None, data_format: str = "channels_last") -> Tensor:
    """Each example of the batch as one row."""
    require(data_format in ("channels_last", "channels_first"), f"{data_format!r} is not a data_format.")
    with layer_scope(inputs, None, name or "flatten") as x:
        rank = known_rank(x, "Flattening")
        require(rank, "A scalar cannot be flattened.")
        if data_format == "channels_first" and rank > 1:
            x = transpose(x, [0, *range(2, rank), 1])
        batch, *rest = x.dims or ()
        width = dims.count(tuple(rest))
        with counted_as("flatten", batch):
            return reshape(x, [-1, width] if width else [batch or shape(x)[0], -1])


def dropped(x: Tensor, rate: TensorLike, noise_shape: TensorLike, seed: int | None, training: TensorLike) -> Tensor:
    def drop() -> Tensor:
        return nn.dropout(x, noise_shape=noise_shape, seed=seed, rate=rate)

    if (known := settled(training)) is not None:
        return drop() if known else identity(x)
    result = cond(training, drop, lambda: identity(x))
    with counted_as("dropout_layer_result"):
        return identity(result, "cond/Merge")


def dropout(
    inputs: TensorLike,
    rate: TensorLike = 0.5,
    noise_shape: TensorLike = None,
    seed: int | None = None,
    training: TensorLike = False,
    name: str | None = None,
) -> Tensor:
    """In training, zero each element with probability `rate`. Otherwise do nothing."""
    with layer_scope(inputs, None, name or "dropout") as x:
        return dropped(x, rate, noise_shape, seed, training)

"""`tf.random`: random ops."""

# fmt: off
from minigraph.namespace import publish
from minigraph.ops.random.drawing import (
    categorical, multinomial, random_normal as normal, random_shuffle as shuffle, random_uniform as uniform,
    set_random_seed, truncated_normal,
)

__all__ = ["categorical", "multinomial", "normal", "set_random_seed", "shuffle", "truncated_normal", "uniform"]

publish(__name__)

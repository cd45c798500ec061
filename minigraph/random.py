"""`tf.random`: random ops."""

# fmt: off
from minigraph.namespace import publish
from minigraph.ops.random.candidates import log_uniform_candidate_sampler, uniform_candidate_sampler
from minigraph.ops.random.drawing import (
    categorical, multinomial, random_normal as normal, random_shuffle as shuffle, random_uniform as uniform,
    set_random_seed, truncated_normal,
)

__all__ = [
    "categorical", "log_uniform_candidate_sampler", "multinomial", "normal", "set_random_seed", "shuffle",
    "truncated_normal", "uniform", "uniform_candidate_sampler",
]

publish(__name__)

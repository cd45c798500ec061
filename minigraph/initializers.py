"""`tf.initializers`: variables' first values."""

# fmt: off
from minigraph.core.variable import global_variables_initializer as global_variables, variables_initializer as variables
from minigraph.namespace import publish
from minigraph.variables.collections import local_variables_initializer as local_variables
from minigraph.variables.initializers import (
    constant_initializer as constant, glorot_normal_initializer as glorot_normal,
    glorot_uniform_initializer as glorot_uniform, he_normal, he_uniform, lecun_normal, lecun_uniform,
    ones_initializer as ones, random_normal_initializer as random_normal, random_uniform_initializer as random_uniform,
    truncated_normal_initializer as truncated_normal, variance_scaling_initializer as variance_scaling,
    orthogonal_initializer as orthogonal, zeros_initializer as zeros,
)

__all__ = [
    "constant", "global_variables", "glorot_normal", "glorot_uniform", "he_normal", "he_uniform", "lecun_normal",
    "lecun_uniform", "local_variables", "ones", "orthogonal", "random_normal", "random_uniform", "truncated_normal",
    "variables", "variance_scaling", "zeros",
]

publish(__name__)

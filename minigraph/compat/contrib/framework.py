"""`tf.contrib.framework`."""

# fmt: off
from minigraph.compat.contrib.arguments import add_arg_scope, arg_scope
from minigraph.core.graph import nest
from minigraph.namespace import publish
from minigraph.ops.array.basic import is_tensor
from minigraph.variables.collections import model_variables as get_model_variables
from minigraph.variables.global_step import create_global_step, get_global_step, get_or_create_global_step

__all__ = [
    "add_arg_scope", "arg_scope", "create_global_step", "get_global_step", "get_model_variables",
    "get_or_create_global_step", "is_tensor", "nest",
]

publish(__name__)

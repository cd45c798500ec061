"""A whole engine in one folder, which works with the rest of minigraph deleted.

graph/       building: a graph is a list of ops, joined by tensors
ops/         about twenty types of op
autodiff.py  differentiating: a gradient is more graph
run/         planning which ops a run needs, and running them in a session
variable.py  values that last from one run to the next
"""

from .autodiff import gradients
from .graph.build import build, convert_to_tensor
from .graph.dtypes import float32, float64, int32
from .graph.graph import Graph, Operation, Tensor
from .graph.opdef import OpDef, Spec, not_differentiable
from .graph.scopes import control_dependencies, get_default_graph, name_scope, reset_default_graph
from .ops.arithmetic import add, multiply, negative, realdiv, square, subtract
from .ops.basic import constant, group, identity, placeholder
from .ops.broadcasting import fill
from .ops.matmul import matmul
from .ops.reductions import reduce_mean, reduce_sum
from .ops.shapes import reshape, shape
from .ops.state import assign, assign_add, assign_sub
from .run.session import Session
from .variable import Variable, global_variables_initializer

__all__ = [
    "Graph", "OpDef", "Operation", "Session", "Spec", "Tensor", "Variable", "add", "assign", "assign_add", "assign_sub",
    "build", "constant", "control_dependencies", "convert_to_tensor", "fill", "float32", "float64", "get_default_graph",
    "global_variables_initializer", "gradients", "group", "identity", "int32", "matmul", "multiply", "name_scope",
    "negative", "not_differentiable", "placeholder", "realdiv", "reduce_mean", "reduce_sum", "reset_default_graph",
    "reshape", "shape", "square", "subtract",
]  # fmt: skip

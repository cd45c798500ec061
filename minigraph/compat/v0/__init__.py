"""Other spellings of names, from TensorFlow 0.x to 1.15."""

# fmt: off
from minigraph.compat.v0.ops import batch_matmul, op_scope, pack, select, unpack
from minigraph.core.graph.dtypes import float16 as half, float64 as double
from minigraph.core.ops.arithmetic import multiply as mul, negative as neg, subtract as sub
from minigraph.core.variable import (
    global_variables_initializer as initialize_all_variables, variables_initializer as initialize_variables,
)
from minigraph.ops.array.creation import linspace as lin_space
from minigraph.ops.indexing.tiling import reverse as reverse_v2
from minigraph.ops.linalg.diagonals import matrix_diag as batch_matrix_diag
from minigraph.ops.linalg.factoring import (
    cholesky as batch_cholesky, matrix_determinant as batch_matrix_determinant, matrix_inverse as batch_matrix_inverse,
    matrix_solve as batch_matrix_solve,
)
from minigraph.ops.math.arithmetic import mod as floormod
from minigraph.ops.math.functions import reciprocal as inv
from minigraph.variables.collections import (
    global_variables as all_variables, local_variables_initializer as initialize_local_variables,
)

__all__ = [
    "all_variables", "batch_cholesky", "batch_matmul", "batch_matrix_determinant", "batch_matrix_diag",
    "batch_matrix_inverse", "batch_matrix_solve", "double", "floormod", "half", "initialize_all_variables",
    "initialize_local_variables", "initialize_variables", "inv", "lin_space", "mul", "neg", "op_scope", "pack",
    "reverse_v2", "select", "sub", "unpack",
]

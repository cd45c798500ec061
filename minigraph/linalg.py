"""`tf.linalg`: matrices."""

# fmt: off
from minigraph.namespace import publish
from minigraph.ops.linalg.contraction import einsum, tensordot
from minigraph.ops.linalg.diagonals import (
    diag as tensor_diag, diag_part as tensor_diag_part, eye, matrix_band_part as band_part, matrix_diag as diag,
    matrix_diag_part as diag_part, matrix_set_diag as set_diag, matrix_transpose, matrix_transpose as transpose, trace,
)
from minigraph.ops.linalg.factoring import (
    cholesky, cholesky_solve, matrix_determinant as det, matrix_inverse as inv, matrix_solve as solve,
    matrix_triangular_solve as triangular_solve, self_adjoint_eig as eigh, self_adjoint_eigvals as eigvalsh, svd,
)
from minigraph.ops.math.clipping import global_norm
from minigraph.ops.math.matmul import matmul
from minigraph.ops.nn.composed import cross
from minigraph.ops.nn.statistics import l2_normalize, norm

__all__ = [
    "band_part", "cholesky", "cholesky_solve", "cross", "det", "diag", "diag_part", "eigh", "eigvalsh", "einsum", "eye",
    "global_norm", "inv", "l2_normalize", "matmul", "matrix_transpose", "norm", "set_diag", "solve", "svd",
    "tensor_diag", "tensor_diag_part", "tensordot", "trace", "transpose", "triangular_solve",
]

publish(__name__)

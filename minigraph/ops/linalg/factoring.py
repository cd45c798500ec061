"""Inverses, determinants and decompositions, of a matrix or of a batch of them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.build import build, build_op, convert_to_tensor
from minigraph.core.graph.dtypes import Kind
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.arithmetic import square
from minigraph.core.ops.rules import Gradients, require
from minigraph.core.ops.shapes import shape
from minigraph.ops.array.basic import cast
from minigraph.ops.array.creation import ones_like, zeros_like
from minigraph.ops.helpers import blas
from minigraph.ops.helpers.composing import like
from minigraph.ops.helpers.node_counts import counted_as
from minigraph.ops.helpers.traits import FRESH
from minigraph.ops.linalg.diagonals import (
    DIAG_PART,
    matrix_band_part,
    matrix_diag,
    matrix_diag_part,
    matrix_set_diag,
    matrix_sizes,
    matrix_transpose,
)
from minigraph.ops.math.arithmetic import multiply_no_nan
from minigraph.ops.math.matmul import matmul

_REAL = Kind("float32 or float64", frozenset({dtypes.float32, dtypes.float64}))


def _matrix_op(type: str, kernel: Callable[..., Any], infer: Any, gradient: Any, formula: str) -> OpDef:
    return OpDef(type, kernel, infer, gradient, {"input": _REAL}, formula, traits=FRESH)


def _square(a: Spec, **attrs: Any) -> Spec:
    rows, columns = matrix_sizes(a)
    require(dims.compatible((rows,), (columns,)), f"the matrix must be square, but is {rows} by {columns}")
    return Spec(a.dtype, a.dims and a.dims[:-2] + (columns if rows is None else rows,) * 2)


def _lapack(how: Callable[..., Any], a: Array, *others: Any) -> Any:
    is_small = max(map(np.size, (a, *others))) < 32 * 32  # for which BLAS starts no threads
    return how(a, *others) if is_small else blas.on_one_thread(how, a, *others)


def _solved(how: Callable[..., Array], problem: str, *arrays: Array) -> Array:
    require(arrays[0].ndim >= 2 and arrays[0].shape[-1] == arrays[0].shape[-2])
    try:
        return _lapack(how, *arrays)
    except np.linalg.LinAlgError:
        raise ValueError(problem) from None


_SINGULAR = "Input is not invertible: one of its rows or columns is a combination of the others"


def inverted(a: Array, adjoint: bool) -> Array:
    return _solved(np.linalg.inv, _SINGULAR, a.mT if adjoint else a)


def inverse_gradient(op: Operation, grad: Tensor) -> Gradients:
    """For y = a⁻¹: dy = −y·da·y."""
    (y,) = op.outputs
    a_grad = -matmul(y, matmul(grad, y, transpose_b=True), transpose_a=True)
    return [matrix_transpose(a_grad) if op.attrs["adjoint"] else a_grad]


INVERSE = _matrix_op("MatrixInverse", inverted, _square, inverse_gradient, "{0}⁻¹")


def matrix_inverse(input: TensorLike, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The inverse, or with `adjoint` the inverse of the transpose."""
    return build(INVERSE, input, name=name, adjoint=bool(adjoint))


def determinant_of(a: Array) -> Array:
    return _solved(np.linalg.det, "the determinant failed", a)


def _determinant_shape(a: Spec) -> Spec:
    sizes = _square(a).dims
    return Spec(a.dtype, sizes and sizes[:-2])


def determinant_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [(grad * op.outputs[0])[..., None, None] * matrix_inverse(op.inputs[0], adjoint=True)]


DETERMINANT = _matrix_op("MatrixDeterminant", determinant_of, _determinant_shape, determinant_gradient, "det({0})")


def matrix_determinant(input: TensorLike, name: str | None = None) -> Tensor:
    """The determinant of each square matrix."""
    return build(DETERMINANT, input, name=name)


def solution(a: Array, b: Array, adjoint: bool) -> Array:
    require(a.shape[:-1] == b.shape[:-1])
    return _solved(np.linalg.solve, _SINGULAR, a.mT if adjoint else a, b)


def _solve_shape(a: Spec, b: Spec, adjoint: bool) -> Spec:
    sizes, (_, columns) = _square(a).dims, matrix_sizes(b)
    return Spec(a.dtype, dims.merge(sizes and (*sizes[:-1], columns), b.dims))


def solve_gradient(op: Operation, grad: Tensor) -> Gradients:
    """For a·x = b: da·x + a·dx = db."""
    (x,), adjoint = op.outputs, op.attrs["adjoint"]
    b_grad = matrix_solve(op.inputs[0], grad, not adjoint)
    return [-(matmul(x, b_grad, transpose_b=True) if adjoint else matmul(b_grad, x, transpose_b=True)), b_grad]


SOLVE = OpDef(
    "MatrixSolve", solution, _solve_shape, solve_gradient, {"matrix": _REAL, "rhs": _REAL}, "{0}⁻¹ · {1}", traits=FRESH
)


def matrix_solve(matrix: TensorLike, rhs: TensorLike, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The x for which matrix · x = rhs."""
    return build(SOLVE, matrix, rhs, name=name, adjoint=bool(adjoint))


def matrix_triangular_solve(
    matrix: TensorLike, rhs: TensorLike, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Tensor:
    """Like matrix_solve, reading only the lower or the upper triangle."""
    with name_scope(name, "MatrixTriangularSolve", [matrix, rhs]) as scope:
        a = convert_to_tensor(matrix, name="matrix")
        b = like(a, rhs, "rhs")
        with counted_as("matrix_triangular_solve"):
            return matrix_solve(matrix_band_part(a, *((-1, 0) if lower else (0, -1))), b, adjoint, scope)


def cholesky_solve(chol: TensorLike, rhs: TensorLike, name: str | None = None) -> Tensor:
    """The x for which a · x = rhs, given the Cholesky factor of a."""
    with name_scope(name, "cholesky_solve", [chol, rhs]):
        return matrix_triangular_solve(chol, matrix_triangular_solve(chol, rhs), adjoint=True)


def lower_factor(a: Array) -> Array:
    return _solved(np.linalg.cholesky, "Cholesky decomposition needs a positive definite matrix", a)


def _lower_half(x: Tensor) -> Tensor:
    return matrix_band_part(matrix_set_diag(x, 0.5 * matrix_diag_part(x)), -1, 0)


def cholesky_gradient(op: Operation, grad: Tensor) -> Gradients:
    """Murray (2016). The input counts as symmetric, so its two triangles share the gradient, as in TensorFlow."""
    (factor,) = op.outputs
    inverse = matrix_inverse(factor)
    half = matmul(matmul(inverse, _lower_half(matmul(factor, grad, transpose_a=True)), transpose_a=True), inverse)
    return [0.5 * (half + matrix_transpose(half))]


CHOLESKY = _matrix_op("Cholesky", lower_factor, _square, cholesky_gradient, "cholesky({0})")


def cholesky(input: TensorLike, name: str | None = None) -> Tensor:
    """The lower triangular L for which L · Lᵀ = input."""
    return build(CHOLESKY, input, name=name)


def eigen(a: Array) -> list[Array]:
    return list(_solved(np.linalg.eigh, "the eigenvalues could not be found", a))


def _eigen_shape(a: Spec) -> list[Spec]:
    vectors = _square(a)
    return [Spec(a.dtype, vectors.dims and vectors.dims[:-1]), vectors]


def _inverse_gaps(values: Tensor) -> Tensor:
    """1 / (values[j] − values[i]) at [i, j], and 0 on the diagonal."""
    gaps = matrix_set_diag(values[..., None, :] - values[..., None], ones_like(values))
    return matrix_set_diag(1.0 / gaps, zeros_like(values))


def eigen_gradient(op: Operation, values_grad: Tensor | None, vectors_grad: Tensor | None) -> Gradients:
    """Only the lower triangle is read, so it also gets the upper triangle's gradient."""
    values, vectors = op.outputs
    middle = matrix_diag(zeros_like(values) if values_grad is None else values_grad)
    if vectors_grad is not None:
        middle += _inverse_gaps(values) * matmul(vectors, vectors_grad, transpose_a=True)
    whole = matmul(vectors, matmul(middle, vectors, transpose_b=True))
    return [_lower_half(whole + matrix_transpose(whole))]


EIGEN = _matrix_op("SelfAdjointEigV2", eigen, _eigen_shape, eigen_gradient, "eig({0})")


def self_adjoint_eig(tensor: TensorLike, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The rising eigenvalues of a symmetric matrix, and its eigenvectors as columns. Their signs are arbitrary."""
    values, vectors = build_op(EIGEN, [tensor], name).outputs
    return values, vectors


def self_adjoint_eigvals(tensor: TensorLike, name: str | None = None) -> Tensor:
    """The rising eigenvalues of a symmetric matrix."""
    return self_adjoint_eig(tensor, name)[0]


def singular(a: Array, full_matrices: bool) -> list[Array]:
    require(a.ndim >= 2)
    u, s, vt = _lapack(np.linalg.svd, a, full_matrices)
    return [s, u, vt.mT]


def _svd_shape(a: Spec, full_matrices: bool) -> Any:
    s: Any = DIAG_PART.infer(a)
    sides = [s.dims and (*s.dims[:-1], n, n if full_matrices else s.dims[-1]) for n in matrix_sizes(a)]
    return [s, *(Spec(a.dtype, sizes) for sizes in sides)]


def svd_gradient(op: Operation, s_grad: Tensor | None, u_grad: Tensor | None, v_grad: Tensor | None) -> Gradients:
    """Townsend (2016)."""
    s, u, v = op.outputs
    if op.attrs["full_matrices"]:
        rows, columns = matrix_sizes(op.inputs[0])
        if (u_grad is not None or v_grad is not None) and (rows is None or rows != columns):
            raise NotImplementedError("The vectors of tf.svd have a gradient only with full_matrices=False.")
        u, v = u[..., : shape(s)[-1]], v[..., : shape(s)[-1]]

    def through(own: Tensor, grad: Tensor, other: Tensor) -> Tensor:
        turn = matmul(own, grad, transpose_a=True)
        within = matmul(own, _inverse_gaps(square(s)) * (turn - matrix_transpose(turn))) * s[..., None, :]
        # A square `own` spans everything. What is left then is only rounding, which a tiny s would blow up.
        left = (grad - matmul(own, turn)) * cast(shape(own)[-2] > shape(s)[-1], s.dtype)
        return matmul(within + multiply_no_nan(1.0 / s[..., None, :], left), other, transpose_b=True)

    terms = [] if s_grad is None else [matmul(u * s_grad[..., None, :], v, transpose_b=True)]
    terms += [] if u_grad is None else [through(u, u_grad, v)]
    terms += [] if v_grad is None else [matrix_transpose(through(v, v_grad, u))]
    return [sum(terms[1:], terms[0])]


SVD = _matrix_op("Svd", singular, _svd_shape, svd_gradient, "svd({0})")


def svd(tensor: TensorLike, full_matrices: bool = False, compute_uv: bool = True, name: str | None = None) -> Any:
    """(s, u, v) for which u · diag(s) · vᵀ = tensor, or s alone. The signs of the vectors are arbitrary."""
    s, u, v = build_op(SVD, [tensor], name, {"full_matrices": bool(full_matrices and compute_uv)}).outputs
    return (s, u, v) if compute_uv else s

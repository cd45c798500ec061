"""The matrix product, of two matrices or of two batches of them."""

import numpy as np

from minigraph.graph import dims
from minigraph.graph.build import build, convert_to_tensor
from minigraph.graph.dims import Size
from minigraph.graph.dtypes import SIGNED
from minigraph.graph.opdef import Array, OpDef, Spec
from minigraph.graph.operand import Operand, TensorLike
from minigraph.graph.scopes import name_scope
from minigraph.graph.tensor import Operation, Tensor
from minigraph.ops.broadcasting import UNBROADCAST
from minigraph.ops.rules import Gradients, operator, require


def matrix_product(a: Array, b: Array, transpose_a: bool = False, transpose_b: bool = False) -> Array:
    require(a.ndim == 2 == b.ndim)
    return (a.T if transpose_a else a).dot(b.T if transpose_b else b)


def _product_sizes(a: tuple[Size, ...], b: tuple[Size, ...], transpose_a: bool, transpose_b: bool) -> tuple[Size, Size]:
    rows, columns_of_a = a[::-1] if transpose_a else a
    rows_of_b, columns = b[::-1] if transpose_b else b
    require(
        dims.compatible((columns_of_a,), (rows_of_b,)),
        f"the first matrix has {columns_of_a} columns but the second has {rows_of_b} rows, and these must be equal. "
        "Check the sizes of the weights, or transpose one",
    )
    return rows, columns


def _matmul_shape(a: Spec, b: Spec, transpose_a: bool, transpose_b: bool) -> Spec:
    what = "each matrix (tf.reshape makes a vector into one)"
    first, second = dims.with_rank(a.dims, 2, what), dims.with_rank(b.dims, 2, what)
    return Spec(a.dtype, _product_sizes(first, second, transpose_a, transpose_b))


def matmul_gradient(op: Operation, grad: Tensor) -> Gradients:
    """For y = a·b: dL/da = dL/dy·bᵀ and dL/db = aᵀ·dL/dy. An input that was transposed gets the transpose."""
    a, b = op.inputs
    flip_a, flip_b = op.attrs["transpose_a"], op.attrs["transpose_b"]

    def product(x: Tensor, y: Tensor, transpose_x: bool, transpose_y: bool) -> Tensor:
        return build(op.definition, x, y, transpose_a=transpose_x, transpose_b=transpose_y)

    return [
        product(b, grad, flip_b, True) if flip_a else product(grad, b, False, not flip_b),
        product(grad, a, True, flip_a) if flip_b else product(a, grad, not flip_a, False),
    ]


MATMUL = OpDef(
    "MatMul", matrix_product, _matmul_shape, matmul_gradient, {"a": SIGNED, "b": SIGNED}, "{0} · {1}", fresh=True
)


def batch_product(a: Array, b: Array, transpose_a: bool = False, transpose_b: bool = False) -> Array:
    require(a.ndim >= 2 <= b.ndim)
    return np.matmul(a.mT if transpose_a else a, b.mT if transpose_b else b)


def _batch_shape(a: Spec, b: Spec, transpose_a: bool, transpose_b: bool) -> Spec:
    require(all(x.dims is None or len(x.dims) >= 2 for x in (a, b)), "each input must have rank 2 or more")
    if a.dims is None or b.dims is None:
        return Spec(a.dtype, None)
    batch = dims.broadcast(a.dims[:-2], b.dims[:-2]) or ()
    return Spec(a.dtype, batch + _product_sizes(a.dims[-2:], b.dims[-2:], transpose_a, transpose_b))


def batch_matmul_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [build(UNBROADCAST, wide, x) for wide, x in zip(matmul_gradient(op, grad), op.inputs)]


BATCH_MATMUL = OpDef(
    "BatchMatMulV2", batch_product, _batch_shape, batch_matmul_gradient, MATMUL.inputs, "{0} · {1}", fresh=True
)


def matmul(
    a: TensorLike,
    b: TensorLike,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The adjoint of a real matrix is its transpose, and `is_sparse` is only a hint."""
    require(not (transpose_a and adjoint_a) and not (transpose_b and adjoint_b), "Give transpose or adjoint, not both.")
    with name_scope(name, "MatMul", [a, b]) as scope:
        x = convert_to_tensor(a, name="a")
        y = convert_to_tensor(b, None if isinstance(b, Operand) else x.dtype, "b")
        ranks = [None if tensor.dims is None else len(tensor.dims) for tensor in (x, y)]
        batched = any(rank is None or rank > 2 for rank in ranks)
        flips = {"transpose_a": bool(transpose_a or adjoint_a), "transpose_b": bool(transpose_b or adjoint_b)}
        return build(BATCH_MATMUL if batched else MATMUL, x, y, name=scope, **flips)


operator("matmul", matmul, "matmul")

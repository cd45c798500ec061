"""The matrix product."""

from ..graph import dims
from ..graph.build import build
from ..graph.dims import Size
from ..graph.dtypes import SIGNED
from ..graph.graph import Operation, Tensor
from ..graph.opdef import Array, OpDef, Spec
from ..graph.operators import TensorLike
from .rules import Gradients, operator, require


def matrix_product(a: Array, b: Array, transpose_a: bool = False, transpose_b: bool = False) -> Array:
    require(a.ndim == 2 == b.ndim)
    return (a.T if transpose_a else a).dot(b.T if transpose_b else b)


def product_sizes(a: tuple[Size, ...], b: tuple[Size, ...], transpose_a: bool, transpose_b: bool) -> tuple[Size, Size]:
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
    return Spec(a.dtype, product_sizes(first, second, transpose_a, transpose_b))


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


MATMUL = OpDef("MatMul", matrix_product, _matmul_shape, matmul_gradient, {"a": SIGNED, "b": SIGNED}, "{0} @ {1}")


def matmul(
    a: TensorLike, b: TensorLike, transpose_a: bool = False, transpose_b: bool = False, name: str | None = None
) -> Tensor:
    return build(MATMUL, a, b, name=name, transpose_a=transpose_a, transpose_b=transpose_b)


operator("matmul", matmul)

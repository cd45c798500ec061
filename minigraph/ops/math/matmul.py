"""`tf.matmul`, which also multiplies batches of matrices."""

from dataclasses import replace

import numpy as np

from minigraph.core.graph import dims
from minigraph.core.graph.build import build, convert_to_tensor
from minigraph.core.graph.graph import Operand, Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.broadcasting import UNBROADCAST
from minigraph.core.ops.matmul import MATMUL, matmul_gradient, product_sizes
from minigraph.core.ops.rules import Gradients, operator, require
from minigraph.ops.helpers import blas
from minigraph.ops.helpers.threads import WORTH_A_THREAD, even_runs, share, thread_count


def batch_product(a: Array, b: Array, transpose_a: bool = False, transpose_b: bool = False) -> Array:
    require(a.ndim >= 2 <= b.ndim)
    left, right = a.mT if transpose_a else a, b.mT if transpose_b else b
    work = 0 if a.size * b.size < blas.THREADED else max(a.size * right.shape[-1], b.size * left.shape[-2])
    if work < blas.THREADED:
        return np.matmul(left, right)
    if a.shape[:-2] != b.shape[:-2] or a.ndim == 2 or work < 2 * WORTH_A_THREAD:
        return blas.on_one_thread(np.matmul, left, right)
    result = np.empty((*left.shape[:-1], right.shape[-1]), a.dtype)
    share(lambda part: np.matmul(left[part], right[part], result[part]), even_runs(len(a), thread_count(), work))
    return result


def _batch_shape(a: Spec, b: Spec, transpose_a: bool, transpose_b: bool) -> Spec:
    require(all(x.dims is None or len(x.dims) >= 2 for x in (a, b)), "each input must have rank 2 or more")
    if a.dims is None or b.dims is None:
        return Spec(a.dtype, None)
    batch = dims.broadcast(a.dims[:-2], b.dims[:-2]) or ()
    return Spec(a.dtype, batch + product_sizes(a.dims[-2:], b.dims[-2:], transpose_a, transpose_b))


def batch_matmul_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [build(UNBROADCAST, wide, x) for wide, x in zip(matmul_gradient(op, grad), op.inputs)]


BATCH_MATMUL = OpDef(
    "BatchMatMulV2",
    batch_product,
    _batch_shape,
    batch_matmul_gradient,
    MATMUL.inputs,
    MATMUL.formula,
    traits=replace(MATMUL.traits, verb="batch_matmul"),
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


operator("matmul", matmul)

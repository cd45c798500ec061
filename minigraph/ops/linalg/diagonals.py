"""Diagonals and triangles. The matrices are a tensor's last two axes; any axes before those are a batch."""

from typing import Any

import numpy as np

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.build import build, convert_to_tensor
from minigraph.core.graph.dims import Size
from minigraph.core.graph.dtypes import ANY, INDEX
from minigraph.core.graph.graph import Operand, Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.rules import Gradients, require
from minigraph.core.ops.shapes import rank, reshape, shape
from minigraph.ops.array import creation
from minigraph.ops.array.creation import ones, zeros, zeros_like, zeros_of
from minigraph.ops.array.joining import concat
from minigraph.ops.array.shaping import transpose
from minigraph.ops.helpers.composing import refuse
from minigraph.ops.helpers.node_counts import counted_as
from minigraph.ops.helpers.traits import FRESH
from minigraph.ops.math.arithmetic import minimum
from minigraph.ops.math.reductions import reduce_prod, reduce_sum


def matrix_sizes(x: Spec) -> tuple[Size, Size]:
    require(x.dims is None or len(x.dims) >= 2, "a matrix, or a batch of them, has rank 2 or more")
    return (None, None) if x.dims is None else (x.dims[-2], x.dims[-1])


def diagonal_of(x: Array) -> Array:
    return x.diagonal(0, -2, -1).copy()


def _diagonal_shape(x: Spec) -> Spec:
    sizes = matrix_sizes(x)
    return Spec(x.dtype, x.dims and (*x.dims[:-2], min(sizes) if dims.is_full(sizes) else None))


def diag_part_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [matrix_set_diag(zeros_like(op.inputs[0]), grad)]


DIAG_PART = OpDef(
    "MatrixDiagPart", diagonal_of, _diagonal_shape, diag_part_gradient, {"input": ANY}, "diagonal({0})", traits=FRESH
)


def with_diagonal(x: Array, diagonal: Array) -> Array:
    require(x.ndim >= 2 and diagonal.shape == (*x.shape[:-2], min(x.shape[-2:])))
    result, places = x.copy(), np.arange(diagonal.shape[-1])
    result[..., places, places] = diagonal
    return result


def _set_diag_shape(x: Spec, diagonal: Spec) -> Spec:
    require(diagonal.dims != (), "a diagonal has rank 1 or more")
    sizes = dims.merge(_diagonal_shape(x).dims, diagonal.dims)
    return Spec(x.dtype, sizes and sizes[:-1] + matrix_sizes(x))


def set_diag_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [matrix_set_diag(grad, zeros_like(op.inputs[1])), matrix_diag_part(grad)]


SET_DIAG = OpDef(
    "MatrixSetDiag",
    with_diagonal,
    _set_diag_shape,
    set_diag_gradient,
    {"input": ANY, "diagonal": ANY},
    "set_diagonal({0}, {1})",
    traits=FRESH,
)


def diagonal_matrix(diagonal: Array) -> Array:
    require(diagonal.ndim)
    return with_diagonal(zeros_of(np.broadcast_to(diagonal[..., None], diagonal.shape + diagonal.shape[-1:])), diagonal)


def _diag_shape(diagonal: Spec) -> Spec:
    require(diagonal.dims != (), "a diagonal has rank 1 or more")
    return Spec(diagonal.dtype, diagonal.dims and diagonal.dims + diagonal.dims[-1:])


def diag_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [matrix_diag_part(grad)]


DIAG = OpDef("MatrixDiag", diagonal_matrix, _diag_shape, diag_gradient, {"diagonal": ANY}, "diag({0})", traits=FRESH)


def matrix_diag(
    diagonal: TensorLike, name: str = "diag", k: int = 0, num_rows: int = -1, num_cols: int = -1, padding_value: Any = 0
) -> Tensor:
    """A matrix with this diagonal, for each vector along the last axis."""
    refuse("matrix_diag", k=k != 0, num_rows=num_rows != -1, num_cols=num_cols != -1, padding_value=padding_value != 0)
    return build(DIAG, diagonal, name=name)


def matrix_diag_part(input: TensorLike, name: str = "diag_part", k: int = 0, padding_value: Any = 0) -> Tensor:
    """The diagonal of each matrix."""
    refuse("matrix_diag_part", k=k != 0)
    return build(DIAG_PART, input, name=name)


def matrix_set_diag(input: TensorLike, diagonal: TensorLike, name: str = "set_diag", k: int = 0) -> Tensor:
    """Each matrix with its diagonal replaced."""
    refuse("matrix_set_diag", k=k != 0)
    return build(SET_DIAG, input, diagonal, name=name)


def diag(diagonal: TensorLike, name: str | None = None) -> Tensor:
    """A matrix with this diagonal. An input of any shape s gives the shape s + s."""
    with name_scope(name, "Diag", [diagonal]) as scope:
        x = convert_to_tensor(diagonal, name="diagonal")
        if x.dims is not None and len(x.dims) <= 1:
            return matrix_diag(x, scope)
        with counted_as("diag"):
            result = reshape(matrix_diag(reshape(x, [-1])), concat([shape(x)] * 2, 0), scope)
        result.set_shape(x.dims and x.dims * 2)
        return result


def diag_part(input: TensorLike, name: str | None = None) -> Tensor:
    """The diagonal of a square matrix. An input of any shape s + s gives the shape s."""
    with name_scope(name, "DiagPart", [input]) as scope:
        x = convert_to_tensor(input, name="input")
        half = None if x.dims is None else len(x.dims) // 2
        if x.dims is not None:
            require(half and dims.compatible(x.dims[:half], x.dims[half:]), f"tf.diag_part: {x.shape} is not square.")
        if half == 1 and dims.is_full(x.dims):
            return matrix_diag_part(x, scope)
        with counted_as("diag_part"):
            sizes = shape(x)[: rank(x) // 2]
            result = reshape(matrix_diag_part(reshape(x, [reduce_prod(sizes)] * 2)), sizes, scope)
        result.set_shape(x.dims and dims.merge(x.dims[:half], x.dims[half:]))
        return result


def eye(
    num_rows: TensorLike,
    num_columns: TensorLike = None,
    batch_shape: TensorLike = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """The identity matrix, or a batch of them."""
    columns, batch = num_rows if num_columns is None else num_columns, [] if batch_shape is None else batch_shape
    diagonal: TensorLike
    whole: TensorLike
    with name_scope(name, "eye", [num_rows, num_columns, batch_shape]):
        if any(isinstance(size, Operand) for size in (num_rows, columns, batch)):
            square, length = num_columns is None, minimum(num_rows, columns)
            batch = convert_to_tensor(batch, dtypes.int32, "shape")
            diagonal = concat([batch, [length]], 0)
            whole = None if square else concat([batch, [num_rows, columns]], 0)
        else:
            square, diagonal, whole = num_rows == columns, [*batch, min(num_rows, columns)], [*batch, num_rows, columns]
        units = ones(diagonal, dtype)
        return matrix_diag(units) if square else matrix_set_diag(zeros(whole, dtype), units)


def trace(x: TensorLike, name: str | None = None) -> Tensor:
    """The sum of each matrix's diagonal."""
    with name_scope(name, "Trace", [x]) as scope:
        return reduce_sum(matrix_diag_part(convert_to_tensor(x, name="x")), [-1], name=scope)


def banded(x: Array, below: Array, above: Array) -> Array:
    require(x.ndim >= 2 and below.ndim == above.ndim == 0)
    require(below <= x.shape[-2] and above <= x.shape[-1], "the band is wider than the matrix")
    depth = np.subtract.outer(np.arange(x.shape[-2]), np.arange(x.shape[-1]))
    return np.where(((below < 0) | (depth <= below)) & ((above < 0) | (-depth <= above)), x, zeros_of(x))


def _band_shape(x: Spec, below: Spec, above: Spec) -> Spec:
    return Spec(x.dtype, x.dims)


def band_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [build(BAND, grad, *op.inputs[1:])]


BAND = OpDef(
    "MatrixBandPart",
    banded,
    _band_shape,
    band_gradient,
    {"input": ANY, "num_lower": INDEX, "num_upper": INDEX},
    "band({0}, {1}, {2})",
    traits=FRESH,
)


def matrix_band_part(
    input: TensorLike, num_lower: TensorLike, num_upper: TensorLike, name: str | None = None
) -> Tensor:
    """Keep this many diagonals below and above the main one, and zero the rest. -1 keeps the whole triangle."""
    return build(BAND, input, num_lower, num_upper, name=name)


def matrix_transpose(a: TensorLike, name: str = "matrix_transpose", conjugate: bool = False) -> Tensor:
    """Swap the last two axes."""
    with name_scope(name, "matrix_transpose", [a]):
        x = convert_to_tensor(a, name="a")
        matrix_sizes(x)
        if x.dims is None:
            last = rank(x)
            return transpose(x, concat([creation.range(0, last - 2), [last - 1, last - 2]], 0))
        return transpose(x, [*range(len(x.dims) - 2), len(x.dims) - 1, len(x.dims) - 2])

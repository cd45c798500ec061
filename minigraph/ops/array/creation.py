"""Tensors made from a shape or a few numbers: zeros, ranges, one-hot rows."""

import math
from typing import Any

import numpy as np

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.arrays import to_array
from minigraph.core.graph.build import build, convert_to_tensor
from minigraph.core.graph.dims import as_dims
from minigraph.core.graph.dtypes import ANY, AXIS, FLOAT, INDEX, DType
from minigraph.core.graph.graph import Operand, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec, not_differentiable, same_as_input
from minigraph.core.graph.operators import NoValueYet, TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops import shapes
from minigraph.core.ops.basic import constant
from minigraph.core.ops.broadcasting import fill
from minigraph.core.ops.rules import require
from minigraph.core.ops.shapes import RANGE
from minigraph.ops.array.basic import cast
from minigraph.ops.helpers.node_counts import count_extra
from minigraph.ops.helpers.rules import known_int
from minigraph.ops.helpers.traits import FRESH


def _element(number: int, dtype: DType) -> Array:
    return to_array(b"" if dtype is dtypes.string else np.array(number), dtype)


def _full(number: int, shape: TensorLike, dtype: Any, name: str | None, default_name: str) -> Tensor:
    value = _element(number, dtypes.as_dtype(dtype))
    with name_scope(name, default_name, [shape]) as scope:
        try:
            sizes = np.ravel(to_array(shape)).tolist()
        except NoValueYet:
            if not isinstance(shape, Operand):
                count_extra("zeros_or_ones", *shape)
            vector = convert_to_tensor(shape)
            return fill(vector if vector.dims else shapes.reshape(vector, [-1]), constant(value), scope)
        if math.prod(as_dims(sizes) or ()) < 1000:  # type: ignore[arg-type]
            return constant(value, shape=sizes, name=scope)
        return fill(constant(as_dims(sizes), name="shape_as_tensor"), constant(value), scope)


def zeros(shape: TensorLike, dtype: Any = dtypes.float32, name: str | None = None) -> Tensor:
    return _full(0, shape, dtype, name, "zeros")


def ones(shape: TensorLike, dtype: Any = dtypes.float32, name: str | None = None) -> Tensor:
    return _full(1, shape, dtype, name, "ones")


def zeros_of(x: Array) -> Array:
    if x.shape is None:  # not an array, but a list of them such as a TensorArray
        return type(x)()
    return np.full(x.shape, b"", object) if x.dtype == object else np.zeros(x.shape, x.dtype)


ZEROS_LIKE = OpDef("ZerosLike", zeros_of, same_as_input, not_differentiable, formula="0", shape_only=(0,), traits=FRESH)


def zeros_like(tensor: TensorLike, dtype: Any = None, name: str | None = None, optimize: bool = True) -> Tensor:
    with name_scope(name, "zeros_like", [tensor]) as scope:
        x = convert_to_tensor(tensor, name="tensor")
        dtype = dtypes.as_dtype(dtype or x.dtype)
        if optimize and dims.is_full(x.dims):
            return zeros(x.dims, dtype, scope)
        return build(ZEROS_LIKE, x, name=scope) if dtype is x.dtype else zeros(shapes.shape(x), dtype, scope)


def ones_like(tensor: TensorLike, dtype: Any = None, name: str | None = None, optimize: bool = True) -> Tensor:
    with name_scope(name, "ones_like", [tensor]) as scope:
        x = convert_to_tensor(tensor, name="tensor")
        return ones(shapes.shape(x), dtype or x.dtype, scope)


def range(
    start: TensorLike, limit: TensorLike = None, delta: TensorLike = 1, dtype: Any = None, name: str = "range"
) -> Tensor:
    bounds = {"start": 0, "limit": start} if limit is None else {"start": start, "limit": limit}
    with name_scope(name, "Range", [start, limit, delta]) as scope:
        tensors = [convert_to_tensor(value, dtype, key) for key, value in {**bounds, "delta": delta}.items()]
        if dtype is None:
            widest = max((tensor.dtype for tensor in tensors), key=lambda dtype: (dtype.is_floating, dtype.size))
            tensors = [cast(tensor, widest) for tensor in tensors]
        return build(RANGE, *tensors, name=scope)


def evenly_spaced(start: Array, stop: Array, num: Array) -> Array:
    require(start.ndim == stop.ndim == 0 and num > 0)
    points: Array = start + (stop - start) / start.dtype.type(max(num - 1, 1)) * np.arange(num, dtype=start.dtype)
    points[-1] = stop if num > 1 else start
    return points


def _linspace_shape(start: Spec, stop: Spec, num: Spec) -> Spec:
    dims.with_rank(dims.merge(start.dims, stop.dims), 0, "each of start and stop")
    count = known_int(num, "num")
    require(count is None or count > 0, "num must be at least 1")
    return Spec(start.dtype, (count,))


LINSPACE = OpDef(
    "LinSpace",
    evenly_spaced,
    _linspace_shape,
    not_differentiable,
    {"start": FLOAT, "stop": FLOAT, "num": INDEX},
    "linspace({0}, {1}, {2})",
    traits=FRESH,
)


def linspace(start: TensorLike, stop: TensorLike, num: TensorLike, name: str | None = None) -> Tensor:
    return build(LINSPACE, start, stop, num, name=name)


def marked(indices: Array, depth: Array, on: Array, off: Array, axis: int) -> Array:
    require(on.ndim == off.ndim == 0 and depth >= 0)
    rows: Array = np.where(indices[..., None] == np.arange(depth), on, off)
    return rows if axis == -1 else np.moveaxis(rows, -1, axis)


def _one_hot_shape(indices: Spec, depth: Spec, on: Spec, off: Spec, axis: int) -> Spec:
    dims.with_rank(dims.merge(on.dims, off.dims), 0, "each of on_value and off_value")
    size = known_int(depth, "depth")
    require(axis >= -1 and (size is None or size >= 0), "axis must be at least -1, and depth at least 0")
    if indices.dims is None:
        return Spec(on.dtype, None)
    place = dims.positive_axis(axis, len(indices.dims) + 1)
    return Spec(on.dtype, (*indices.dims[:place], size, *indices.dims[place:]))


_LABEL = dtypes.Kind("uint8, int32 or int64", INDEX.allowed | {dtypes.uint8}, dtypes.int32)
ONE_HOT = OpDef(
    "OneHot",
    marked,
    _one_hot_shape,
    not_differentiable,
    {"indices": _LABEL, "depth": AXIS, "on_value": ANY, "off_value": ANY},
    "one_hot({0}, {1})",
    traits=FRESH,
)


def one_hot(
    indices: TensorLike,
    depth: TensorLike,
    on_value: TensorLike = None,
    off_value: TensorLike = None,
    axis: int | None = None,
    dtype: Any = None,
    name: str | None = None,
) -> Tensor:
    """A row of `depth` elements for each index. An index out of range gives a row with none on."""
    with name_scope(name, "one_hot", [indices, depth, on_value, off_value]) as scope:
        given = [convert_to_tensor(value).dtype for value in (on_value, off_value) if value is not None]
        dtype = dtypes.as_dtype(dtype or (given[0] if given else dtypes.float32))
        if any(other is not dtype for other in given):
            raise TypeError(f"on_value and off_value must both be {dtype.name}.")
        on = constant(_element(1, dtype), name="on_value") if on_value is None else on_value
        off = constant(_element(0, dtype), name="off_value") if off_value is None else off_value
        return build(ONE_HOT, indices, depth, on, off, name=scope, axis=-1 if axis is None else axis)

"""Slices: `x[1:, None, 0]` and tf.slice. The gradient is zero everywhere but in the slice."""

import builtins
import operator
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from minigraph.core.graph import dims, dtypes, hooks
from minigraph.core.graph.build import build, convert_to_tensor
from minigraph.core.graph.dims import Dims, Size
from minigraph.core.graph.dtypes import ANY, INDEX, MIXED
from minigraph.core.graph.graph import Operand, Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.rules import Gradients, int_vector, require, shaped_like_second, static_ints, unknown_sizes
from minigraph.ops.array.creation import ones_like
from minigraph.ops.helpers.traits import FRESH, Traits

_UNKNOWN = "?"  # in an index, a number that only the run will tell


@lru_cache(maxsize=1024)
def index_of(begin: tuple[Any, ...], end: tuple[Any, ...], strides: tuple[Any, ...], *masks: int) -> tuple[Any, ...]:
    """Decode TensorFlow's form of an index: three vectors, and five masks with a bit for each item."""
    require(len(begin) == len(end) == len(strides), "begin, end and strides must have the same length")
    index: list[Any] = []
    for place, (first, last, step) in enumerate(zip(begin, end, strides)):
        open_begin, open_end, ellipsis, new_axis, single = (mask >> place & 1 for mask in masks)
        if ellipsis or new_axis or single:
            index.append(... if ellipsis else None if new_axis else first)
        else:
            require(step != 0, "a slice's step cannot be 0")
            index.append(builtins.slice(None if open_begin else first, None if open_end else last, step))
    require(index.count(...) <= 1, "an index can have only one ellipsis")
    return tuple(index if ... in index else [*index, ...])


def decoded_index(begin: Array, end: Array, strides: Array, masks: dict[str, int]) -> tuple[Any, ...]:
    return index_of(tuple(begin.tolist()), tuple(end.tolist()), tuple(strides.tolist()), *masks.values())


def sliced(x: Array, begin: Array, end: Array, strides: Array, **masks: int) -> Array:
    return x[decoded_index(begin, end, strides, masks)]


def _indexed_sizes(sizes: tuple[Size, ...], index: tuple[Any, ...]) -> Dims:
    spare = len(sizes) - sum(item is not None and item is not ... for item in index)
    require(spare >= 0, f"there are too many indices for shape {dims.show(sizes)}")
    remaining, result = iter(sizes), list[Size]()
    for item in index:
        if item is None or item is ...:
            result += [1] if item is None else [next(remaining) for _ in range(spare)]
            continue
        size = next(remaining)
        if isinstance(item, builtins.slice):
            certain = size is not None and _UNKNOWN not in (item.start, item.stop, item.step)
            result.append(len(range(size or 0)[item]) if certain else None)
        elif size is not None and item != _UNKNOWN:
            require(-size <= item < size, f"index {item} is out of range for an axis of size {size}")
    return tuple(result)


def _strided_shape(x: Spec, *bounds: Spec, **masks: int) -> Spec:
    vectors = [static_ints(bound) for bound in bounds]
    if x.dims is None or None in vectors:
        return Spec(x.dtype, None)
    begin, end, strides = (tuple(_UNKNOWN if n is None else n for n in vector or ()) for vector in vectors)
    index = index_of(begin, end, strides, *masks.values())
    spec = Spec(x.dtype, _indexed_sizes(x.dims, index))
    if x.partial and len(index) == 2 and index[1] is ... and all(bound.known is not None for bound in bounds):
        # Part of a partly known shape, as in tf.shape(x)[1].
        if isinstance(index[0], builtins.slice):
            return int_vector(x.dtype, x.partial[index[0]])
        if index[0] is not None and x.partial[index[0]] is not None:
            spec.known = np.array(x.partial[index[0]], x.dtype.numpy)
    return spec


def slice_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [build(STRIDED_SLICE_GRAD if op.definition is STRIDED_SLICE else SLICE_GRAD, grad, *op.inputs, **op.attrs)]


def unsliced(grad: Array, x: Array, begin: Array, end: Array, strides: Array, **masks: int) -> Array:
    whole = np.zeros(x.shape, grad.dtype)
    whole[decoded_index(begin, end, strides, masks)] = grad
    return whole


def unslice_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [build(STRIDED_SLICE if op.definition is STRIDED_SLICE_GRAD else SLICE, grad, *op.inputs[2:], **op.attrs)]


def _gradient_op(type: str, kernel: Any, forward: OpDef) -> OpDef:
    inputs = {"grad": MIXED, **forward.inputs}
    formula = "pad_like({0}, {1})"
    return OpDef(type, kernel, shaped_like_second, unslice_gradient, inputs, formula, shape_only=(1,), traits=FRESH)


def _item_text(item: Any) -> str:
    if not isinstance(item, builtins.slice):
        return "..." if item is ... else str(item)
    parts = [item.start, item.stop] + [item.step] * (item.step != 1)
    return ":".join("" if part is None else str(part) for part in parts)


def index_text(index: tuple[Any, ...]) -> str:
    return ", ".join(map(_item_text, index[:-1] if index[-1] is ... and index[1:] else index))


def _slice_formula(op: Operation, shapes: list[Any], values: list[Any]) -> str | None:
    if any(bound is None for bound in values[1:]):
        return None
    return f"{{0}}[{index_text(decoded_index(values[1], values[2], values[3], op.attrs))}]"


STRIDED_SLICE = OpDef(
    "StridedSlice",
    sliced,
    _strided_shape,
    slice_gradient,
    {"input": ANY, "begin": INDEX, "end": INDEX, "strides": INDEX},
    "slice({0}, {1}, {2})",
    traits=Traits(noun="sliced", formula_for=_slice_formula),
)
STRIDED_SLICE_GRAD = _gradient_op("StridedSliceGrad", unsliced, STRIDED_SLICE)
MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


def strided_slice(
    input_: TensorLike,
    begin: TensorLike,
    end: TensorLike,
    strides: TensorLike = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    var: Any = None,
    name: str | None = None,
) -> Tensor:
    masks = dict(zip(MASKS, (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)))
    return build(
        STRIDED_SLICE, input_, begin, end, ones_like(begin) if strides is None else strides, name=name, **masks
    )


def _position(item: Any) -> Any:
    """One number in an index: an int, or an integer tensor of rank 0."""
    if isinstance(item, Operand) and item.dtype.is_integer and item.dims in ((), None):
        return item
    if isinstance(item, Operand | bool | np.bool_) or not hasattr(item, "__index__") or np.ndim(item):
        raise TypeError(
            f"Cannot index a tensor with {item!r}. Use integers, slices, ..., None and integer scalar tensors; "
            "for lists of indices use tf.gather, and for masks tf.boolean_mask."
        )
    return operator.index(item)


def _getitem(x: TensorLike, key: Any) -> Tensor:
    rows: list[tuple[Any, Any, Any]] = []
    masks = dict.fromkeys(MASKS, 0)
    for place, item in enumerate(key if isinstance(key, list | tuple) else [key]):
        if isinstance(item, builtins.slice):
            parts = zip((item.start, item.stop, item.step), (0, 0, 1))
            rows.append(tuple(default if part is None else _position(part) for part, default in parts))  # type: ignore[arg-type]
            flags = (item.start is None, item.stop is None, False, False, False)
        elif item is None or item is ...:
            rows.append((0, 0, 1))
            flags = (False, False, item is ..., item is None, False)
        else:
            rows.append((_position(item), _position(item) + 1, 1))
            flags = (False, False, False, False, True)
        for mask, flag in zip(MASKS, flags):
            masks[mask] |= flag << place
    numbers = [part for row in rows for part in row]
    wide = any(isinstance(part, int) and abs(part) >= 2**31 for part in numbers)  # as in x[:sys.maxsize]
    dtype = next((part.dtype for part in numbers if isinstance(part, Operand)), dtypes.int64 if wide else dtypes.int32)
    with name_scope("strided_slice", values=[x]) as scope:
        bounds = [convert_to_tensor([row[column] for row in rows], dtype, "stack") for column in range(3)]
        return build(STRIDED_SLICE, x, *bounds, name=scope, **masks)


hooks.operators["getitem"] = _getitem


def _box_sizes(whole: Sequence[Size], begin: Sequence[Size], size: Sequence[Size]) -> tuple[Any, ...]:
    """The size of the slice along each axis. A size of -1 means all that is left."""
    require(len(whole) == len(begin) == len(size), "begin and size need one number for each axis")
    sizes = []
    for limit, start, length in zip(whole, begin, size):
        if length == -1:
            length = None if limit is None or start is None else limit - start
        fits = min(start or 0, length or 0) >= 0 and (limit is None or (start or 0) + (length or 0) <= limit)
        require(fits, f"a slice of {list(size)} from {list(begin)} does not fit in the shape {dims.show(tuple(whole))}")
        sizes.append(length)
    return tuple(sizes)


def boxed(x: Array, begin: Array, size: Array) -> Array:
    starts = begin.tolist()
    sizes = _box_sizes(x.shape, starts, size.tolist())
    return x[(*[builtins.slice(start, start + length) for start, length in zip(starts, sizes)], ...)]


def _slice_shape(x: Spec, begin: Spec, size: Spec) -> Spec:
    starts, sizes = static_ints(begin), static_ints(size)
    if sizes is None:
        return Spec(x.dtype, unknown_sizes(x) if starts is None else (None,) * len(starts))
    return Spec(x.dtype, _box_sizes(dims.with_rank(x.dims, len(sizes)), starts or [None] * len(sizes), sizes))


def unboxed(grad: Array, x: Array, begin: Array, size: Array) -> Array:
    whole = np.zeros(x.shape, grad.dtype)
    boxed(whole, begin, size)[...] = grad
    return whole


SLICE = OpDef(
    "Slice", boxed, _slice_shape, slice_gradient, {"input": ANY, "begin": INDEX, "size": INDEX}, "slice({0}, {1}, {2})"
)
SLICE_GRAD = _gradient_op("SliceGrad", unboxed, SLICE)


def slice(input_: TensorLike, begin: TensorLike, size: TensorLike, name: str | None = None) -> Tensor:
    return build(SLICE, input_, begin, size, name=name)

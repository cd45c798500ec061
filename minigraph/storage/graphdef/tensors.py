"""Dtypes, shapes, arrays and other attributes, to and from their messages."""

import math
from typing import Any, NamedTuple

import numpy as np

from minigraph.core.graph import dtypes
from minigraph.core.graph.dims import Dims
from minigraph.core.graph.dtypes import DType
from minigraph.core.graph.opdef import Array
from minigraph.storage.protos import DataType

_SPELT = {dtypes.float16: "half", dtypes.float32: "float", dtypes.float64: "double"}
_NUMBERS = {dtype: DataType.Value(f"DT_{_SPELT.get(dtype, dtype.name).upper()}") for dtype in dtypes.ANY.allowed}
DTYPES: dict[int, DType] = {number: dtype for dtype, number in _NUMBERS.items()}
_LISTS = {"b": bool | np.bool_, "i": int | np.integer, "f": float | np.floating, "s": str | bytes, "type": DType}


class Shape(NamedTuple):
    """As an attribute, to tell it from a list of numbers."""

    dims: Dims


class Elements(NamedTuple):
    """A tensor as a file has it. If there are too few values for the shape, the last one fills what is left."""

    values: Array
    shape: tuple[int, ...]


def number_of(dtype: DType) -> int:
    return int(_NUMBERS[dtype.base_dtype])


def dtype_of(number: int) -> DType:
    if number % 100 not in DTYPES:  # a reference to a type is numbered 100 on
        name = DataType.Name(number) if number in DataType.values() else number
        raise NotImplementedError(f"with the dtype {name}")
    return DTYPES[number % 100]


def _values_field(dtype: DType) -> str:
    return "int_val" if dtype.is_integer and dtype.size < 8 else f"{_SPELT.get(dtype, dtype.name)}_val"


def set_shape(message: Any, dims: Dims) -> None:
    message.unknown_rank = dims is None
    for size in dims or ():
        message.dim.add(size=-1 if size is None else size)


def shape_in(message: Any) -> Dims:
    return None if message.unknown_rank else tuple(None if dim.size < 0 else dim.size for dim in message.dim)


def _set_tensor(message: Any, tensor: Elements) -> None:
    values, dtype = tensor.values, dtypes.as_dtype(tensor.values.dtype)
    message.dtype = number_of(dtype)
    set_shape(message.tensor_shape, tensor.shape)
    if values.size > 1 and dtype not in (dtypes.float16, dtypes.bool, dtypes.string):
        message.tensor_content = values.astype(values.dtype.newbyteorder("<"), copy=False).tobytes()
    else:
        numbers = values.view(np.uint16) if dtype is dtypes.float16 else values
        getattr(message, _values_field(dtype)).extend(numbers.tolist())


def _tensor_in(message: Any) -> Elements:
    """This takes no more memory than the message does, whatever shape that claims."""
    dtype, shape = dtype_of(message.dtype), tuple(dim.size for dim in message.tensor_shape.dim)
    if dtype is dtypes.variant or (dtype is dtypes.string and message.tensor_content):
        raise NotImplementedError(f"with a packed {dtype.name} value")
    if content := message.tensor_content:
        values = np.frombuffer(content, dtype.numpy.newbyteorder("<")).astype(dtype.numpy, copy=False)
    elif dtype is dtypes.float16:
        values = np.array(message.half_val, np.int32).astype(np.uint16).view(np.float16)
    else:
        values = np.array(getattr(message, _values_field(dtype)), object if dtype is dtypes.string else None)
        values = values.astype(dtype.numpy)
    count = math.prod(shape[:64])
    if len(shape) > 64 or min(shape, default=0) < 0 or values.size > count or (content and values.size < count):
        raise ValueError(f"its {values.size} values do not fit its shape {list(shape[:64])}")
    return Elements(values, shape)


def set_attribute(message: Any, value: Any) -> None:
    """Raises TypeError for a value with no form in a GraphDef, such as a Python function."""
    if isinstance(value, Shape):
        set_shape(message.shape, value.dims)
    elif isinstance(value, Elements):
        _set_tensor(message.tensor, value)
    elif isinstance(value, tuple | list):
        message.list.SetInParent()
        for item in value:
            if isinstance(item, Shape):
                set_shape(message.list.shape.add(), item.dims)
            else:
                field, plain = _scalar(item)
                getattr(message.list, field).append(plain)
    else:
        setattr(message, *_scalar(value))


def _scalar(value: Any) -> tuple[str, Any]:
    for field, types in _LISTS.items():
        if isinstance(value, types):
            if isinstance(value, DType):
                return field, number_of(value)
            return field, value.encode() if isinstance(value, str) else getattr(value, "item", lambda: value)()
    raise TypeError(f"a GraphDef cannot hold {value!r}")


def attribute_in(message: Any) -> Any:
    field = message.WhichOneof("value")
    if field == "list":
        return tuple(_decoded(about.name, item) for about, items in message.list.ListFields() for item in items)
    return None if field is None else _decoded(field, getattr(message, field))


def _decoded(field: str, value: Any) -> Any:
    match field:
        case "s":
            return value.decode(errors="replace")
        case "type":
            return dtype_of(value)
        case "shape":
            return Shape(shape_in(value))
        case "tensor":
            return _tensor_in(value)
        case "func" | "placeholder":
            raise NotImplementedError("that calls a function of the graph's library")
    return value

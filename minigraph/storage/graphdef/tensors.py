"""Dtypes as TensorFlow's files number them."""

from minigraph.core.graph.dtypes import DType, as_dtype
from minigraph.storage.protos import DataType

_NAMES = "half float double int8 int16 int32 int64 uint8 uint16 bool string variant"
DTYPES: dict[int, DType] = {DataType.Value(f"DT_{name.upper()}"): as_dtype(name) for name in _NAMES.split()}
_NUMBERS = {dtype: number for number, dtype in DTYPES.items()}


def number_of(dtype: DType) -> int:
    return _NUMBERS[dtype.base_dtype]

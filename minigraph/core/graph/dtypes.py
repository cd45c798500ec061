"""Element types, and the kinds of element that an op's inputs accept."""

from __future__ import annotations

import builtins
from dataclasses import dataclass
from typing import Any

import numpy as np


class DType:
    """The type of a tensor's elements. Each exists once, so `is` compares them."""

    def __init__(self, name: str, numpy: Any, base: DType | None = None) -> None:
        self.name = name
        self.numpy: np.dtype[Any] = np.dtype(numpy)
        self.base_dtype = base or self
        self.as_numpy_dtype = self.numpy.type
        self.size = self.numpy.itemsize
        self.is_floating = self.numpy.kind == "f"
        self.is_integer = self.numpy.kind in "iu"
        self.is_unsigned = self.numpy.kind == "u"
        self.is_bool = self.numpy.kind == "b"
        self.is_complex = False
        # TensorFlow gives a variable the type float32_ref: a reference to a float32.
        self.reference: DType = self if base else DType(name + "_ref", numpy, self)
        _BY_NAME[name] = self

    @property
    def min(self) -> Any:
        return (np.finfo if self.is_floating else np.iinfo)(self.numpy).min

    @property
    def max(self) -> Any:
        return (np.finfo if self.is_floating else np.iinfo)(self.numpy).max

    def is_compatible_with(self, other: Any) -> builtins.bool:
        return self in (as_dtype(other), as_dtype(other).reference)

    def __eq__(self, other: object) -> builtins.bool:
        try:
            return self is (other if isinstance(other, DType) else as_dtype(other))
        except TypeError:
            return False

    __hash__ = object.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)  # so that a copy, or a pickle read back, is this same object

    def __str__(self) -> str:
        return f"<dtype: '{self.name}'>"

    def __repr__(self) -> str:
        return f"tf.{self.name}"


_BY_NAME: dict[str, DType] = {}

float16 = DType("float16", np.float16)
float32 = DType("float32", np.float32)
float64 = DType("float64", np.float64)
int8 = DType("int8", np.int8)
int16 = DType("int16", np.int16)
int32 = DType("int32", np.int32)
int64 = DType("int64", np.int64)
uint8 = DType("uint8", np.uint8)
uint16 = DType("uint16", np.uint16)
bool = DType("bool", np.bool_)
string = DType("string", object)  # each element is a bytes object
variant = DType("variant", object)  # what a loop saves for its gradient

_BY_NAME.update(half=float16, float=float32, double=float64)
_BY_NUMPY = {dtype.numpy: dtype for dtype in _BY_NAME.values() if dtype.base_dtype is dtype and dtype.numpy.kind != "O"}


def as_dtype(type_value: Any) -> DType:
    """Return the DType that a DType, a name or a NumPy type stands for, without any `_ref`."""
    if isinstance(type_value, DType):
        return type_value.base_dtype
    if isinstance(type_value, str) and type_value in _BY_NAME:
        return _BY_NAME[type_value].base_dtype
    if type_value is float:
        return float32
    if isinstance(type_value, type | np.dtype):
        numpy = np.dtype(type_value)
        if numpy.kind in "OSU":
            return string
        if (native := numpy.newbyteorder("=")) in _BY_NUMPY:
            return _BY_NUMPY[native]
    names = ", ".join(dtype.name for dtype in _BY_NUMPY.values())
    raise TypeError(f"{type_value!r} is not a dtype that minigraph has. It has {names} and string.")


@dataclass(frozen=True, eq=False)
class Kind:
    """The dtypes that an input accepts. An op's inputs of one Kind must all have the same dtype."""

    description: str
    allowed: frozenset[DType]
    if_empty: DType | None = None  # the dtype of [], which is otherwise float32

    def another(self) -> Kind:
        """The same dtypes, for an input that need not agree with the first."""
        return Kind(self.description, self.allowed, self.if_empty)


FLOAT = Kind("floating point", frozenset({float16, float32, float64}))
SIGNED = Kind("a signed number", FLOAT.allowed | {int8, int16, int32, int64})
NUMBER = Kind("a number", SIGNED.allowed | {uint8, uint16})
BOOL = Kind("bool", frozenset({bool}), bool)
INDEX = Kind("int32 or int64", frozenset({int32, int64}), int32)
AXIS = INDEX.another()
ANY = Kind("of any dtype", NUMBER.allowed | {bool, string, variant})
MIXED = ANY.another()  # the one Kind whose inputs need not agree

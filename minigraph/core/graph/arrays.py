"""Python values as arrays, by TensorFlow's rules: Python numbers get 32 bits and NumPy values keep theirs."""

import operator
import reprlib
from typing import Any

import numpy as np

from . import dtypes
from .dtypes import DType
from .opdef import Array

# The kinds of Python value that may become each kind of dtype. No float is cut down to an int unasked.
_ACCEPTS = {"f": "fiub", "i": "iub", "u": "iub", "b": "b"}


def as_bytes(bytes_or_text: Any, encoding: str = "utf-8") -> bytes:
    if not isinstance(bytes_or_text, str | bytes):
        raise TypeError(f"Expected a string, but got {reprlib.repr(bytes_or_text)}.")
    return bytes_or_text.encode(encoding) if isinstance(bytes_or_text, str) else bytes(bytes_or_text)


def to_strings(value: Any) -> Array:
    return np.asarray(np.frompyfunc(as_bytes, 1, 1)(np.array(value, object)), object)


def to_array(value: Any, dtype: DType | None = None) -> Array:
    """A new array holding `value`."""
    array = np.asarray(value)
    if array.dtype.kind == "O":
        items = array.ravel().tolist()
        if any(item is None for item in items):
            raise ValueError(
                "None cannot be made into a tensor. Did a function return nothing, or is this a gradient that is "
                "None, or a size that is unknown until the graph runs (use -1 or tf.shape)?"
            )
        if items and not any(isinstance(item, str | bytes) for item in items):
            numbers = [item if isinstance(item, float | np.floating) else operator.index(item) for item in items]
            array, value = np.array(numbers).reshape(array.shape), numbers
    kind = array.dtype.kind
    if dtype is dtypes.string or (dtype is None and kind in "OSU"):
        return to_strings(value)

    is_list_of_arrays = array.ndim > 1 and isinstance(value, list | tuple) and isinstance(value[0], np.ndarray)
    from_numpy = is_list_of_arrays or hasattr(value, "__array__")
    if dtype is None:
        if not from_numpy and kind == "f":
            dtype = dtypes.float32
        elif not from_numpy and kind in "iu" and (array.astype(np.int32) == array).all():
            dtype = dtypes.int32
        else:
            dtype = dtypes.as_dtype(array.dtype)
    elif array.size and kind not in ("fiub" if from_numpy else _ACCEPTS[dtype.numpy.kind]):
        raise TypeError(
            f"Expected {dtype.name}, but got {reprlib.repr(value)}. "
            "TensorFlow does not mix dtypes: convert the tensor with tf.cast, or write the value to match."
        )
    with np.errstate(all="ignore"):
        return array.astype(dtype.numpy, order="C")

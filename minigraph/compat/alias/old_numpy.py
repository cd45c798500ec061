"""NumPy as the scripts of 2017 knew it."""

import gc
import re
from typing import Any

import numpy as np


def _asfarray(a: Any, dtype: Any = np.float64) -> Any:
    return np.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else np.float64)


def _in1d(ar1: Any, ar2: Any, *args: Any, **options: Any) -> Any:
    return np.isin(ar1, ar2, *args, **options).ravel()


def _fromstring(string: Any, dtype: Any = float, count: int = -1, sep: str = "") -> Any:
    return _from_text(string, dtype, count, sep=sep) if sep else np.frombuffer(string, dtype, count).copy()


_from_text = np.fromstring
_REMOVED = {
    "float": float,
    "int": int,
    "object": object,
    "str": str,
    "complex": complex,
    "unicode": str,
    "string_": np.bytes_,
    "unicode_": np.str_,
    "complex_": np.complex128,
    "infty": np.inf,
    "PINF": np.inf,
    "NINF": -np.inf,
    "PZERO": 0.0,
    "NZERO": -0.0,
    "float_": np.float64,
    "Inf": np.inf,
    "Infinity": np.inf,
    "NaN": np.nan,
    "NAN": np.nan,
    "mat": np.asmatrix,
    "product": np.prod,
    "round_": np.round,
    "row_stack": np.vstack,
    "alltrue": np.all,
    "sometrue": np.any,
    "cumproduct": np.cumprod,
    "trapz": np.trapezoid,
    "in1d": _in1d,
    "asfarray": _asfarray,
    "asscalar": lambda array: array.item(),
}

# What cannot be put back: a pattern in the error, and what to do.
_ADVICE = {
    "only 0-dimensional arrays can be converted|(number|integer).*, not numpy.ndarray": (
        'Old NumPy took an array of one element for a number, as in "%f" % a. For such an array, write a.item().'
    ),
    "inhomogeneous shape": "Old NumPy made an array from rows of unequal length. For that, add dtype=object.",
    "module 'numpy' has no attribute": 'If old NumPy had this name, see its "NumPy 2.0 migration guide".',
}


def restore() -> None:
    """Put back names that NumPy has removed, and print [3.0, 4.0], not [np.float32(3.0), np.float32(4.0)]."""
    for name, value in _REMOVED.items():
        vars(np).setdefault(name, value)
    # Scripts that write TFRecords use these two. A type written in C shows only a read-only view of its methods.
    gc.get_referents(vars(np.ndarray))[0].setdefault("tostring", np.ndarray.tobytes)
    vars(np)["fromstring"] = _fromstring
    np.set_printoptions(legacy="1.25")


def is_restored() -> bool:
    return _REMOVED.keys() <= vars(np).keys()


def explain(error: BaseException) -> None:
    """If a change in NumPy may be the cause, add a line that Python prints under the traceback."""
    for pattern, advice in _ADVICE.items():
        if type(error) in (TypeError, ValueError, AttributeError) and re.search(pattern, str(error)):
            error.add_note(f"minigraph: {advice}")

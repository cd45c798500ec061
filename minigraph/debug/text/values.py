"""Values as short text. A large tensor is summarised."""

import sys
from collections.abc import Sized
from typing import Any

import numpy as np

from minigraph.core.graph.opdef import Array
from minigraph.ops.array.indexed_slices import IndexedSlicesValue

_PLAIN = {"·": "*", "⊙": ".*", "×": "x", "−": "-", "²": "^2", "ᵀ": ".T", "√": "sqrt ", "σ": "sigmoid", "…": "..."}
_PLAIN |= {"≥": ">=", "≤": "<=", "≠": "!=", "←": "<-", "⌊": "floor(", "⌋": ")", "⌈": "ceil(", "⌉": ")"}


def printable(text: str) -> str:
    """With plain spellings for the symbols that the console cannot show."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    missing = {ord(sign): plain for sign, plain in _PLAIN.items() if not sign.encode(encoding, "ignore")}
    return text.translate(missing).encode(encoding, "backslashreplace").decode(encoding)


def escaped(text: str) -> str:
    """Whatever could end the line, or hide part of it, is written as an escape."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def number(value: Any, digits: int = 4) -> str:
    if isinstance(value, bytes):
        text = value.decode(errors="backslashreplace")
        return repr(text if len(text) <= 40 else text[:39] + "…")
    if isinstance(value, float | np.floating):
        return f"{value + 0:.{digits}g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")  # + 0 makes −0 0
    return str(value)


def in_full(array: Array, digits: int = 4) -> str:
    return f"[{' '.join(in_full(row, digits) for row in array)}]" if np.ndim(array) else number(_item(array), digits)


def _item(scalar: Array) -> Any:
    return scalar[()] if isinstance(scalar, np.ndarray) else scalar


def shape_text(shape: Any) -> str:
    return "×".join(map(str, shape)) if len(shape) != 1 else f"{shape[0]} values"


def extent(array: Array) -> str:
    """The range of the numbers, and how many are nan or inf."""
    if not array.size or array.dtype == object:
        return "strings" if array.size else "empty"
    if array.dtype == bool:
        return f"{np.count_nonzero(array)} True"
    finite = np.isfinite(array)
    good = array if finite.all() else array[finite]
    parts = []
    if good.size:
        low, high = good.min(), good.max()
        same = "all" if good.size == array.size else "some"
        parts = [f"{same} {number(low)}" if low == high else f"from {number(low, 3)} to {number(high, 3)}"]
    if good.size < array.size:
        counts = {"nan": np.count_nonzero(np.isnan(array)), "inf": np.count_nonzero(np.isinf(array))}
        parts += [f"{count} {name}" for name, count in counts.items() if count]
    return ", ".join(parts)


def brief(value: Any, width: int = 44) -> str:
    """The whole value if it fits in `width` characters, or else its shape and range."""
    if isinstance(value, IndexedSlicesValue):
        return f"rows {brief(value.indices, width // 2)}: {brief(value.values, width)}"
    if not isinstance(value, np.ndarray | np.generic):
        return f"{len(value)} saved values" if isinstance(value, Sized) else repr(value)
    if value.shape in ((), (0,)):
        return in_full(value)
    if 0 < value.size <= width // 2 and len(text := in_full(value)) <= width:
        return text
    return f"({shape_text(value.shape)}, {extent(value)})"

"""Constants as text that reads back to the last bit."""

from fractions import Fraction
from typing import Any

import numpy as np

from minigraph.core.graph.opdef import Array
from minigraph.fast.specialise import compact

_MOST_NUMBERS = 8


def shape_text(shape: Any) -> str:
    return str(shape[0] if len(shape) == 1 else tuple(shape))


def number_text(number: np.generic) -> str:
    """In the fewest digits, or as a fraction if that is shorter: 1 / 6."""
    if number.dtype.kind != "f":
        return repr(number.item())
    exact = float(number)
    if not np.isfinite(exact):
        return f"{'-' * (exact < 0)}np.{abs(exact)}"
    ratio = Fraction(exact).limit_denominator(100_000)
    texts = {repr(exact): exact, repr(float(str(number))): float(str(number))}
    if ratio.denominator > 1 and len(str(number)) > 7:
        texts[f"{ratio.numerator} / {ratio.denominator}"] = float(ratio)
    text = min((text for text, value in texts.items() if number.dtype.type(value) == number), key=len)
    return text.removesuffix(".0") if exact else text.replace("0.0", "0", not np.signbit(exact))


def only_number(array: Array) -> np.generic | None:
    """The number that fills the array, if one does."""
    if array is None or array.dtype.kind not in "fiub" or not array.size:
        return None
    small = np.ascontiguousarray(compact(array)).reshape(-1)
    bits = small.view(f"u{small.itemsize}")
    return small[0] if (bits == bits[0]).all() else None


def array_text(array: Array) -> str | None:
    """None if it is too long to write in place."""
    if array is None:
        return "None"
    if array.dtype.kind not in "fiub":
        return None
    kind, number = f"np.{array.dtype.name}", only_number(array)
    if array.ndim and ((number is not None and array.size > 1) or not array.size):
        text = "0" if number is None else number_text(number)
        if text in ("0", "1"):
            return f"np.{'zeros' if text == '0' else 'ones'}({shape_text(array.shape)}, {kind})"
        return f"np.full({shape_text(array.shape)}, {text}, {kind})"
    if array.ndim == 1 and array.size > 3 and array.dtype.kind == "i" and (array == np.arange(array.size)).all():
        return f"np.arange({array.size}, dtype={kind})"
    return f"{kind}({_nested(array)})" if array.size <= _MOST_NUMBERS else None


def _nested(array: Array) -> str:
    return f"[{', '.join(map(_nested, array))}]" if array.ndim else number_text(array[()])

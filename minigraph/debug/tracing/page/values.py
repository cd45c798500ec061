"""Values for the page: a number, a small grid of numbers, or a heat map that summarises a large tensor."""

import math
import re
from typing import Any

import numpy as np

from minigraph.core.graph.opdef import Array
from minigraph.debug.rehearsal.passes import dense
from minigraph.debug.rehearsal.turns import flaw
from minigraph.debug.text.formulas import Term
from minigraph.debug.text.values import brief, extent, in_full, number, shape_text
from minigraph.ops.array.indexed_slices import IndexedSlicesValue

_GRID = (5, 6)  # the most rows and columns that are shown as numbers
_HEAT = (16, 24)  # and as colours
_MARK = re.compile("\ue000(\\d+)\ue001")  # private-use characters, which no name or quoted string holds


class Figures:
    """Each value is described once. Formulas refer to it by its place in `all`."""

    def __init__(self) -> None:
        self.all: list[dict[str, Any]] = []
        self._places: dict[int, tuple[int, Any]] = {}  # by id; holding the value keeps the id its own
        self._marks: list[dict[str, Any]] = []

    def add(self, value: Any, label: str, gradient: bool = False) -> dict[str, Any]:
        if id(value) not in self._places:
            self._places[id(value)] = len(self.all), value
            self.all.append(_figure(value))
        return {"figure": self._places[id(value)][0], "label": label, "gradient": gradient or "dL/d" in label}

    def marked(self, value: Any, label: str, gradient: bool = False) -> Term:
        """A stand-in for the value, to put in a formula."""
        self._marks.append(self.add(value, label, gradient))
        mark = f"\ue000{len(self._marks) - 1}\ue001"
        return Term(f"({mark})" if self.all[self._marks[-1]["figure"]].get("text", "")[:1] == "−" else mark)

    def leaf(self, symbol: Term, value: Any) -> Term:
        return symbol if value is None else self.marked(value, symbol.text)

    def parts(self, text: str) -> list[Any]:
        """A formula as text and figures in turn. There are none if it only repeats one value."""
        pieces = _MARK.split(text)
        if len(pieces) == 3 and pieces[0] + pieces[2] in ("", "()"):
            return []
        return [self._marks[int(piece)] if at % 2 else piece for at, piece in enumerate(pieces) if piece]


def _typeset(text: str) -> str:
    return text if "'" in text or '"' in text else text.replace("-", "−")


def caption(value: Any, gradient: bool = False) -> str:
    """A few letters for a node: the value if it is short, or else its shape, or a gradient's norm."""
    if isinstance(value, IndexedSlicesValue):
        return f"has {kind}" if (kind := flaw(value.values)) else f"{len(np.unique(value.indices))} rows"
    if not isinstance(value, np.ndarray | np.generic):
        return "" if value is None else brief(value, 19)
    if 0 < value.size <= 4 and value.ndim <= 2:
        text = in_full(value, 3 if value.ndim else 4)
        text = text[1:-1].replace("] [", "; ") if value.ndim == 2 and value.dtype != object else text
        if not value.ndim or len(text) <= 19:
            return _typeset(text)[:24]
    if kind := flaw(value):
        return f"has {kind}"
    return f"norm {_typeset(number(norm(value), 3))}" if gradient else shape_text(value.shape)


def norm(gradient: Any) -> float:
    if isinstance(gradient, IndexedSlicesValue):  # a row may be there twice
        rows, places = np.unique(gradient.indices, return_inverse=True)
        gradient = dense(IndexedSlicesValue(gradient.values, places, [len(rows), *gradient.values.shape[1:]]))
    if not isinstance(gradient, np.ndarray | np.generic):
        return 0.0
    largest = float(np.max(np.abs(gradient), initial=0))  # divided out, so that no square overflows
    return largest * float(np.linalg.norm(gradient.astype(float) / largest)) if 0 < largest < math.inf else largest


def gauge(size: float) -> dict[str, Any]:
    """A gradient's norm, and how full its bar is, on a scale from 1e−8 to 1e8."""
    power = math.log10(size) if 0 < size < math.inf else -math.inf if size == 0 else math.inf
    health = "vanishing" if power < -4 else "exploding" if power > 3 else ""
    return {"norm": f"norm {_typeset(number(size, 3))}", "fill": min(max(power / 16 + 0.5, 0.02), 1), "health": health}


def _figure(value: Any) -> dict[str, Any]:
    if isinstance(value, IndexedSlicesValue):
        sizes = np.asarray(value.dense_shape).tolist()
        if math.prod(sizes) > math.prod(_HEAT):
            return _figure(value.values) | {"shape": f"rows {brief(value.indices, 24)} of {shape_text(sizes)}"}
        value = dense(value)
    if not isinstance(value, np.ndarray | np.generic) or not value.ndim or not value.size:
        return {"text": _typeset(brief(value))}
    table = np.atleast_2d(value).reshape(len(np.atleast_2d(value)), -1)
    shape = shape_text(value.shape)
    if value.ndim <= 2 and table.shape[0] <= _GRID[0] and table.shape[1] <= _GRID[1]:
        return {"cells": [[_typeset(number(item, 3 if table.size > 4 else 4)) for item in row] for row in table]}
    first = " ".join(number(item, 3) for item in value.flat[:3]) + " …" * (value.size > 3)
    summary = {"shape": shape, "extent": _typeset(extent(value)), "first": _typeset(first)}
    return summary if value.dtype == object else summary | {"heat": _heat(table)}


def _heat(table: Array) -> list[str]:
    """A letter for each of some evenly spaced elements: "a" is the most negative, "m" 0, "y" the most positive."""
    rows, columns = (np.unique(np.arange(most) * size // most) for size, most in zip(table.shape, _HEAT))
    sample = table[np.ix_(rows, columns)].astype(float)
    # Each stands for a patch of the table, and is "!" if there is a nan or an inf anywhere in that.
    finite = np.logical_and.reduceat(np.logical_and.reduceat(np.isfinite(table), rows), columns, axis=1)
    sample[~finite] = 0
    levels = np.sign(sample) * np.ceil(12 * (abs(sample) / (abs(sample).max() or 1)))
    letters = np.where(finite, levels + ord("m"), ord("!")).astype(np.uint8)
    return [row.tobytes().decode() for row in letters]

"""Ops as mathematics: each op's formula filled in, with the brackets that its terms need."""

import inspect
import re
from collections.abc import Mapping, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

from minigraph.core.graph.dtypes import DType
from minigraph.core.graph.graph import Operation
from minigraph.core.graph.opdef import Array, OpDef
from minigraph.debug.text.values import in_full
from minigraph.ops.helpers.traits import slots, traits_of

_LONGEST = 600  # a value that a rule uses twice is written twice, so the text could double with each op


class Binds(IntEnum):
    """How tightly a piece of text holds together. It needs brackets in a place that asks for more."""

    LOGIC = 0
    COMPARISON = 1
    SUM = 2
    MATRIX_PRODUCT = 3
    PRODUCT = 4
    SIGN = 5
    DERIVATIVE = 6  # dL/dx
    POWER = 7
    ATOM = 8


class Term(NamedTuple):
    text: str
    binds: Binds = Binds.ATOM

    def within(self, place: int) -> str:
        return self.text if self.binds >= place else f"({self.text})"


_BETWEEN = {
    **dict.fromkeys(["and", "or", "←", "if", "else"], Binds.LOGIC),
    **dict.fromkeys(["=", "≠", "<", "≤", ">", "≥"], Binds.COMPARISON),
    **dict.fromkeys("+−-", Binds.SUM),
    **dict.fromkeys(["·", "⊙", "*", "×", "/", "mod"], Binds.PRODUCT),
    "@": Binds.MATRIX_PRODUCT,  # shown as a dot
    **dict.fromkeys(["^", "**"], Binds.POWER),
}
_SLOT = re.compile(r"\{(\d+)\}")
_RAISED = re.compile(r"[⁰¹²³⁴⁵⁶⁷⁸⁹⁻ᵀ^]|\*\*")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|⌊[^⌊]*⌋|⌈[^⌈]*⌉|\|[^|]*\|")


def constant_term(value: Array) -> Term:
    text = in_full(value)
    return Term("−" + text[1:], Binds.SIGN) if text[0] == "-" else Term(text)


def filled(formula: str, terms: Sequence[Term]) -> Term:
    """Put terms in a formula's slots, with the brackets that they need there."""
    pieces, binds = _parsed(formula)
    if len(pieces) == 3 and pieces[0] == pieces[2] == "":
        return terms[int(pieces[1][0])]
    texts = []
    for piece in pieces:
        if isinstance(piece, str):
            texts.append(piece.replace(" @ ", " · "))
        else:
            slot, place, after_operator = piece
            term = terms[slot]
            texts.append(f"({term.text})" if after_operator and term.text[0] == "−" else term.within(place))
    text = "".join(texts)
    return Term(text, binds) if len(text) <= _LONGEST else Term("…")


@lru_cache(maxsize=1024)
def _parsed(formula: str) -> tuple[list[Any], Binds]:
    """Text and slots in turn, and how tightly the whole binds. A slot is (input, place, follows an operator)."""
    pieces: list[Any] = _SLOT.split(formula)
    for at in range(1, len(pieces), 2):
        before, after = pieces[at - 1], pieces[at + 1]
        left, right = _left_place(before), _right_place(after)
        pieces[at] = (int(pieces[at]), max(left, right), left >= Binds.SUM)
    outside, count = formula, 1
    while count:
        outside, count = _BRACKETED.subn("_", outside)
    levels = [_BETWEEN.get(word, Binds.ATOM) for word in outside.split()]
    levels += [Binds.POWER] if _RAISED.search(outside) or "√" in outside else []
    levels += [Binds.SIGN] if outside[0] in "−-" else []
    if (
        re.search(r"^not | mod ", outside)
        or (min(levels) > Binds.POWER and " " in outside)
        or re.search(r"\S[-+*/]\S", outside)
    ):
        levels.append(Binds.LOGIC)  # when in doubt, use brackets
    return pieces, min(levels)


def _left_place(before: str) -> int:
    word = (before.split() or [""])[-1]
    if word == "not" or word.endswith(("√", "^", "**")):
        return Binds.ATOM
    if word == "@":
        return Binds.SIGN
    if word.endswith("/"):
        return Binds.POWER
    if word.endswith(("−", "-")):
        return Binds.MATRIX_PRODUCT
    level = _BETWEEN.get(word, _BETWEEN.get(word[-1:]) if not word.endswith("=") else None)
    if level is None:
        return Binds.ATOM if word[-1:].isalnum() else 0  # as in 3{0}
    return level if level is Binds.SUM else level + 1


def _right_place(after: str) -> int:
    word = (after.split() or [""])[0]
    if _RAISED.match(word) or after.startswith("["):
        return Binds.ATOM
    if word == "@":
        return Binds.SIGN
    level = _BETWEEN.get(word, _BETWEEN.get(word[:1]))
    return 0 if level is None else level + (level <= Binds.COMPARISON)


def written(op: Operation, terms: Sequence[Term], values: Mapping[Any, Any] | None = None, output: int = 0) -> Term:
    """One output of an op, in terms of its inputs. With the `values` of a run, shape bookkeeping is made plain."""
    values, traits = values or {}, traits_of(op.definition)
    if output == 1 and traits.second_output:
        return filled(traits.second_output, terms)
    shapes = [getattr(values.get(tensor), "shape", tensor.dims) for tensor in op.inputs]
    known = [values.get(tensor, tensor.known) for tensor in op.inputs]
    formula = (traits.formula_for and traits.formula_for(op, shapes, known)) or op.definition.formula
    if not formula or any(int(slot) >= len(terms) for slot in _SLOT.findall(formula)):
        formula = f"{op.type}({', '.join(slots(len(terms)))})"
    if _is_call(formula) and (settings := _settings(op)):
        formula = f"{formula[:-1]}, {settings})"
    if op.definition.elementwise and len(shapes) > 1 and all(shapes):  # a dot would read as a matrix product
        formula = formula.replace("·", "⊙")
    term = filled(formula, terms)
    several = len(op.outputs) > 1 and not traits.second_output
    return Term(f"{term.within(Binds.ATOM)}[{output}]") if several else term


def _is_call(formula: str) -> bool:
    return bool(re.fullmatch(r"\w+\([^()]+\)", formula))


def _settings(op: Operation) -> str:
    """The plain attributes that are not at their kernel's default, such as alpha=0.2."""
    if op.definition.stateful or not op.attrs:
        return ""
    defaults = _defaults(op.definition)
    shown = {
        name: f"{value:.4g}" if isinstance(value, float) else repr(value)
        for name, value in op.attrs.items()
        if name in defaults and isinstance(value, int | float | str | tuple) and not isinstance(value, DType)
        if value != defaults[name] and value != ()
    }
    return ", ".join(f"{name}={text}" for name, text in shown.items() if "{" not in text and len(text) < 40)


@lru_cache(maxsize=256)
def _defaults(definition: OpDef) -> dict[str, Any]:
    if not inspect.isfunction(definition.kernel):
        return {}
    return {name: parameter.default for name, parameter in inspect.signature(definition.kernel).parameters.items()}

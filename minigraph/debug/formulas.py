"""Ops as mathematics. A rule's text is put together from the formulas of the ops that it built, so it cannot drift."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from minigraph.core.graph.dims import Dims
from minigraph.core.graph.dtypes import DType
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef
from minigraph.core.ops.broadcasting import stretched_axes
from minigraph.debug.showing import in_full
from minigraph.ops.array.slicing import decoded_index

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
    **dict.fromkeys(["·", "⊙", "*", "×", "@", "/", "mod"], Binds.PRODUCT),
    **dict.fromkeys(["^", "**"], Binds.POWER),
}
_SLOT = re.compile(r"\{(\d+)\}")
_RAISED = re.compile(r"[⁰¹²³⁴⁵⁶⁷⁸⁹⁻ᵀ^]|\*\*")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|⌊[^⌊]*⌋|⌈[^⌈]*⌉|\|[^|]*\|")
_PRODUCTS = ("Mul", "MulNoNan", "ReluGrad", "SoftmaxCrossEntropyWithLogits")  # whose dot is element by element
# The second output of a cross-entropy op is its slope.
SECOND_OUTPUTS = {
    "SoftmaxCrossEntropyWithLogits": "softmax({0}) − {1}",
    "SparseSoftmaxCrossEntropyWithLogits": "softmax({0}) − one_hot({1})",
}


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
            texts.append(piece)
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
    level = _BETWEEN.get(word, _BETWEEN.get(word[:1]))
    return 0 if level is None else level + (level <= Binds.COMPARISON)


def written(op: Operation, terms: Sequence[Term], values: Mapping[Any, Any] | None = None, output: int = 0) -> Term:
    """One output of an op, in terms of its inputs. With the `values` of a run, shape bookkeeping is made plain."""
    values = values or {}
    shapes = [_shape(tensor, values) for tensor in op.inputs]
    if output == 1 and op.type in SECOND_OUTPUTS:
        return filled(SECOND_OUTPUTS[op.type], terms)
    if op.type in ("MatMul", "BatchMatMulV2"):
        flips = op.attrs["transpose_a"], op.attrs["transpose_b"]
        factors = [filled("{0}ᵀ", [term]) if flip else term for term, flip in zip(terms, flips)]
        product = filled("{0} · {1}", [Term(factors[0].within(Binds.SIGN)), factors[1]])
        return product._replace(binds=Binds.MATRIX_PRODUCT)
    formula = _special_formula(op, shapes, values) or op.definition.formula
    if not formula or any(int(slot) >= len(terms) for slot in _SLOT.findall(formula)):
        slots = [f"{{{slot}}}" for slot in range(min(len(terms), 8))] + ["…"] * (len(terms) > 8)
        formula = f"{op.type}({', '.join(slots)})"
    if formula.endswith(")") and (settings := _settings(op)):
        formula = f"{formula[:-1]}, {settings})" if _is_call(formula) else formula
    if op.type in _PRODUCTS and all(shapes):  # a dot between two arrays would read as a matrix product
        formula = formula.replace("·", "⊙")
    term = filled(formula, terms)
    several = len(op.outputs) > 1 and op.type not in SECOND_OUTPUTS
    return Term(f"{term.within(Binds.ATOM)}[{output}]") if several else term


def _shape(tensor: Tensor, values: Mapping[Any, Any]) -> Dims:
    return getattr(values.get(tensor), "shape", tensor.dims)


def _special_formula(op: Operation, shapes: list[Any], values: Mapping[Any, Any]) -> str | None:
    """For the few ops whose formula depends on their attributes or on the shapes of a run."""
    known = [values.get(tensor, tensor.known) for tensor in op.inputs]
    formula = op.definition.formula
    if op.type == "Unbroadcast" and all(shape is not None and None not in shape for shape in shapes):
        axes = stretched_axes(*shapes)
        if len(axes) in (0, len(shapes[0])):
            return "sum({0})" if axes else "{0}"
        return f"sum({{0}}, axis={axes[0] if len(axes) == 1 else axes})"
    is_reduction = formula.endswith("({0}, axis={1})") and shapes[0] is not None and known[1] is not None
    if is_reduction and np.size(known[1]) == len(shapes[0]):
        return formula.replace(", axis={1}", "")
    if op.type == "StridedSlice" and all(bound is not None for bound in known[1:]):
        index = decoded_index(known[1], known[2], known[3], op.attrs)
        return f"{{0}}[{', '.join(map(_index_text, index[:-1] if index[-1] is ... and index[1:] else index))}]"
    if op.type == "AddN" and len(shapes) <= 8:
        return " + ".join(f"{{{slot}}}" for slot in range(len(shapes)))
    if op.type == "ConcatV2" and len(shapes) <= 9:
        *parts, axis = (f"{{{slot}}}" for slot in range(len(shapes)))
        return f"concat({', '.join(parts)}, axis={axis})"
    if op.type == "Cast":
        return f"{op.attrs['DstT'].name}({{0}})"
    return {"StopGradient": "stop_gradient({0})", "If": "cond({0}, …)"}.get(op.type)


def _index_text(item: Any) -> str:
    if not isinstance(item, slice):
        return "..." if item is ... else str(item)
    parts = [item.start, item.stop] + [item.step] * (item.step != 1)
    return ":".join("" if part is None else str(part) for part in parts)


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


def rule_terms(
    ops: Iterable[Operation],
    leaf: Callable[[Tensor], Term],
    values: Mapping[Any, Any] | None = None,
    count: bool = False,
) -> dict[Tensor, Term]:
    """Each output of these ops, oldest first, written out down to the tensors that they were given.

    With `count`, a shape or a count is given as its value.
    """
    terms: dict[Tensor, Term] = {}
    for op in ops:
        inputs = [terms.get(tensor) or leaf(tensor) for tensor in op.inputs]
        for tensor in op.outputs:
            if count and values and tensor in values and op.type in ("Shape", "Size", "Count", "KeptShape"):
                terms[tensor] = constant_term(values[tensor])
            elif op.type != "Const":
                terms[tensor] = written(op, inputs, values, tensor.value_index)
            else:
                terms[tensor] = constant_term(tensor.known) if op.attrs["value"].size <= 8 else Term("constant")
    return terms

"""The lines of a listing as they are written, and how each value is spelt in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Spec
from minigraph.core.run.plan import Plan
from minigraph.debug.listing.namespace import Namespace
from minigraph.debug.naming.names import Names, named_on_purpose
from minigraph.debug.naming.user_names import data_name, scopes
from minigraph.debug.text.values import brief


@dataclass
class Line:
    depth: int
    code: str  # empty for a heading
    comment: str = ""
    op: Operation | None = None
    inputs: Sequence[str] = ()  # an expression for each
    targets: Sequence[str] = ()  # the names that it assigns
    backward: bool = False


class Lines:
    def __init__(self, ops: list[Operation]) -> None:
        self.names = Names(ops, reserved=["np", "run"])
        self.words = Namespace(self.names)
        self.lines: list[Line] = []
        self.spelling: dict[Spec, str] = {}  # the expression for each value, at the line being written
        self.assigned: dict[Spec, str] = {}  # the local that was first given each value
        self.constants: dict[str, str] = {}  # what each named one holds
        self._scopes = list(scopes())
        self._waiting: dict[Spec, Any] = {}  # constants that no line has used yet
        self.used: set[Spec] = set()
        self.locals: set[str] = set()
        self.depth, self.heading, self.backward = 1, "", False

    def body(self, plan: Plan, owner: Operation | None) -> list[str]:
        """Write a plan's steps, and return an expression for each of its results."""
        raise NotImplementedError

    # Values

    def local(self, value: Spec, text: str = "fed") -> str:
        name = self.names[value] if isinstance(value, Tensor) else self.names.unique(text)
        self.spelling[value] = self.assigned[value] = name
        return name

    def spelt(self, value: Spec) -> str:
        if value not in self.spelling:
            self.spelling[value] = self._constant(value, self._waiting[value])
        return self.spelling[value]

    def _constant(self, value: Spec, array: Any) -> str:
        """A small one with no name of its own is written in place."""
        if array is None:
            return "None"
        if not isinstance(value, Tensor):
            return self.words.word("shaped_" + "x".join(map(str, array.shape)), array, (array.shape, array.dtype))
        if value.holds_cell or value in self.names.own:
            name = self.names[value]
            self.words.values[name] = array
        elif word := self._word_for(value.op):  # the same numbers by the same name are one global
            name = self.words.word(word, array, (array.dtype, array.shape, array.tobytes()))
        else:
            literal = self.words.literal(array)
            if literal:
                return literal
            name = self.words.word(self.names[value].rstrip("_0123456789") + "_array", array)
        if not value.holds_cell:
            self.constants[name] = f"{value.summary():<20}{brief(array)}"
        return name

    def _word_for(self, constant: Operation) -> str | None:
        if constant.step or constant.attrs["value"].dtype == object:
            return None
        given = constant.name.rpartition("/")[2] if named_on_purpose(constant) else None
        return given or data_name(constant, self._scopes)

    # Lines

    def write(self, code: str, comment: str = "", **more: Any) -> None:
        self.lines.append(Line(self.depth, code, comment, backward=self.backward, **more))
        self.locals.update(self.lines[-1].targets)

    def skip_line(self) -> None:
        self.lines.append(Line(0, ""))

    def assign(self, pairs: Sequence[tuple[str, str]], comment: str = "") -> None:
        pairs = [(target, value) for target, value in pairs if target != value]
        if pairs:
            targets, values = zip(*pairs)
            self.write(f"{', '.join(targets)} = {', '.join(values)}", comment, targets=targets)

    def begin(self, heading: str, backward: bool) -> None:
        if heading != self.heading:
            first = self.lines[-1].code.endswith(":") if self.lines else True
            self.lines += [Line(0, "")] * (not first) + [Line(self.depth, "", heading)]
        self.heading, self.backward = heading, backward

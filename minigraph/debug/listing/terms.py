"""Expressions. Each is written twice: as NumPy for the reader, and as calls of the ops' own kernels for the debugger.

So stepping through a run cannot change a bit of its results, nor the error that it ends in.
"""

import ast
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from minigraph.core.graph import dims
from minigraph.core.ops.broadcasting import BROADCAST_TO
from minigraph.core.ops.state import Cell
from minigraph.debug.listing import helpers
from minigraph.debug.listing.calls import Call, Value
from minigraph.debug.listing.literals import array_text, number_text, only_number
from minigraph.debug.listing.namespace import Namespace
from minigraph.debug.listing.spelling import template_of
from minigraph.debug.naming.names import Names
from minigraph.ops.array.joining import PACK

_SLOT = re.compile(r"\{(\w+)(?:\[(\d+)\])?\}")


@dataclass
class Term:
    text: str
    code: str
    calls: list[Call] = field(default_factory=list)  # that are folded into it; the last gives its value
    parts: list["Term"] = field(default_factory=list)  # the inputs of that call, as the text has them
    reads: frozenset[str] = frozenset()


class Terms:
    def __init__(self, names: Names, wrapper: str) -> None:
        self.names, self.words = names, Namespace(names)
        self.wrapper = wrapper  # the name of a function that the code passes each result through, if any
        self.things: list[Any] = []  # what the code reaches as _things[i]
        self.named: dict[Value, str] = {}
        self.constants: dict[str, Any] = {}

    def name_of(self, value: Value) -> str:
        if value not in self.named:
            self.named[value] = self._new_name(value)
        return self.named[value]

    def _new_name(self, value: Value) -> str:
        if value.named_as:
            return self.name_of(value.named_as)
        if value.gradient_of and not (value.is_part and len(value.users) > 1 and value.tensor is not None):
            return self.names.totals[value.gradient_of]  # a part that is only added to shares the name of the sum
        if value.tensor is not None and not value.wish:
            return self.names[value.tensor]
        if value.item:
            return self.names.unique(f"each_{self.name_of(value.item) if value.item.makers else 'value'}")
        return self.names.unique(value.wish or "value")

    def leaf(self, value: Value) -> Term:
        """For a constant, or a value that already has a name."""
        if value.makers or value in self.named:
            return Term(self.name_of(value), self.name_of(value), reads=frozenset([self.name_of(value)]))
        if value.is_literal and (text := array_text(value.constant)):
            return Term(text, self.thing(value.constant))
        if isinstance(value.constant, Cell):
            name = self.words.word(f"{self.names.of_value(value.constant.op.outputs[0])}_storage", value.constant)
            return Term(name, name)
        if value.tensor is not None and value.tensor in self.names.own:
            name = self.names[value.tensor]
            self.words.values[name] = value.constant
        else:
            name = self.words.constant(value.wish or "constant", value.constant)
        self.constants[name] = value.constant
        return Term(name, name)

    def thing(self, thing: Any) -> str:
        self.things.append(thing)
        return f"_things[{len(self.things) - 1}]"

    def template(self, call: Call) -> str:
        template = template_of(call)
        call.is_operator = template is not None and not re.search(r"\{[a-z]", template)
        return template or self.words.template(call)

    def term(self, call: Call, template: str, inputs: list[Term]) -> Term:
        parts = _unstretched(call, inputs) if "{" in template and call.is_operator else inputs

        def fill(slot: re.Match[str]) -> str:
            if not slot[1].isdigit():
                return self.words.word(slot[1], getattr(helpers, slot[1]))
            part = parts[int(slot[1])]
            if slot[2] is None:
                return f"({part.text})"
            is_stack = part.calls and part.calls[-1].definition is PACK
            item = part.parts[int(slot[2])].text if is_stack else f"({part.text})[{slot[2]}]"
            return re.sub(r"^np\.int\d+\((-?\d+)\)$", r"\1", item)

        text = ast.unparse(ast.parse(_SLOT.sub(fill, template), mode="eval"))  # which drops needless brackets
        calls = [inner for part in inputs for inner in part.calls]
        return Term(text, self.code(call, inputs), [*calls, call], parts, frozenset().union(*(x.reads for x in inputs)))

    def code(self, call: Call, inputs: list[Term]) -> str:
        """The global `_call` tells which call is running, and on what. No frame comes between it and its kernel."""
        kernel, arguments = self.thing(partial(call.kernel, **call.attrs)), ", ".join(x.code for x in inputs)
        return f"{self.wrapper}({kernel}(*(_call := ({self.thing(call)}, {arguments}))[1:]))"


def repeated(template: str) -> list[int]:
    """The inputs that a template has more than once."""
    counts = Counter(slot for slot, item in _SLOT.findall(template) if slot.isdigit() and not item)
    return [int(slot) for slot, count in counts.items() if count > 1]


def _unstretched(call: Call, inputs: list[Term]) -> list[Term]:
    """Leave to NumPy what it does anyway: it broadcasts, and gives a bare number the type of the array beside it."""
    parts, type = list(inputs), call.definition.type
    if not (call.definition.elementwise or type in ("Select", "AssignAdd", "AssignSub")) or len(inputs) < 2:
        return parts
    shapes, is_typed = [x.dims for x in call.inputs], [True] * len(parts)
    for place in reversed(range(type == "Select", len(parts))):
        x, part = call.inputs[place], parts[place]
        others = [other for other in range(len(parts)) if other != place]
        if x.is_literal and (number := only_number(x.constant)) is not None:
            has_type = any(is_typed[other] and call.inputs[other].dtype is x.dtype for other in others)
            is_bare = has_type and type not in ("ReluGrad", "MulNoNan") and number.dtype.kind != "b"
            shape, text = (), number_text(number) if is_bare else array_text(number) or ""
        elif part.calls and part.calls[-1].definition is BROADCAST_TO:
            shape, text, is_bare = part.calls[-1].inputs[0].dims, part.parts[0].text, False  # type: ignore[assignment]
        else:
            continue
        whole: Any = shape
        for other in others[type == "Select" :]:
            whole = dims.broadcast(whole, shapes[other]) if dims.is_full(call.outputs[0].dims) else None
        if x.dims == () or (whole is not None and whole == call.outputs[0].dims):
            parts[place], shapes[place], is_typed[place] = Term(text, ""), shape, not is_bare
    return parts

"""What a listing is made of, before it is text: a flat list of calls, each inside some branch or loop, or none."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from minigraph.core.autodiff import BackwardPass
from minigraph.core.graph.dims import Dims
from minigraph.core.graph.dtypes import DType
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import OpDef, Spec
from minigraph.core.ops.basic import unchanged
from minigraph.core.run.transfers import Transfer


class Section(NamedTuple):
    heading: str
    backward: bool = False


class Value(Spec):
    constant: Any = None  # an array, a variable's Cell or None, if no call makes it and it is not an argument
    is_literal = False  # a constant with no name, which is written in place and may be folded
    is_measured = False  # it follows from shapes alone
    needs_name = False
    wish = ""  # what to call it, if its tensor does not say
    named_as: Value | None = None
    gradient_of: tuple[BackwardPass, Tensor] | None = None
    is_part = False  # of that gradient: more will be added to it
    item: Value | None = None  # for a loop's list of saved values, what each turn saved

    def __init__(self, dtype: DType, dims: Dims, tensor: Spec | None = None) -> None:
        super().__init__(dtype, dims)
        self.tensor = tensor if isinstance(tensor, Tensor) else None
        self.makers: list[Call] = []  # each branch assigns a cond's result, and each turn a loop's variable
        self.users: list[Call] = []


@dataclass(eq=False)
class Call:
    definition: OpDef
    kernel: Any
    inputs: list[Value]
    outputs: list[Value]
    attrs: dict[str, Any]
    op: Operation
    section: Section
    within: Call | None  # the `if`, `else`, `while` or `for`
    returns_list: bool = False
    needs: list[Call] = field(default_factory=list)  # besides the makers of its inputs
    template: str = ""  # its text, if that is not its op's usual one
    is_operator: bool = True  # its text is plain NumPy, so there is no kernel worth stepping into

    @cached_property
    def depth(self) -> int:
        return self.within.depth + 1 if self.within else 1


def _syntax(type: str) -> OpDef:
    return Transfer(type, unchanged, stateful=False)


# Python's own statements, as calls
ALIAS = _syntax("alias")  # b = a
VARIABLE = _syntax("variable")  # a variable's value before the run; the text takes it as given
IF, ELSE, WHILE, UNTIL, FOR = map(_syntax, ["if", "else", "while", "until", "for"])
CARRY = _syntax("carry")  # the loop's variables, for the next turn
APPEND = _syntax("append")
RETURN = _syntax("return")
OPENERS = (IF, ELSE, WHILE, FOR)

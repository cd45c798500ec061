"""The op record: everything that minigraph knows about one type of op, in one place."""

from __future__ import annotations

import sys
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, TypeAlias

from minigraph.graph.dims import Dims, Size, show
from minigraph.graph.dtypes import ANY, DType, Kind
from minigraph.graph.tensor_shape import TensorShape, as_dims

Array: TypeAlias = Any  # an np.ndarray or, as NumPy gives for rank 0, an np.generic scalar


class Spec:
    """What is known about a value before it is computed. Shape rules take these and return them."""

    known: Array | None = None  # the value itself, if it cannot vary
    partial: tuple[Size, ...] | None = None  # an integer vector with gaps, such as the shape (?, 784)
    holds_cell = False  # the value is a variable's storage, not an array
    variable: Any = None  # the variable's op, if the value is whatever that variable holds when it is used

    def __init__(self, dtype: DType, dims: Dims | TensorShape | list[Size]) -> None:
        self.dtype = dtype
        self.dims: Dims = dims if isinstance(dims, tuple) else as_dims(dims)

    @property
    def shape(self) -> TensorShape:
        return TensorShape(self.dims)

    def summary(self) -> str:
        return f"{self.dtype.name} {show(self.dims)}"


def same_as_input(x: Spec, *others: Spec, **attrs: Any) -> Spec:
    """The commonest shape rule."""
    return Spec(x.dtype, x.dims)


def not_differentiable(op: Any, *grads: Any) -> tuple[()]:
    """The gradient rule of an op that no gradient passes through, such as floor."""
    return ()


class Write(Enum):
    """How an op changes a variable."""

    OVERWRITE = "overwrite"
    ADD = "add"  # it builds on the value that it finds


@dataclass(frozen=True, eq=False)
class OpDef:
    """One type of op. Arrays are passed by position and attributes by keyword."""

    type: str
    kernel: Callable[..., Any]  # kernel(*arrays, **attrs) -> an array, or a list of them. It never changes an input.
    infer: Callable[..., Spec | list[Spec]] = same_as_input  # infer(*specs, **attrs); raises ValueError on a mismatch
    gradient: Callable[..., Any] | None = None  # gradient(op, *grads) -> one per input. None: no rule was written.
    inputs: Mapping[str, Kind] = field(default_factory=lambda: {"x": ANY})  # "*name" takes any number of inputs
    formula: str = ""  # the forward maths, with {0}, {1}... for the inputs
    elementwise: bool = False  # inputs broadcast against each other, which autodiff undoes
    takes_sparse: bool = False  # the gradient rule gets an IndexedSlices as it is, not made dense
    shape_only: Container[int] = ()  # inputs of which the kernel reads only the shape
    fresh: bool = False  # results are new arrays, and no input is kept; true of all ufuncs anyway
    stateful: bool = False  # the same inputs may give another result, or running has an effect
    state: Callable[..., Any] | None = None  # state(op) is made once per session; the kernel gets it, not the attrs
    cell_inputs: Container[int] = ()  # inputs at which a variable arrives as its storage, unread
    writes: Write | None = None  # the first input is a variable, and the result is its new value
    may_be_unset: bool = False  # the first input is a variable that need not have a value, so it may come as a Cell
    is_users: bool = field(init=False)  # defined outside minigraph, so each run checks what its kernel does

    def __post_init__(self) -> None:
        if not (isinstance(self.inputs, Mapping) and all(isinstance(kind, Kind) for kind in self.inputs.values())):
            raise TypeError('inputs maps each name to a kind, as in {"a": tf.dtypes.FLOAT, "b": tf.dtypes.FLOAT}.')
        caller = sys._getframe(2)
        while (defined_in := caller.f_globals.get("__name__", "")) == "dataclasses" and caller.f_back:
            caller = caller.f_back  # look past replace()
        object.__setattr__(self, "is_users", not defined_in.startswith("minigraph."))
        if not self.is_users:
            OPS[self.type] = self


OPS: dict[str, OpDef] = {}

# The functions behind +, [] and so on. The ops package fills this in, so that tensors need not import it.
OPERATORS: dict[str, Callable[..., Any]] = {}

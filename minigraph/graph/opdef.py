"""The op record: everything that minigraph knows about one type of op, in one place."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from minigraph.graph.dims import Dims, Size, show
from minigraph.graph.dtypes import ANY, DType, Kind

Array: TypeAlias = Any  # an np.ndarray or, as NumPy gives for rank 0, an np.generic scalar


class Spec:
    """What is known about a value before it is computed. Shape rules take these and return them."""

    known: Array | None = None  # the value itself, if it cannot vary
    partial: tuple[Size, ...] | None = None  # an integer vector with gaps, such as the shape (?, 784)
    holds_cell = False  # the value is a variable's storage, not an array

    def __init__(self, dtype: DType, dims: Dims) -> None:
        self.dtype = dtype
        self.dims = dims

    def summary(self) -> str:
        return f"{self.dtype.name} {show(self.dims)}"


def same_as_input(x: Spec, *others: Spec, **attrs: Any) -> Spec:
    """The commonest shape rule."""
    return Spec(x.dtype, x.dims)


def not_differentiable(op: Any, *grads: Any) -> tuple[()]:
    """The gradient rule of an op that no gradient passes through, such as floor."""
    return ()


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
    shape_only: Container[int] = ()  # inputs of which the kernel reads only the shape
    fresh: bool = False  # results are new arrays, and no input is kept; true of all ufuncs anyway
    stateful: bool = False  # the same inputs may give another result, or running has an effect
    state: Callable[..., Any] | None = None  # state(op) is made once per session; the kernel gets it, not the attrs
    cell_inputs: Container[int] = ()  # inputs at which a variable arrives as its storage, unread

    def __post_init__(self) -> None:
        OPS[self.type] = self

    @cached_property
    def is_users(self) -> bool:
        """Is the kernel code of the user's own?"""
        module = getattr(self.kernel, "__module__", None) or ""
        return not (isinstance(self.kernel, np.ufunc) or module.startswith("minigraph."))


OPS: dict[str, OpDef] = {}

# The functions behind +, [] and so on. The ops package fills this in, so that tensors need not import it.
OPERATORS: dict[str, Callable[..., Any]] = {}

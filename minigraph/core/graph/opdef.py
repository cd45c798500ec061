"""The op record: everything that minigraph knows about one type of op, in one place."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from . import hooks
from .dims import Dims, Size, as_dims, show
from .dtypes import ANY, DType, Kind

Array: TypeAlias = Any  # an np.ndarray or, as NumPy gives for rank 0, an np.generic scalar


class Spec:
    """What is known about a value before it is computed. Shape rules take these and return them."""

    known: Array | None = None  # the value itself, if it cannot vary
    partial: tuple[Size, ...] | None = None  # an integer vector with gaps, such as the shape (?, 784)

    def __init__(self, dtype: DType, dims: Any) -> None:
        self.dtype = dtype
        self.dims: Dims = dims if isinstance(dims, tuple) else as_dims(dims)

    @property
    def shape(self) -> Any:
        return hooks.tensor_shape(self.dims)

    def summary(self) -> str:
        return f"{self.dtype.name} {show(self.dims)}"


def same_as_input(x: Spec, *others: Spec, **attrs: Any) -> Spec:
    """The commonest shape rule."""
    return Spec(x.dtype, x.dims)


def not_differentiable(op: Any, *grads: Any) -> tuple[()]:
    """The gradient rule of an op that no gradient passes through, such as floor."""
    return ()


@dataclass(eq=False)
class OpDef:
    """One type of op. Arrays are passed by position and attributes by keyword."""

    type: str
    kernel: Callable[..., Any]  # kernel(*arrays, **attrs) -> an array, or a list of them. It never changes an input.
    infer: Callable[..., Spec | list[Spec]] = same_as_input  # infer(*specs, **attrs); raises ValueError on a mismatch
    gradient: Callable[..., Any] | None = None  # gradient(op, *grads) -> one per input. None: no rule was written.
    inputs: Mapping[str, Kind] = field(default_factory=lambda: {"x": ANY})  # "*name" takes any number of inputs
    formula: str = ""  # the forward maths, with {0}, {1}... for the inputs

    elementwise: bool = False  # inputs broadcast against each other, which autodiff undoes
    stateful: bool = False  # the same inputs may give another result, or running has an effect
    shape_only: Container[int] = ()  # inputs of which the kernel reads only the shape
    traits: Any = None  # for the library around the core, which alone looks at it

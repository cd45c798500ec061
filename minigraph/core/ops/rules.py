"""What the op files share: small helpers for shape rules, kernels and public functions."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, Protocol, TypeAlias

import numpy as np

from ..graph import dims, hooks
from ..graph.build import build, convert_to_tensor
from ..graph.dims import Dims, Size
from ..graph.dtypes import FLOAT, NUMBER, DType, Kind
from ..graph.graph import Operand, Operation, Tensor
from ..graph.opdef import OpDef, Spec
from ..graph.operators import TensorLike
from ..graph.scopes import name_scope

Gradients: TypeAlias = Sequence[Tensor | None]  # one per input; missing ones at the end count as None


def require(condition: Any, problem: str = "the shapes do not fit") -> None:
    """For what NumPy would accept but TensorFlow does not. A failed run asks the shape rule for the details."""
    if not condition:
        raise ValueError(problem)


# Shape rules and gradient rules that several ops use


def broadcast_shapes(*inputs: Spec, **attrs: Any) -> Spec:
    return Spec(inputs[0].dtype, reduce(dims.broadcast, [spec.dims for spec in inputs]))


def one_number(x: Spec, *others: Spec) -> Spec:
    return Spec(x.dtype, ())


def shaped_like_second(grad: Spec, like: Spec, *others: Spec, **attrs: Any) -> Spec:
    """For an op that brings a gradient back to the shape of a forward input."""
    return Spec(grad.dtype, like.dims)


def pass_through(op: Operation, grad: Tensor) -> Gradients:
    return [grad]


# Integer inputs, such as shapes and axes, whose values may be known before the run

MOST_STATIC_INTS = 64  # no shape has more axes


def static_ints(spec: Spec) -> tuple[Size, ...] | None:
    """An integer tensor's elements with None for each unknown one, or None if even their number is unknown."""
    if spec.known is not None:
        return tuple(spec.known.ravel().tolist())
    count = dims.count(spec.dims)
    return spec.partial or (None if count is None or count > MOST_STATIC_INTS else (None,) * count)


def known_ints(spec: Spec) -> tuple[int, ...] | None:
    return None if spec.known is None else tuple(spec.known.ravel().tolist())


def static_shape(spec: Spec) -> Dims:
    """The shape that an integer vector describes."""
    dims.with_rank(spec.dims, 1, "a shape (write [n], not n)")
    sizes = static_ints(spec)
    require(all(size is None or size >= 0 for size in sizes or ()), f"the shape {sizes} has a negative size")
    return sizes


def int_vector(dtype: DType, items: tuple[Size, ...] | None) -> Spec:
    spec = Spec(dtype, (None if items is None else len(items),))
    if dims.is_full(items):
        spec.known = np.array(items, dtype.numpy)
    else:
        spec.partial = items
    return spec


def unknown_sizes(spec: Spec) -> Dims:
    """The rank of `spec`, and nothing more."""
    return None if spec.dims is None else (None,) * len(spec.dims)


# Defining elementwise ops


class Unary(Protocol):
    definition: OpDef

    def __call__(self, x: TensorLike, name: str | None = None) -> Tensor: ...


class Binary(Protocol):
    definition: OpDef

    def __call__(self, x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor: ...


def unary(type: str, kernel: Callable[..., Any], gradient: Any, formula: str, kind: Kind = FLOAT, **more: Any) -> Unary:
    """Define an elementwise op of one input, and return the function that builds it."""
    definition = OpDef(type, kernel, gradient=gradient, inputs={"x": kind}, formula=formula, elementwise=True, **more)

    def function(x: TensorLike, name: str | None = None) -> Tensor:
        return build(definition, x, name=name)

    return _described(function, definition)  # type: ignore[no-any-return]


def binary(
    type: str,
    kernel: Callable[..., Any],
    gradient: Any,
    formula: str,
    kind: Kind = NUMBER,
    infer: Callable[..., Spec] = broadcast_shapes,
    **more: Any,
) -> Binary:
    """Define an elementwise op of two inputs, and return the function that builds it."""
    definition = OpDef(type, kernel, infer, gradient, {"x": kind, "y": kind}, formula, elementwise=True, **more)

    def function(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
        return build(definition, x, y, name=name)

    return _described(function, definition)  # type: ignore[no-any-return]


def _described(function: Any, definition: OpDef) -> Any:
    function.definition = definition
    function.__name__ = function.__qualname__ = definition.kernel.__name__
    function.__doc__ = f"{definition.formula.format('x', 'y')}, element by element."
    return function


def operator(name: str, function: Callable[..., Tensor]) -> None:
    """Make a Python operator call `function`. A number or array on the left takes the dtype of the tensor."""

    def apply(x: TensorLike, y: TensorLike) -> Tensor:
        if isinstance(x, Operand):
            return function(x, y, name=name)
        with name_scope(name, values=[y]) as scope:
            return function(convert_to_tensor(x, y.dtype, "x"), y, name=scope)

    hooks.operators[name] = apply

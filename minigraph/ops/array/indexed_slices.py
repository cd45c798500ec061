"""The type of a sparse gradient. The ops that work on one are in sparse.py."""

from typing import Any, NamedTuple, TypeAlias

from minigraph.core.graph import hooks
from minigraph.core.graph.graph import Operand, Tensor
from minigraph.core.graph.opdef import Array, OpDef
from minigraph.core.ops.rules import static_shape
from minigraph.ops.helpers.traits import traits_of


class IndexedSlicesValue(NamedTuple):
    values: Array
    indices: Array
    dense_shape: Array | None


class IndexedSlices(Operand):
    """A tensor that is zero but for some rows: the gradient of a gather. An optimizer updates those rows alone.

    Most ops make it dense. The ones that keep it sparse are those that do in TensorFlow, as it changes what is trained.
    """

    def __init__(self, values: Tensor, indices: Tensor, dense_shape: Tensor | None = None) -> None:
        self.values, self.indices, self.dense_shape = values, indices, dense_shape
        self.dtype, self.graph, self.op, self.name = values.dtype, values.graph, values.op, values.name
        self.dims = None if dense_shape is None else static_shape(dense_shape)
        self.terms = [(1, self)]  # of a sum: its pieces, each with the number of gradients in it

    def as_tensor(self) -> Tensor:
        dense: Tensor = hooks.operators["dense"](self)
        return dense

    def for_rule(self, definition: OpDef) -> Any:
        return self if traits_of(definition).takes_sparse else self.as_tensor()

    def plus(self, other: Any) -> Any:
        return hooks.operators["add_sparse"](self, other) if isinstance(other, IndexedSlices) else self + other

    def parts(self) -> IndexedSlicesValue:
        return IndexedSlicesValue(self.values, self.indices, self.op if self.dense_shape is None else self.dense_shape)

    def with_values(self, values: Tensor) -> Any:
        """The same rows, holding other numbers."""
        return IndexedSlices(values, self.indices, self.dense_shape)

    def __neg__(self) -> Any:
        return self.with_values(-self.values)

    def __repr__(self) -> str:
        return f"IndexedSlices(indices={self.indices}, values={self.values}, dense_shape={self.dense_shape})"


Gradient: TypeAlias = Tensor | IndexedSlices


def values_of(x: Any) -> Any:
    """The numbers that a gradient holds, whether it is sparse or dense."""
    return x.values if isinstance(x, IndexedSlices) else x


def in_form_of(x: Any, values: Tensor) -> Any:
    """The way back from `values_of`: sparse if `x` is."""
    return x.with_values(values) if isinstance(x, IndexedSlices) else values

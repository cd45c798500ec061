"""TensorShape and Dimension, the public face of a static shape."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any, overload

from minigraph.core.graph import dims as static
from minigraph.core.graph import hooks
from minigraph.core.graph.dims import Size, as_dims, as_size


def _lifted(function: Callable[[int, int], Any], wrap: bool = True) -> Callable[[Dimension, Any], Any]:
    """An operator on sizes, whose result is unknown if either is."""

    def method(self: Dimension, other: Any) -> Any:
        try:
            size = as_size(other)
        except (TypeError, ValueError):
            return NotImplemented
        result = None if self.value is None or size is None else function(self.value, size)
        return Dimension(result) if wrap else result

    return method


class Dimension:
    """One size in a TensorShape. `value` is an int, or None if it is unknown."""

    def __init__(self, value: Any) -> None:
        self.value = self.static_size = as_size(value)

    __add__ = __radd__ = _lifted(operator.add)
    __mul__ = __rmul__ = _lifted(operator.mul)
    __sub__, __rsub__ = _lifted(operator.sub), _lifted(lambda a, b: b - a)
    __floordiv__, __rfloordiv__ = _lifted(operator.floordiv), _lifted(lambda a, b: b // a)
    __mod__, __rmod__ = _lifted(operator.mod), _lifted(lambda a, b: b % a)
    __eq__, __ne__ = _lifted(operator.eq, False), _lifted(operator.ne, False)
    __lt__, __le__ = _lifted(operator.lt, False), _lifted(operator.le, False)
    __gt__, __ge__ = _lifted(operator.gt, False), _lifted(operator.ge, False)

    def is_compatible_with(self, other: Any) -> bool:
        return static.compatible((self.value,), (as_size(other),))

    def __index__(self) -> int:
        if self.value is None:
            raise TypeError("This size is not known until the graph runs. Use tf.shape(x)[axis], which is a tensor.")
        return self.value

    def __str__(self) -> str:
        return "?" if self.value is None else str(self.value)

    def __repr__(self) -> str:
        return f"Dimension({self.value})"


class TensorShape:
    """A shape in which any size, or even the rank, may be unknown."""

    def __init__(self, dims: Any) -> None:
        self.sizes = self.static_sizes = as_dims(dims)

    @property
    def dims(self) -> list[Dimension] | None:
        return None if self.sizes is None else list(self)

    @property
    def ndims(self) -> int | None:
        return None if self.sizes is None else len(self.sizes)

    rank = ndims

    def as_list(self) -> list[Size]:
        if self.sizes is None:
            raise ValueError("The rank of this shape is unknown. Give the placeholder a shape, or call set_shape.")
        return list(self.sizes)

    def num_elements(self) -> Size:
        return static.count(self.sizes)

    def is_fully_defined(self) -> bool:
        return static.is_full(self.sizes)

    def is_compatible_with(self, other: Any) -> bool:
        return static.compatible(self.sizes, as_dims(other))

    def merge_with(self, other: Any) -> TensorShape:
        return TensorShape(static.merge(self.sizes, as_dims(other)))

    def with_rank(self, rank: int) -> TensorShape:
        return TensorShape(static.with_rank(self.sizes, rank))

    def assert_is_compatible_with(self, other: Any) -> None:
        self.merge_with(other)

    def assert_has_rank(self, rank: int) -> None:
        self.with_rank(rank)

    def concatenate(self, other: Any) -> TensorShape:
        more = as_dims(other)
        return TensorShape(None if self.sizes is None or more is None else self.sizes + more)

    __add__ = concatenate

    def __radd__(self, other: Any) -> TensorShape:
        return TensorShape(other).concatenate(self)

    @overload
    def __getitem__(self, key: int) -> Dimension: ...
    @overload
    def __getitem__(self, key: slice) -> TensorShape: ...
    def __getitem__(self, key: int | slice) -> Dimension | TensorShape:
        found = None if self.sizes is None else self.sizes[key]
        return TensorShape(found) if isinstance(key, slice) else Dimension(found)

    def __iter__(self) -> Iterator[Dimension]:
        return map(Dimension, self.as_list())

    def __len__(self) -> int:
        return len(self.as_list())

    def __bool__(self) -> bool:
        return self.sizes is not None

    def __eq__(self, other: object) -> bool:
        try:
            return self.sizes == as_dims(other)
        except (TypeError, ValueError):
            return False

    def __str__(self) -> str:
        return static.show(self.sizes)

    def __repr__(self) -> str:
        return f"TensorShape({self.dims})"


def broadcast_static_shape(shape_x: Any, shape_y: Any) -> TensorShape:
    return TensorShape(static.broadcast(as_dims(shape_x), as_dims(shape_y)))


hooks.tensor_shape = TensorShape

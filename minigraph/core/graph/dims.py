"""Static shapes: what is known about a tensor's shape before anything runs.

Inside minigraph a static shape is a tuple with None for each unknown size, or None if even the rank is unknown.
Users see it wrapped in a TensorShape.
"""

from __future__ import annotations

import math
from typing import Any, TypeAlias, TypeGuard

Size: TypeAlias = int | None
Dims: TypeAlias = tuple[Size, ...] | None


def as_size(value: Any) -> Size:
    value = getattr(value, "static_size", value)  # of a Dimension
    if value is not None and (int(value) != value or value < 0):
        raise ValueError(f"A size must be a whole number from 0 up, or None for unknown, not {value!r}.")
    return None if value is None else int(value)


def as_dims(shape: Any) -> Dims:
    shape = getattr(shape, "static_sizes", shape)  # of a TensorShape
    if isinstance(shape, str):
        raise TypeError(f"Expected a shape, but got {shape!r}. If that is a name, write name={shape!r}.")
    return None if shape is None else tuple(map(as_size, shape if hasattr(shape, "__iter__") else [shape]))


def show(dims: Dims) -> str:
    return "<unknown>" if dims is None else str(dims).replace("None", "?")


def is_full(dims: Dims) -> TypeGuard[tuple[int, ...]]:
    return dims is not None and None not in dims


def count(dims: Dims) -> Size:
    """The number of elements, if known."""
    return math.prod(dims) if is_full(dims) else None


def compatible(a: Dims, b: Dims) -> bool:
    """Could one array have both shapes?"""
    if a is None or b is None or a == b:
        return True
    return len(a) == len(b) and all(m == n or m is None or n is None for m, n in zip(a, b))


def merge(a: Dims, b: Dims) -> Dims:
    """All that is known of a tensor that has both shapes."""
    if a is None or b is None or a == b:
        return b if a is None else a
    if not compatible(a, b):
        raise ValueError(f"shapes {show(a)} and {show(b)} must be the same")
    return tuple(n if m is None else m for m, n in zip(a, b))


def either(a: Dims, b: Dims) -> Dims:
    """All that is known of a tensor that has one shape or the other."""
    if a is None or b is None or len(a) != len(b):
        return None
    return tuple(m if m == n else None for m, n in zip(a, b))


def broadcast(a: Dims, b: Dims) -> Dims:
    """NumPy's rule: line the shapes up from the right, and stretch each size of 1."""
    if a is None or b is None:
        return None
    if a == b or not b:
        return a
    sizes = []
    for m, n in zip((1,) * (len(b) - len(a)) + a, (1,) * (len(a) - len(b)) + b):
        if m not in (1, None, n) and n not in (1, None):
            raise ValueError(
                f"shapes {show(a)} and {show(b)} do not broadcast, because {m} is not {n}. "
                "Lined up from the right, sizes must be equal or 1"
            )
        sizes.append(n if m == 1 or (m is None and n != 1) else m)
    return tuple(sizes)


def with_rank(dims: Dims, rank: int, what: str = "the input") -> tuple[Size, ...]:
    if dims is None:
        return (None,) * rank
    if len(dims) != rank:
        raise ValueError(f"{what} must have rank {rank}, but has shape {show(dims)}")
    return dims


def positive_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise ValueError(f"axis {axis} is out of range for rank {rank}")
    return axis % rank

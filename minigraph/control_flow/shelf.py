"""The value of a TensorArray while a graph runs, and of its gradient."""

from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np

from minigraph.core.graph.opdef import Array
from minigraph.core.ops.rules import require


@dataclass(eq=False, slots=True)
class Shelf:
    """Arrays by index. A write gives a new Shelf, yet copies nothing: the two share a log, and each knows its length.

    `Shelf()` is a gradient, in which a missing array is zero and arrays written to one index add up.
    """

    size: int | None = None  # None for a gradient
    grows: bool = False
    _length: int = 0
    _log: list[tuple[int, Array]] = field(default_factory=list)
    _places: dict[int, list[int]] = field(default_factory=dict)  # where in the log each index is

    shape = None

    def get(self, index: int) -> Array | None:
        if self.size is not None:
            require(0 <= index < self.size, f"tried to read index {index}, but the TensorArray's size is {self.size}")
        found = [self._log[place][1] for place in self._places.get(index, ()) if place < self._length]
        return reduce(np.add, found) if found else None

    def put(self, items: Any) -> "Shelf":
        new = replace(self)
        if len(self._log) > self._length:  # another Shelf has gone on from this one
            new = Shelf(self.size, self.grows).put(self._log[: self._length])
        for index, value in items:
            if new.size is not None:
                fits = index >= 0 and (new.grows or index < new.size)
                require(fits, f"tried to write index {index} of a TensorArray of size {new.size}, without dynamic_size")
                require(index not in new._places, f"index {index} of the TensorArray has already been written")
                new.size = max(new.size, index + 1)
            new._places.setdefault(index, []).append(len(new._log))
            new._log.append((index, value))
        new._length = len(new._log)
        return new

    def __add__(self, other: "Shelf") -> "Shelf":
        longer, shorter = (self, other) if self._length >= other._length else (other, self)
        return longer.put(shorter._log[: shorter._length])

    def __len__(self) -> int:
        return self._length

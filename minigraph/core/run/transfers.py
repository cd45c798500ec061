"""Steps that a plan needs but a graph does not show: values moving between the user, variables and ops."""

from collections import deque
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np

from ..graph.arrays import to_strings
from ..graph.opdef import Array, OpDef
from ..ops.basic import unchanged
from ..ops.state import Cell

exhaust = deque[Any](maxlen=0).extend  # runs an iterator to its end within one call into C, which Ctrl-C cannot split
_VALUE = repeat("value")


@dataclass(eq=False)
class Transfer(OpDef):
    """A type of step that no node has."""

    formula: str = "{0}"
    stateful: bool = True


def copy(value: Array) -> Array:
    return np.array(value, order="C")


def export(value: Array) -> Any:
    """What a fetch returns: an array of the user's own, or a NumPy scalar."""
    if value.dtype.hasobject and value.size and isinstance(value.flat[0], bytes):
        value = to_strings(value)  # plain bytes, even for a record that knows its place in a file
    return value.copy() if value.ndim else value[()]


def contents(cell: Cell) -> Array | None:
    return cell.value


def store(*cells_and_values: Any) -> list[Array]:
    """Put each value in the Cell before it: all of them, or none."""
    exhaust(map(setattr, cells_and_values[::2], _VALUE, cells_and_values[1::2]))
    return []


COPY = Transfer("copy", copy)
EXPORT = Transfer("export", export)
ENCODE = Transfer("encode", to_strings, stateful=False)
READ = Transfer("read", Cell.read)
CONTENTS = Transfer("contents", contents)  # a read that may find nothing
UPDATED = Transfer("updated", unchanged, stateful=False)  # a read, for a use that sees a later write
STORE = Transfer("store", store)

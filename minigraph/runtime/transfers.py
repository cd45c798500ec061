"""Steps that a plan needs but a graph does not show: values moving between the user, variables and ops."""

from collections import deque
from collections.abc import Callable
from itertools import repeat
from typing import Any

import numpy as np

from minigraph.graph import dims
from minigraph.graph.arrays import to_strings
from minigraph.graph.opdef import OPS, Array, OpDef, Spec
from minigraph.graph.tensor import Operation
from minigraph.ops.basic import unchanged
from minigraph.ops.state import Cell

exhaust = deque[Any](maxlen=0).extend
_VALUE = repeat("value")


def copy(value: Array) -> Array:
    return np.array(value, order="C")


def export(value: Array) -> Any:
    """What a fetch returns: an array of the user's own, or a NumPy scalar."""
    return value.copy() if value.ndim else value[()]


def contents(cell: Cell) -> Array | None:
    return cell.value


def draft(value: Array | None, variable: Operation) -> Cell:
    """A Cell for a branch or loop to change. The session's own stays as it is until the run ends."""
    if isinstance(value, np.ndarray):
        value = value.view()  # which does not own its memory, and so is never changed in place
    return Cell(variable, value)


def store(*cells_and_values: Any) -> list[Array]:
    """Put each value in the Cell before it. That is one call into C, so Ctrl-C cannot come halfway through."""
    exhaust(map(setattr, cells_and_values[::2], _VALUE, cells_and_values[1::2]))
    return []


def internal(name: str, kernel: Callable[..., Any], **options: Any) -> OpDef:
    """An OpDef for steps alone, which stays out of the registry because no node has its type."""
    return OPS.pop(OpDef(name, kernel, formula="{0}", **options).type)


READ = internal("read", Cell.read, stateful=True)
COPY = internal("copy", copy, fresh=True, stateful=True)
EXPORT = internal("export", export, fresh=True, stateful=True)
ENCODE = internal("encode", to_strings)
UPDATED = internal("updated", unchanged)
CONTENTS = internal("contents", contents, stateful=True)
DRAFT = internal("draft", draft, stateful=True)
STORE = internal("store", store, stateful=True)


def stand_in(spec: Spec) -> Array:
    """An array of the right shape and dtype that takes no memory, for a kernel that reads only its shape."""
    sizes = spec.dims if dims.is_full(spec.dims) else ()
    return np.broadcast_to(np.zeros((), spec.dtype.numpy), sizes)


def as_strings(kernel: Callable[..., Any], *inputs: Any, **attrs: Any) -> Array:
    """NumPy returns a lone string bare, where the next kernel expects an array."""
    return np.asarray(kernel(*inputs, **attrs), object)

"""Steps that a plan needs but a graph does not show: values moving between the user, variables and ops."""

from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.graph.arrays import to_strings
from minigraph.graph.opdef import OPS, Array, OpDef, Spec
from minigraph.graph.tensor import Tensor
from minigraph.ops.state import Cell, FedCell


def copy(value: Array) -> Array:
    return np.array(value, order="C")


def export(value: Array) -> Any:
    """What a fetch returns: an array of the user's own, or a NumPy scalar."""
    return value.copy() if value.ndim else value[()]


def lend(value: Array, like: Tensor) -> Array | Cell:
    """A fed variable lasts for one run, in a Cell of its own."""
    return FedCell(like.op, value) if like.holds_cell else value


def internal(name: str, kernel: Callable[..., Any], **options: Any) -> OpDef:
    """An OpDef for steps alone, which stays out of the registry because no node has its type."""
    return OPS.pop(OpDef(name, kernel, formula="{0}", **options).type)


READ = internal("read", Cell.read, stateful=True)
COPY = internal("copy", copy, fresh=True, stateful=True)
EXPORT = internal("export", export, fresh=True, stateful=True)
ENCODE = internal("encode", to_strings)
LEND = internal("lend", lend, stateful=True)


def stand_in(spec: Spec) -> Array:
    """An array of the right shape and dtype that takes no memory, for a kernel that reads only its shape."""
    sizes: Any = spec.dims
    return np.broadcast_to(np.zeros((), spec.dtype.numpy), sizes)


def as_strings(kernel: Callable[..., Any], *inputs: Any, **attrs: Any) -> Array:
    """NumPy returns a lone string bare, where the next kernel expects an array."""
    return np.asarray(kernel(*inputs, **attrs), object)

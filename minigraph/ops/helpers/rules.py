"""Small helpers for shape rules and public functions, beyond those in the core."""

from collections.abc import Iterable
from typing import Any

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.dims import Size
from minigraph.core.graph.opdef import Spec
from minigraph.core.ops.rules import (
    broadcast_shapes,
    require,
)


def either_spelling(name: str, value: Any, old_name: str, old_value: Any) -> Any:
    if value is not None and old_value is not None:
        raise ValueError(f"Give {name} or its old spelling {old_name}, not both.")
    return old_value if value is None else value


def known_int(spec: Spec, what: str) -> int | None:
    require(dims.count(spec.dims) in (1, None), f"{what} must be a single number")
    return None if spec.known is None else int(spec.known.item())


def total(sizes: Iterable[Size]) -> Size:
    listed = tuple(sizes)
    return sum(listed) if dims.is_full(listed) else None


def broadcast_to_bool(*inputs: Spec) -> Spec:
    return Spec(dtypes.bool, broadcast_shapes(*inputs).dims)

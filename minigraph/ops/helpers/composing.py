"""What the functions that are composed of other ops share."""

from typing import Any

from minigraph.core.graph.build import convert_to_tensor
from minigraph.core.graph.graph import Operand, Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.ops.shapes import shape


def known_rank(x: Operand, what: str) -> int:
    if x.dims is None:
        raise ValueError(f"{what} needs to know how many axes {x!r} has. Give its placeholder a shape: [None, 3], say.")
    return len(x.dims)


def sizes_of(x: Tensor) -> list[Any]:
    """The size of each axis, for a tensor of known rank: a number where it is known, and a tensor elsewhere."""
    if x.dims is not None and None not in x.dims:
        return list(x.dims)
    measured = shape(x)
    return [measured[axis] if size is None else size for axis, size in enumerate(x.dims or ())]


def like(x: Tensor, value: TensorLike, name: str) -> Tensor:
    """`value` as a tensor. A Python value takes the dtype of `x`."""
    return convert_to_tensor(value, None if isinstance(value, Operand) else x.dtype, name)


def refuse(function: str, **options: Any) -> None:
    """For the arguments that would change a result in a way that minigraph does not have."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise NotImplementedError(f"minigraph's {function} does not have the option {name}.")

"""Functions of TensorFlow 0.x whose arguments have since been renamed or reordered."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any, TypeVar

from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.ops.array import joining
from minigraph.ops.math.logic import where
from minigraph.ops.math.matmul import matmul

Result = TypeVar("Result")


def _also_as_in_0x(function: Callable[..., Result], *old_order: str, **renamed: str) -> Callable[..., Result]:
    """Also accept the old keywords, and the old order (which starts with an axis) when it is mixed with keywords."""

    @wraps(function)
    def either(*args: Any, **keywords: Any) -> Result:
        keywords = {renamed.get(key, key): value for key, value in keywords.items()}
        if args and isinstance(args[0], int) and len(args) < len(old_order):
            return function(**dict(zip(old_order, args)), **keywords)
        return function(*args, **keywords)

    return either


concat = _also_as_in_0x(joining.concat, "axis", "values", concat_dim="axis")
split = _also_as_in_0x(
    joining.split, "axis", "num_or_size_splits", "value", split_dim="axis", num_split="num_or_size_splits"
)


def pack(values: TensorLike, axis: int = 0, name: str = "pack") -> Tensor:
    """Now tf.stack."""
    return joining.stack(values, axis, name)


def unpack(value: TensorLike, num: int | None = None, axis: int = 0, name: str = "unpack") -> list[Tensor]:
    """Now tf.unstack."""
    return joining.unstack(value, num, axis, name)


def select(condition: TensorLike, t: TensorLike, e: TensorLike, name: str | None = None) -> Tensor:
    """Now tf.where."""
    return where(condition, t, e, name)


def batch_matmul(
    x: TensorLike, y: TensorLike, adj_x: bool | None = None, adj_y: bool | None = None, name: str | None = None
) -> Tensor:
    """Now tf.matmul."""
    return matmul(x, y, bool(adj_x), bool(adj_y), name=name or "BatchMatMul")


def op_scope(values: Iterable[Any], name: str | None, default_name: str | None = None) -> AbstractContextManager[str]:
    """Now tf.name_scope, with the values last."""
    return name_scope(name, default_name, values)

"""Where values enter a graph, and ops that only pass values on or put other ops in order."""

import math
from typing import Any

import numpy as np

from ..graph import dims, dtypes, nest
from ..graph.arrays import to_array
from ..graph.build import build, build_op, constant_of
from ..graph.dims import Dims, as_dims
from ..graph.dtypes import ANY, DType
from ..graph.graph import Operation, Tensor
from ..graph.opdef import Array, OpDef, Spec, not_differentiable
from ..graph.operators import TensorLike
from ..graph.scopes import get_default_graph, graph_of
from .rules import pass_through


def constant(
    value: Any, dtype: Any = None, shape: Any = None, name: str | None = "Const", verify_shape: bool = False
) -> Tensor:
    """A fixed value. With `shape`, the elements are laid out in that shape and the last one fills what is left."""
    array = to_array(value, None if dtype is None else dtypes.as_dtype(dtype))
    sizes = as_dims(shape)
    if sizes is None or sizes == array.shape:
        return constant_of(array, name)
    if verify_shape:
        raise TypeError(f"Expected a value of shape {dims.show(sizes)}, but got one of shape {array.shape}.")
    if not dims.is_full(sizes) or array.size > max(math.prod(sizes), 1):
        raise ValueError(f"{array.size} values cannot be made into a constant of shape {dims.show(sizes)}.")
    filled = np.full(sizes, array.flat[-1] if array.size else 0, array.dtype)
    filled.flat[: array.size] = array.flat
    return constant_of(filled, name)


def declared(*default: Spec, shape: Dims, dtype: DType | None = None) -> Spec:
    for spec in default:
        dims.merge(spec.dims, shape)
    return Spec(dtype or default[0].dtype, shape)


def _must_be_fed(dtype: DType, shape: Dims) -> Array:
    raise ValueError("a placeholder has no value of its own")


PLACEHOLDER = OpDef("Placeholder", _must_be_fed, declared, not_differentiable, inputs={}, stateful=True)


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Tensor:
    """An input, whose value is given to each run through `feed_dict`. None in `shape` allows any size."""
    graph = get_default_graph()
    with graph.control_dependencies(None if graph.context.block else []):  # only the outermost graph can be fed
        return build(PLACEHOLDER, name=name, dtype=dtypes.as_dtype(dtype), shape=as_dims(shape))


def unchanged(x: Array, **attrs: Any) -> Array:
    return x


def identical(x: Spec) -> Spec:
    spec = Spec(x.dtype, x.dims)
    spec.partial = x.partial
    return spec


IDENTITY = OpDef("Identity", unchanged, identical, pass_through, {"input": ANY}, "{0}")


def identity(input: TensorLike, name: str | None = None) -> Tensor:
    return build(IDENTITY, input, name=name)


def nothing() -> list[Array]:
    return []


NO_OP = OpDef("NoOp", nothing, lambda: [], not_differentiable, inputs={})


def no_op(name: str | None = None) -> Operation:
    return build_op(NO_OP, [], name)


def group(*inputs: Any, name: str | None = None) -> Operation:
    """One op that runs all of these."""
    members = nest.flatten(inputs)
    graph = graph_of(members)
    with graph.as_default(), graph.control_dependencies(members):
        return no_op(name or "group_deps")

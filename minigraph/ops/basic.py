"""Where values enter a graph, and ops that only pass values on or put other ops in order."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from minigraph.graph import dims, dtypes, nest
from minigraph.graph.arrays import to_array
from minigraph.graph.build import build, build_op, constant_of, convert_to_tensor
from minigraph.graph.dims import Dims
from minigraph.graph.dtypes import ANY, DType
from minigraph.graph.graph import get_default_graph
from minigraph.graph.opdef import Array, OpDef, Spec, not_differentiable
from minigraph.graph.operand import Operand, TensorLike
from minigraph.graph.scopes import graph_of, name_scope
from minigraph.graph.tensor import Operation, Tensor
from minigraph.graph.tensor_shape import as_dims
from minigraph.ops.indexed_slices import in_form_of, values_of
from minigraph.ops.rules import Gradients, pass_through, require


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


def constant_value(tensor: TensorLike) -> Array | None:
    """The value of a tensor if it is known without a session, or else None.

    The caller will build on that value, so neither the tensor nor the constants behind it can be fed any more.
    """
    if not isinstance(tensor, Tensor):
        return None if isinstance(tensor, Operand) else np.asarray(tensor)
    unvisited, unfeedable = [tensor], tensor.graph.unfeedable
    while unvisited:
        part = unvisited.pop()
        if part.known is not None and part not in unfeedable:
            unfeedable.add(part)
            block = part.op.block
            unvisited += [block.source[part]] if block and part in block.source else part.op.inputs
    return tensor.known


def _declared(*default: Spec, shape: Dims, dtype: DType | None = None) -> Spec:
    for spec in default:
        dims.merge(spec.dims, shape)
    return Spec(dtype or default[0].dtype, shape)


def _must_be_fed(dtype: DType, shape: Dims) -> Array:
    raise ValueError("a placeholder has no value of its own")


PLACEHOLDER = OpDef("Placeholder", _must_be_fed, _declared, not_differentiable, inputs={}, stateful=True)


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Tensor:
    """An input, whose value is given to each run through `feed_dict`. None in `shape` allows any size."""
    graph = get_default_graph()
    with graph.control_dependencies(None if graph.context.block else []):  # only the outermost graph can be fed
        return build(PLACEHOLDER, name=name, dtype=dtypes.as_dtype(dtype), shape=as_dims(shape))


def unchanged(x: Array, **attrs: Any) -> Array:
    return x


# It counts as stateful so that no shape is ever worked out from the default.
PLACEHOLDER_WITH_DEFAULT = OpDef(
    "PlaceholderWithDefault",
    unchanged,
    _declared,
    pass_through,
    {"input": ANY},
    "{0}",
    takes_sparse=True,
    stateful=True,
)


def placeholder_with_default(input: TensorLike, shape: Any, name: str | None = None) -> Tensor:
    return build(PLACEHOLDER_WITH_DEFAULT, input, name=name, shape=as_dims(shape))


def _identical(x: Spec) -> Spec:
    spec = Spec(x.dtype, x.dims)
    spec.partial = x.partial
    return spec


IDENTITY = OpDef("Identity", unchanged, _identical, pass_through, {"input": ANY}, "{0}", takes_sparse=True)
STOP_GRADIENT = OpDef("StopGradient", unchanged, _identical, not_differentiable, {"input": ANY}, "{0}")


def identity(input: TensorLike, name: str | None = None) -> Tensor:
    return build(IDENTITY, input, name=name)


def stop_gradient(input: TensorLike, name: str | None = None) -> Tensor:
    """The same value, which tf.gradients treats as a constant."""
    return build(STOP_GRADIENT, input, name=name)


def convert(x: Array, DstT: DType) -> Array:
    return x.astype(DstT.numpy)


def _cast_shape(x: Spec, DstT: DType) -> Spec:
    require(dtypes.string not in (x.dtype, DstT), "strings cannot be cast to or from numbers")
    spec = Spec(DstT, x.dims)
    spec.partial = x.partial if DstT.is_integer else None
    return spec


def cast_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [cast(grad, op.inputs[0].dtype)]


CAST = OpDef("Cast", convert, _cast_shape, cast_gradient, formula="cast({0})", takes_sparse=True, fresh=True)


def cast(x: TensorLike, dtype: Any, name: str | None = None) -> Tensor:
    """Convert to another dtype. Floats become integers by dropping the fraction. A sparse gradient stays sparse."""
    dtype = dtypes.as_dtype(dtype)
    with name_scope(name, "Cast", [x]) as scope:
        tensor = convert_to_tensor(values_of(x), name="x")
        result: Tensor = in_form_of(x, tensor if tensor.dtype is dtype else build(CAST, tensor, name=scope, DstT=dtype))
        return result


def to_float(x: TensorLike, name: str = "ToFloat") -> Tensor:
    return cast(x, dtypes.float32, name)


def to_double(x: TensorLike, name: str = "ToDouble") -> Tensor:
    return cast(x, dtypes.float64, name)


def to_int32(x: TensorLike, name: str = "ToInt32") -> Tensor:
    return cast(x, dtypes.int32, name)


def to_int64(x: TensorLike, name: str = "ToInt64") -> Tensor:
    return cast(x, dtypes.int64, name)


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


def tuple_(tensors: Iterable[Any], name: str | None = None, control_inputs: Iterable[Any] | None = None) -> list[Any]:
    """The same tensors, each of which now waits for all the others."""
    tensors = list(tensors)
    with name_scope(name, "tuple", tensors):
        everything = group([values_of(tensor) for tensor in tensors if tensor is not None], list(control_inputs or ()))
        with everything.graph.control_dependencies([everything]):
            return [None if x is None else in_form_of(x, identity(values_of(x), "control_dependency")) for x in tensors]

"""Ops that pass a value on: as a default, without its gradient, or in another dtype."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from minigraph.core.graph import dtypes
from minigraph.core.graph.build import build, build_op, convert_to_tensor
from minigraph.core.graph.dims import as_dims
from minigraph.core.graph.dtypes import ANY, MIXED, DType
from minigraph.core.graph.graph import Operand, Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec, not_differentiable
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import get_default_graph, name_scope
from minigraph.core.ops.basic import constant, declared, group, identical, identity, unchanged
from minigraph.core.ops.broadcasting import fill
from minigraph.core.ops.rules import Gradients, pass_through, require
from minigraph.core.ops.shapes import shape
from minigraph.ops.array.indexed_slices import in_form_of, values_of
from minigraph.ops.helpers.traits import Traits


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


# It counts as stateful so that no shape is ever worked out from the default.
PLACEHOLDER_WITH_DEFAULT = OpDef(
    "PlaceholderWithDefault",
    unchanged,
    declared,
    pass_through,
    {"input": ANY},
    "{0}",
    stateful=True,
    traits=Traits(passes_on=True, takes_sparse=True),
)


def placeholder_with_default(input: TensorLike, shape: Any, name: str | None = None) -> Tensor:
    return build(PLACEHOLDER_WITH_DEFAULT, input, name=name, shape=as_dims(shape))


STOP_GRADIENT = OpDef(
    "StopGradient",
    unchanged,
    identical,
    not_differentiable,
    {"input": ANY},
    "stop_gradient({0})",
    traits=Traits(passes_on=True),
)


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


def _cast_formula(op: Operation, *known: Any) -> str:
    return f"{op.attrs['DstT'].name}({{0}})"


CAST = OpDef(
    "Cast",
    convert,
    _cast_shape,
    cast_gradient,
    formula="cast({0})",
    traits=Traits(fresh=True, by_rows=(0,), takes_sparse=True, noun="converted", formula_for=_cast_formula),
)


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


def tuple_(tensors: Iterable[Any], name: str | None = None, control_inputs: Iterable[Any] | None = None) -> list[Any]:
    """The same tensors, each of which now waits for all the others."""
    tensors = list(tensors)
    with name_scope(name, "tuple", tensors):
        everything = group([values_of(tensor) for tensor in tensors if tensor is not None], list(control_inputs or ()))
        with everything.graph.control_dependencies([everything]):
            return [None if x is None else in_form_of(x, identity(values_of(x), "control_dependency")) for x in tensors]


def _each_identical(*inputs: Spec) -> list[Spec]:
    return list(map(identical, inputs))


def all_unchanged(*inputs: Array) -> list[Array]:
    return list(inputs)


def identity_n_gradient(op: Operation, *grads: Tensor | None) -> Gradients:
    """As in TensorFlow, an input whose output the loss does not use gets zeros, and not None."""
    unused = [grad is None and y.dtype.is_floating for y, grad in zip(op.outputs, grads)]
    return [fill(shape(y), constant(0, y.dtype)) if zero else grad for y, grad, zero in zip(op.outputs, grads, unused)]


IDENTITY_N = OpDef("IdentityN", all_unchanged, _each_identical, identity_n_gradient, {"*input": MIXED})


def identity_n(input: Sequence[TensorLike], name: str | None = None) -> list[Tensor]:
    """The same values, as the outputs of one op."""
    return list(build_op(IDENTITY_N, input, name).outputs)


def op_that_gives(results: list[Tensor], first_new: int) -> Operation:
    """A new op whose outputs are these: the graph's last, if that will do."""
    graph = get_default_graph()
    if len(graph.ops) > first_new and graph.ops[-1].outputs == results:
        return graph.ops[-1]
    return identity(results[0]).op if len(results) == 1 else identity_n(results)[0].op


def is_tensor(x: Any) -> bool:
    """Is this a tensor or a variable?"""
    return isinstance(x, Operand)

"""Adding an op to a graph: name it, turn its inputs into tensors, check them, and infer its outputs."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from . import dims, dtypes, hooks
from .arrays import to_array
from .dtypes import DType, Kind
from .graph import Graph, Operand, Operation, Tensor
from .opdef import Array, OpDef, Spec, not_differentiable
from .operators import NoValueYet, TensorLike
from .origin import user_line
from .scopes import get_default_graph, graph_of


def build(definition: OpDef, *inputs: TensorLike, name: str | None = None, **attrs: Any) -> Tensor:
    """Add an op with one output, and return that."""
    return build_op(definition, inputs, name, attrs).outputs[0]


def build_op(
    definition: OpDef, inputs: Sequence[TensorLike], name: str | None = None, attrs: dict[str, Any] | None = None
) -> Operation:
    graph = graph_of(inputs)
    name = graph.claim_name(name) if name else graph.unique_name(definition.type)
    try:
        return add_op(graph, definition, name, _converted(graph, definition, name, inputs), attrs or {})
    except (TypeError, ValueError) as error:
        given = ", ".join(map(_describe, inputs)) or "none"
        step = graph.context.step
        origin = step.op.origin if step else user_line()
        raise (TypeError if isinstance(error, TypeError) else ValueError)(
            f"Cannot build '{name}' ({definition.type}): {error}\n  inputs: {given}\n  at {origin.quoted()}"
        ) from None


def add_op(graph: Graph, definition: OpDef, name: str, inputs: list[Tensor], attrs: dict[str, Any]) -> Operation:
    """Add an op whose name is claimed and whose inputs are checked."""
    block, step = graph.context.block, graph.context.step
    inputs = [block.capture(tensor) for tensor in inputs] if block else inputs
    specs = definition.infer(*inputs, **attrs)
    with graph.changing():
        op = Operation(graph, definition, name, inputs, attrs, step.op.origin if step else user_line())
        if isinstance(specs, list):
            op.outputs = [Tensor(op, index, spec) for index, spec in enumerate(specs)]
            op.returns_list = True
        else:
            op.outputs = [Tensor(op, 0, specs)]
            if inputs and inputs[0].known is not None:
                _work_out_now(op)
        if block:
            block.adopt(op)
        else:
            for earlier in [tensor.op for tensor in inputs] + op.control_inputs:
                if earlier.block:
                    raise ValueError(earlier.block.cannot_leave(earlier))
        graph.add(op)
    return op


def _converted(graph: Graph, definition: OpDef, op_name: str, values: Sequence[TensorLike]) -> list[Tensor]:
    """The inputs as tensors. A Python value takes the dtype of an earlier input of its kind."""
    tensors = []
    dtype_of: dict[Kind, DType] = {}
    for (name, kind), value in zip(signature(definition, len(values)), values):
        if isinstance(value, Operand):
            tensor = value.as_tensor()
            if tensor.graph is not graph:
                raise ValueError(f"'{tensor.name}' is from another graph than the first input.")
        else:
            dtype = dtype_of.get(kind) or (kind.if_empty if _is_empty(value) else None)
            with graph.as_default(), graph.context.changed(scope=op_name + "/"):
                tensor = convert_to_tensor(value, dtype, name.lstrip("*"))
        if kind is not dtypes.MIXED and dtype_of.setdefault(kind, tensor.dtype) is not tensor.dtype:
            raise TypeError(
                f"{name} is {tensor.dtype.name}, but must match the {dtype_of[kind].name} before it. "
                f"TensorFlow never mixes dtypes: convert one with tf.cast(..., tf.{dtype_of[kind].name})."
            )
        if tensor.dtype not in kind.allowed:
            raise TypeError(f"{name} must be {kind.description}, not {tensor.dtype.name}. Convert it with tf.cast.")
        tensors.append(tensor)
    return tensors


def signature(definition: OpDef, count: int) -> Any:
    """The name and kind of each of `count` inputs."""
    declared = definition.inputs.items()
    if count == len(declared):
        return declared
    inputs = []
    for name, kind in declared:
        if name.startswith("*"):  # it takes all the inputs that the other names leave over
            inputs += [(f"{name[1:]}_{i}", kind) for i in range(count - len(declared) + 1)]
        else:
            inputs.append((name, kind))
    if len(inputs) != count:
        raise TypeError(f"its OpDef's `inputs` are {list(definition.inputs)}, but it got {count}.")
    return inputs


def _is_empty(value: TensorLike) -> bool:
    return isinstance(value := getattr(value, "static_sizes", value), list | tuple | range) and len(value) == 0


def _describe(value: TensorLike) -> str:
    if isinstance(value, Operand):
        return f"'{getattr(value, 'name', '')}' {value.dtype.base_dtype.name} {dims.show(value.dims)}"
    return f"{value.dtype} array {value.shape}" if isinstance(value, np.ndarray) else type(value).__name__


def _work_out_now(op: Operation) -> None:
    """Compute a small result of constants at once, in case it is the shape of something."""
    (output,) = op.outputs
    small = dims.is_full(output.dims) and len(output.dims) <= 1 and sum(output.dims) <= 16
    values = [tensor.known for tensor in op.inputs]
    if small and not op.definition.stateful and all(value is not None and value.size <= 16 for value in values):
        with suppress(Exception), np.errstate(all="ignore"):  # a bad value is for the run to report
            output.known = np.asarray(op.definition.kernel(*values, **op.attrs), output.dtype.numpy)


# Constants


def spec_of(value: Array) -> Spec:
    spec = Spec(dtypes.as_dtype(value.dtype), value.shape)
    spec.known = value
    return spec


CONST = OpDef("Const", lambda value: value, spec_of, not_differentiable, inputs={})


def constant_of(array: Array, name: str | None = None) -> Tensor:
    """A Const op that takes `array` for its own."""
    graph = get_default_graph()
    array.flags.writeable = False
    return add_op(graph, CONST, graph.claim_name(name or "Const"), [], {"value": array}).outputs[0]


def convert_to_tensor(
    value: TensorLike,
    dtype: Any = None,
    name: str | None = None,
    preferred_dtype: Any = None,
    dtype_hint: Any = None,
) -> Tensor:
    """A tensor stays itself, a list with tensors in it is stacked, and anything else becomes a constant."""
    dtype = None if dtype is None else dtypes.as_dtype(dtype)
    if isinstance(value, Operand):
        tensor = value.as_tensor()
        if dtype is not None and tensor.dtype is not dtype:
            raise ValueError(f"Expected {dtype.name}, but '{tensor.name}' is {tensor.dtype.name}. Use tf.cast.")
        return tensor
    if isinstance(value, Operation):
        raise TypeError(f"{value!r} is an op, which has no value. Use one of its outputs.")
    if dtype is None and (preferred := preferred_dtype or dtype_hint):
        with suppress(TypeError):
            return constant_of(to_array(value, dtypes.as_dtype(preferred)), name)
    try:
        return constant_of(to_array(value, dtype), name)
    except NoValueYet:
        packed: Tensor = hooks.pack(value, dtype, name or "packed")
        return packed

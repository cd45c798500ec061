"""A Graph is a list of nodes (Operation) that only grows, and the edges between them (Tensor)."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from operator import attrgetter
from typing import Any, NoReturn, TypeVar

from . import dims, hooks
from .collections import Collections
from .context import Context, pushed, session_or_default, stacks
from .dims import Dims, as_dims
from .dtypes import DType
from .names import Names
from .opdef import OpDef, Spec
from .operators import Operators
from .origin import Origin

T = TypeVar("T")


class Operand(Operators["Tensor"]):
    """Whatever can stand for a tensor: the tensor itself, a variable or a sparse gradient."""

    dtype: DType
    dims: Dims
    graph: Graph

    def as_tensor(self) -> Tensor:
        """The tensor that an op uses when it is given this as an input."""
        raise NotImplementedError

    def for_rule(self, definition: OpDef) -> Any:
        """What an op's gradient rule gets of this gradient."""
        return self.as_tensor()

    def plus(self, other: Any) -> Any:
        """The sum of two gradients."""
        return self + other

    def parts(self) -> Any:
        """What a session fetches for this."""
        return self

    @property
    def shape(self) -> Any:
        return hooks.tensor_shape(self.dims)

    def get_shape(self) -> Any:
        return self.shape


class Tensor(Operand, Spec):
    """A handle on one output of an op. It has a dtype and a static shape, but no value."""

    variable: Any = None  # a variable's op, if this stands for whatever that holds at the time it is used
    holds_cell = False  # this is the variable's storage itself, not a read of it or the result of a write

    def __init__(self, op: Operation, value_index: int, spec: Spec) -> None:
        self.op = op
        self.graph = op.graph
        self.value_index = value_index
        self.dtype, self.dims, self.known, self.partial = spec.dtype, spec.dims, spec.known, spec.partial

    @property
    def name(self) -> str:
        return f"{self.op.name}:{self.value_index}"

    @property
    def device(self) -> str:
        return self.op.device

    @property
    def is_assignable(self) -> bool:
        """A variable is, and so is the result of assigning to one. A read is not."""
        return self.holds_cell or bool(self.variable and self.op.writes and self.op.definition.stateful)

    def as_tensor(self) -> Tensor:
        return self

    def set_shape(self, shape: Any) -> None:
        """Add what you know about the shape to what was inferred."""
        self.dims = dims.merge(self.dims, as_dims(shape))

    def consumers(self) -> list[Operation]:
        return [op for op in self.graph.ops[self.op.id :] for tensor in op.inputs if tensor is self]

    def eval(self, feed_dict: Mapping[Any, Any] | None = None, session: Any = None) -> Any:
        return session_or_default(session).run(self, feed_dict)

    def __bool__(self) -> NoReturn:
        self._refuse(
            "used in `if`, `while`, `and`, `or` or `not`",
            "To branch in the graph use tf.cond or tf.where; to test for a missing tensor write `is None`.",
        )

    def _dtype_name(self) -> str:
        return (self.dtype.reference if self.is_assignable else self.dtype).name

    def __str__(self) -> str:
        shape = "" if self.dims is None else f", shape={self.shape}"
        device = self.device and f", device={self.device}"
        return f'Tensor("{self.name}"{shape}, dtype={self._dtype_name()}{device})'

    def __repr__(self) -> str:
        return f"<tf.Tensor '{self.name}' shape={self.shape} dtype={self._dtype_name()}>"


class Operation:
    """A node: one use of an OpDef on particular inputs."""

    returns_list = False  # the kernel returns a list of outputs, not just one
    writes: Mapping[Operation, Any] = {}  # each variable that it changes -> the kind of Write
    initializer: Operation | None = None  # of a variable

    def __init__(
        self, graph: Graph, definition: OpDef, name: str, inputs: list[Tensor], attrs: dict[str, Any], origin: Origin
    ) -> None:
        context = graph.context
        self.graph = graph
        self.id = len(graph.ops)  # an op is younger than its inputs, so sorting by id gives an order that can run
        self.definition = definition
        self.type = definition.type
        self.gradient = context.gradient_rules.get(definition.type, definition.gradient)
        self.name = name
        self.inputs = inputs
        self.attrs = attrs
        self.origin = origin
        self.outputs: list[Tensor] = []
        self.control_inputs: list[Operation] = context.control_inputs  # these must run first, though they pass no value
        self.device = context.device
        self.block = context.block  # the branch or loop body that this op is in, if any
        self.step = context.step  # for a gradient op, the backward step that built it

    def run(self, feed_dict: Mapping[Any, Any] | None = None, session: Any = None) -> None:
        session_or_default(session).run(self, feed_dict)

    def values(self) -> tuple[Tensor, ...]:
        return tuple(self.outputs)

    def get_attr(self, name: str) -> Any:
        attrs = hooks.attributes(self)
        if name not in attrs:
            raise ValueError(f"Op '{self.name}' has no attribute {name!r}. It has {sorted(attrs)}.")
        return attrs[name]

    @property
    def node_def(self) -> Any:
        return hooks.node_def(self)

    def __str__(self) -> str:
        return repr(self) if hooks.node_def is hooks.outside else str(self.node_def)

    def __repr__(self) -> str:
        return f"<tf.Operation '{self.name}' type={self.type}>"


def op_of(element: Tensor | Operation) -> Operation:
    return element.op if isinstance(element, Tensor) else element


def ancestors(ops: Iterable[Operation]) -> list[Operation]:
    """These ops and all that they depend on, oldest first."""
    found = set(ops)
    unvisited = list(found)
    while unvisited:
        op = unvisited.pop()
        for earlier in [tensor.op for tensor in op.inputs] + op.control_inputs:
            if earlier not in found:
                found.add(earlier)
                unvisited.append(earlier)
    return sorted(found, key=attrgetter("id"))


class Graph(Names, Collections):
    def __init__(self) -> None:
        self.ops: list[Operation] = []
        self.ops_by_name, self.name_counts, self._collections = {}, {}, {}
        self.context = Context()
        self.lock = threading.RLock()  # held while the graph changes
        self.seed: int | None = None
        self.finalized = False
        self.unfeedable: set[Tensor] = set()  # constants whose values decided which ops were built
        self.revision = 0  # goes up when a new op makes older plans unsafe
        self.extras: dict[type, Any] = {}

    def extra(self, kind: type[T]) -> T:
        """This graph's own instance of a class, in which a part of the library keeps what it knows of the graph."""
        found: T = self.extras[kind] if kind in self.extras else self.extras.setdefault(kind, kind())
        return found

    def add(self, op: Operation) -> None:
        if self.ops_by_name.setdefault(op.name, op) is not op:
            raise ValueError(f"The graph already has an op named '{op.name}'.")
        self.ops.append(op)

    def finalize(self) -> None:
        """Refuse new ops from now on. This catches a training loop that builds ops by mistake."""
        self.finalized = True

    def changing(self) -> AbstractContextManager[Any]:
        if self.finalized:
            raise RuntimeError("Graph is finalized and cannot be modified. Build every op before calling finalize().")
        return self.lock

    def get_operations(self) -> list[Operation]:
        return list(self.ops)

    def as_graph_element(self, obj: Any) -> Tensor | Operation:
        """The tensor or op of this graph that a name, a variable or the thing itself stands for."""
        if isinstance(obj, str):
            obj = self.get_tensor_by_name(obj) if ":" in obj else self.get_operation_by_name(obj)
        element = getattr(obj, "graph_element", obj)
        if not isinstance(element, Tensor | Operation):
            raise TypeError(f"Expected a tensor, an op, a variable or a name, but got {type(obj).__name__}.")
        if element.graph is not self:
            raise ValueError(
                f"{obj!r} belongs to another graph. "
                "Was it, or the session, made before tf.reset_default_graph() or outside `with graph.as_default():`?"
            )
        return element

    def as_graph_def(self, from_version: int | None = None, add_shapes: bool = False) -> Any:
        return hooks.graph_def(self, from_version or 0, add_shapes)

    # `with` blocks

    def as_default(self) -> AbstractContextManager[Graph]:
        return pushed(stacks.graphs, self)

    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
        """Ops built inside run after these. None lifts every dependency, and leaves any branch or loop."""
        if control_inputs is None:
            return self.context.changed(control_inputs=[], block=None)
        elements = [self.as_graph_element(item) for item in control_inputs]
        ops = list(map(op_of, elements))
        return self.context.changed(control_inputs=list(dict.fromkeys([*self.context.control_inputs, *ops])))

    def gradient_override_map(self, op_type_map: Mapping[str, str]) -> AbstractContextManager[None]:
        """An op of one of these types that is built inside gets the gradient rule of that name."""
        rules = {type: hooks.rule_named(name) for type, name in op_type_map.items()}
        return self.context.changed(gradient_rules=self.context.gradient_rules | rules)

    def device(self, device_name_or_function: Any) -> AbstractContextManager[None]:
        """Label the ops built inside. Everything runs on the CPU, so the label is only ever printed."""
        name = device_name_or_function if isinstance(device_name_or_function, str) else ""
        name = re.sub("(?i)/?(?:device:)?([cg]pu):", lambda short: f"/device:{short[1].upper()}:", name)
        return self.context.changed(device=name)

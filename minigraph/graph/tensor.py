"""The graph's nodes (Operation) and the edges between them (Tensor)."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NoReturn

from minigraph.graph import dims
from minigraph.graph.defaults import session_or_default
from minigraph.graph.opdef import OpDef, Spec, Write
from minigraph.graph.operand import Operand
from minigraph.graph.origin import Origin
from minigraph.graph.tensor_shape import as_dims

if TYPE_CHECKING:
    from minigraph.graph.graph import Graph
    from minigraph.runtime.session import Session


class Tensor(Operand, Spec):
    """A handle on one output of an op. It has a dtype and a static shape, but no value."""

    assign: Callable[..., Tensor]  # only a slice of a variable has this

    def __init__(self, op: Operation, value_index: int, spec: Spec) -> None:
        self.op = op
        self.graph = op.graph
        self.value_index = value_index
        self.dtype, self.dims = spec.dtype, spec.dims
        self.known, self.partial, self.holds_cell = spec.known, spec.partial, spec.holds_cell
        self.variable = spec.variable

    @property
    def name(self) -> str:
        return f"{self.op.name}:{self.value_index}"

    @property
    def device(self) -> str:
        return self.op.device

    def as_tensor(self) -> Tensor:
        return self

    def set_shape(self, shape: Any) -> None:
        """Add what you know about the shape to what was inferred."""
        self.dims = dims.merge(self.dims, as_dims(shape))

    def consumers(self) -> list[Operation]:
        return [op for op in self.graph.ops[self.op.id :] for tensor in op.inputs if tensor is self]

    def eval(self, feed_dict: Mapping[Any, Any] | None = None, session: Session | None = None) -> Any:
        return session_or_default(session).run(self, feed_dict)

    def __bool__(self) -> NoReturn:
        self._refuse(
            "used in `if`, `while`, `and`, `or` or `not`",
            "To branch in the graph use tf.cond or tf.where; to test for a missing tensor write `is None`.",
        )

    def _dtype_name(self) -> str:
        is_variable = self.holds_cell or self.op.definition.writes
        return (self.dtype.reference if is_variable else self.dtype).name

    def __str__(self) -> str:
        shape = "" if self.dims is None else f", shape={self.shape}"
        device = self.device and f", device={self.device}"
        return f'Tensor("{self.name}"{shape}, dtype={self._dtype_name()}{device})'

    def __repr__(self) -> str:
        return f"<tf.Tensor '{self.name}' shape={self.shape} dtype={self._dtype_name()}>"


class Operation:
    """A node: one use of an OpDef on particular inputs."""

    returns_list = False  # the kernel returns a list of outputs, not just one
    writes: Mapping[Operation, Write] = {}  # the variables that it changes
    initializer: Operation | None = None  # of a variable

    def __init__(
        self, graph: Graph, definition: OpDef, name: str, inputs: list[Tensor], attrs: dict[str, Any], origin: Origin
    ) -> None:
        context = graph.context
        self.graph = graph
        self.id = len(graph.ops)  # an op is younger than its inputs, so sorting by id gives an order that can run
        self.definition = definition
        self.type = definition.type
        self.name = name
        self.inputs = inputs
        self.attrs = attrs
        self.origin = origin
        self.outputs: list[Tensor] = []
        self.control_inputs = context.control_inputs  # ops that must run first, though no value is passed
        self.device = context.device
        self.block = context.block  # the branch or loop body that this op is in, if any
        self.step = context.step  # for a gradient op, the backward step that built it

    def run(self, feed_dict: Mapping[Any, Any] | None = None, session: Session | None = None) -> None:
        session_or_default(session).run(self, feed_dict)

    def values(self) -> tuple[Tensor, ...]:
        return tuple(self.outputs)

    def get_attr(self, name: str) -> Any:
        from minigraph.storage.graphdef import attributes  # protobuf is slow to load

        attrs = attributes(self)
        if name not in attrs:
            raise ValueError(f"Op '{self.name}' has no attribute {name!r}. It has {sorted(attrs)}.")
        return attrs[name]

    @property
    def node_def(self) -> Any:
        from minigraph.storage.graphdef import node_def  # protobuf is slow to load

        return node_def(self)

    def __str__(self) -> str:
        return str(self.node_def)

    def __repr__(self) -> str:
        return f"<tf.Operation '{self.name}' type={self.type}>"


def ancestors(
    ops: Iterable[Operation], inputs_of: Callable[[Operation], list[Tensor]] = attrgetter("inputs")
) -> list[Operation]:
    """These ops and all that they depend on, oldest first."""
    found = set(ops)
    unvisited = list(found)
    while unvisited:
        op = unvisited.pop()
        for earlier in [tensor.op for tensor in inputs_of(op)] + op.control_inputs:
            if earlier not in found:
                found.add(earlier)
                unvisited.append(earlier)
    return sorted(found, key=attrgetter("id"))

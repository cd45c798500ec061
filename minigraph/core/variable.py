"""A Variable is three ops: its storage, an Assign that initialises it, and a read."""

from collections.abc import Iterable
from typing import Any

from .graph import dims
from .graph.build import convert_to_tensor
from .graph.collections import GraphKeys
from .graph.dims import as_dims
from .graph.graph import Operand, Operation, Tensor
from .graph.operators import TensorLike
from .graph.scopes import get_default_graph, graph_of, name_scope
from .ops.basic import group, identity
from .ops.state import assign, assign_add, assign_sub, new_storage


class Variable(Operand):
    """A tensor whose value lasts from one run to the next. Each session has its own value for it."""

    def __init__(
        self,
        initial_value: TensorLike,
        trainable: bool = True,
        collections: Iterable[str] = (GraphKeys.GLOBAL_VARIABLES,),
        validate_shape: bool = True,
        name: str | None = None,
        dtype: Any = None,
        shape: Any = None,
    ) -> None:
        self.graph = graph = graph_of([initial_value])
        self.trainable = trainable

        # A variable is never part of a branch or loop, and never waits for other ops.
        with graph.as_default(), graph.control_dependencies(None), name_scope(name or "Variable") as scope:
            if callable(initial_value):
                with name_scope("Initializer"):
                    initial_value = initial_value()
            self.initial_value = start = convert_to_tensor(initial_value, dtype, "initial_value")
            if validate_shape and not dims.is_full(start.dims):
                raise ValueError(
                    f"A variable's initial value needs a known shape, but '{start.name}' has {start.shape}. "
                    "Its shape cannot depend on the batch."
                )
            self.dtype = start.dtype.reference
            self.dims = start.dims if shape is None and validate_shape else as_dims(shape)

            self.graph_element = storage = new_storage(start.dtype, self.dims, scope)
            self.op, self.name, self.device = storage.op, storage.name, storage.device
            self.initializer = self.op.initializer = assign(storage, start, validate_shape).op
            self._read = self.read_value()

        for key in dict.fromkeys([*collections, GraphKeys.TRAINABLE_VARIABLES] if trainable else collections):
            graph.add_to_collection(key, self)

    def as_tensor(self) -> Tensor:
        """Every use shares one read, yet each sees the writes that it depends on."""
        return self._read

    def read_value(self) -> Tensor:
        """Another read. As in TensorFlow it stays live: to keep an old value, use tf.identity."""
        read = identity(self.graph_element, "read")
        read.variable = self.op
        return read

    def eval(self, session: Any = None) -> Any:
        return self.graph_element.eval(session=session)

    def assign(self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True) -> Any:
        return _value_or_op(assign(self, value, name=name), read_value)

    def assign_add(
        self, delta: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return _value_or_op(assign_add(self, delta, name=name), read_value)

    def assign_sub(
        self, delta: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return _value_or_op(assign_sub(self, delta, name=name), read_value)

    def __repr__(self) -> str:
        return f"<tf.Variable '{self.name}' shape={self.shape} dtype={self.dtype.name}>"


def _value_or_op(result: Tensor, read_value: bool) -> Tensor | Operation:
    return result if read_value else result.op


def variables_initializer(var_list: Iterable[Variable], name: str = "init") -> Operation:
    return group([variable.initializer for variable in var_list], name=name)


def global_variables_initializer() -> Operation:
    """An op that initialises the variables built so far."""
    return variables_initializer(get_default_graph().get_collection(GraphKeys.GLOBAL_VARIABLES))

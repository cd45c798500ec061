"""A Variable is three ops: its storage, an Assign that initialises it, and a read."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from minigraph.control_flow.cond import cond
from minigraph.graph import dims, dtypes, nest
from minigraph.graph.build import build, convert_to_tensor
from minigraph.graph.defaults import session_or_default
from minigraph.graph.opdef import Write
from minigraph.graph.operand import Operand, TensorLike
from minigraph.graph.scopes import GraphKeys, add_to_collections, get_collection, graph_of, name_scope
from minigraph.graph.tensor import Operation, Tensor
from minigraph.graph.tensor_shape import as_dims
from minigraph.ops import state
from minigraph.ops.basic import constant, group, identity
from minigraph.ops.gathering import gather
from minigraph.ops.joining import stack
from minigraph.ops.logic import where
from minigraph.runtime.session import Session


class Variable(Operand):
    """A tensor whose value lasts from one run to the next. Each session has its own value for it."""

    def __init__(
        self,
        initial_value: TensorLike = None,
        trainable: bool | None = None,
        collections: Iterable[str] | None = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: None = None,
        dtype: Any = None,
        expected_shape: Any = None,
        import_scope: str | None = None,
        constraint: Callable[[Tensor], Tensor] | None = None,
        use_resource: bool | None = None,
        synchronization: Any = None,
        aggregation: Any = None,
        shape: Any = None,
    ) -> None:
        if variable_def is not None:
            raise NotImplementedError("minigraph cannot import graphs, so it does not have variable_def.")
        if initial_value is None:
            raise ValueError("A variable needs an initial value, such as tf.zeros([3]) or 0.0.")
        if not isinstance(collections, list | tuple | set | None):
            raise ValueError(f"collections must be a list, not {collections!r}.")
        self.graph = graph = graph_of([initial_value])
        self.trainable = trainable is None or bool(trainable)
        self.constraint = constraint

        # A variable is never part of a branch or loop, and never waits for other ops.
        with graph.as_default(), graph.control_dependencies(None), name_scope(name or "Variable") as scope:
            _refuse_value_from_a_block(initial_value)
            if callable(initial_value):
                with name_scope("Initializer"):
                    initial_value = initial_value()
            self.initial_value = start = convert_to_tensor(initial_value, dtype, "initial_value")
            sizes = start.dims if shape is None and validate_shape else as_dims(shape)
            if validate_shape and not dims.is_full(start.dims):
                raise ValueError(
                    f"A variable's initial value needs a known shape, but '{start.name}' has {start.shape}. "
                    "Its shape cannot depend on the batch."
                )
            self.graph_element = build(state.VARIABLE, name=scope, shape=sizes, dtype=start.dtype)
            self.op, self.name = self.graph_element.op, self.graph_element.name
            self.graph_element.variable = self.op
            self.initializer = self.op.initializer = state.assign(self.graph_element, start, validate_shape).op
            self._read = self.read_value()

            self.device = self.op.device
            self.dtype, self.dims = start.dtype.reference, sizes
            keys = [GraphKeys.GLOBAL_VARIABLES] if collections is None else list(collections)
            add_to_collections([*keys, GraphKeys.TRAINABLE_VARIABLES] if self.trainable else keys, self)

    def as_tensor(self) -> Tensor:
        """Every use shares one read, yet each sees the writes that it depends on."""
        return self._read

    value = as_tensor

    def read_value(self) -> Tensor:
        """Another read. As in TensorFlow it stays live: to keep an old value, use tf.identity."""
        read = identity(self.graph_element, "read")
        read.variable = self.op
        return read

    def read_for_update(self) -> Tensor:
        """The value to compute a new one from. Of two such updates in one run, the second builds on the first."""
        read = self.read_value()
        read.op.writes = {self.op: Write.ADD}  # it takes its turn among the writes, as one that adds nothing
        return read

    def initialized_value(self) -> Tensor:
        """The value if there is one, or else the initial value."""
        with self.graph.control_dependencies(None):
            result: Tensor = cond(state.is_variable_initialized(self), self.read_value, lambda: self.initial_value)
            return result

    def set_shape(self, shape: Any) -> None:
        self.graph_element.set_shape(shape)
        self._read.set_shape(shape)
        self.dims = self._read.dims

    def eval(self, session: Session | None = None) -> Any:
        return self.graph_element.eval(session=session)

    def load(self, value: Any, session: Session | None = None) -> None:
        """Set the value at once, without adding an op."""
        session_or_default(session).load({self: value})

    def assign(
        self, value: TensorLike, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return _value_or_op(state.assign(self, value, name=name), read_value)

    def assign_add(
        self, delta: TensorLike, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return _value_or_op(state.assign_add(self, delta, name=name), read_value)

    def assign_sub(
        self, delta: TensorLike, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return _value_or_op(state.assign_sub(self, delta, name=name), read_value)

    def __getitem__(self, key: Any) -> Tensor:
        part = super().__getitem__(key)
        if part.op.type == "StridedSlice":
            part.assign = partial(state.assign_slice, self, part.op)
        return part

    def __repr__(self) -> str:
        return f"<tf.Variable '{self.name}' shape={self.shape} dtype={self.dtype.name}>"


def _refuse_value_from_a_block(initial_value: TensorLike) -> None:
    for part in nest.flatten(initial_value):
        if isinstance(part, Tensor) and part.op.block:
            raise ValueError(
                f"A variable cannot start from '{part.name}', which was built inside a branch or loop.\n"
                f"  built at {part.op.origin.quoted()}\nA variable is made once, outside. Give it a function, as in "
                "tf.Variable(lambda: tf.zeros([3])), or make it before the tf.cond or tf.while_loop."
            )


def _value_or_op(result: Tensor, read_value: bool) -> Tensor | Operation:
    return result if read_value else result.op


def global_variables(scope: str | None = None) -> list[Variable]:
    return get_collection(GraphKeys.GLOBAL_VARIABLES, scope)


def trainable_variables(scope: str | None = None) -> list[Variable]:
    return get_collection(GraphKeys.TRAINABLE_VARIABLES, scope)


def local_variables(scope: str | None = None) -> list[Variable]:
    return get_collection(GraphKeys.LOCAL_VARIABLES, scope)


def variables_initializer(var_list: Iterable[Variable], name: str = "init") -> Operation:
    return group([variable.initializer for variable in var_list], name=name)


def global_variables_initializer() -> Operation:
    """An op that initialises the variables built so far."""
    return variables_initializer(global_variables())


def local_variables_initializer() -> Operation:
    return variables_initializer(local_variables())


def report_uninitialized_variables(
    var_list: Iterable[Variable] | None = None, name: str = "report_uninitialized_variables"
) -> Tensor:
    """The names of the variables that have no value yet."""
    variables = global_variables() + local_variables() if var_list is None else list(var_list)
    with name_scope(name, values=variables):
        names = constant([variable.op.name for variable in variables], dtypes.string)
        if not variables:
            return names
        return gather(names, where(~stack([state.is_variable_initialized(variable) for variable in variables]))[:, 0])

"""`tf.Variable`: the core's variable, with the rest of TensorFlow's arguments and methods."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import chain
from operator import attrgetter, methodcaller
from typing import Any

import numpy as np

from minigraph.control_flow.cond import cond
from minigraph.core import variable
from minigraph.core.graph import dims, nest
from minigraph.core.graph.arrays import to_array
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.context import session_or_default
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array
from minigraph.core.graph.operators import TensorLike
from minigraph.core.ops.state import Cell, Write, reference
from minigraph.core.run.failures import wrong_shape
from minigraph.core.run.session import Session
from minigraph.core.run.transfers import exhaust, store
from minigraph.ops.array.indexed_slices import IndexedSlices
from minigraph.ops.array.slicing import STRIDED_SLICE
from minigraph.ops.effects import writes
from minigraph.ops.effects.writes import assign_slice, is_variable_initialized


class Variable(variable.Variable):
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
            raise NotImplementedError("minigraph does not have variable_def. Use tf.train.import_meta_graph.")
        if initial_value is None:
            raise ValueError("A variable needs an initial value, such as tf.zeros([3]) or 0.0.")
        if not isinstance(collections, list | tuple | set | None):
            raise ValueError(f"collections must be a list, not {collections!r}.")
        _refuse_value_from_a_block(initial_value)
        keys = [GraphKeys.GLOBAL_VARIABLES] if collections is None else collections
        self.constraint = constraint
        super().__init__(initial_value, trainable is None or bool(trainable), keys, validate_shape, name, dtype, shape)

    def value(self) -> Tensor:
        return self.as_tensor()

    def read_for_update(self) -> Tensor:
        """The value to compute a new one from. Of two such updates in one run, the second builds on the first."""
        read = self.read_value()
        read.op.writes = {self.op: Write.ADD}  # it takes its turn among the writes, as one that adds nothing
        return read

    def initialized_value(self) -> Tensor:
        """The value if there is one, or else the initial value."""
        with self.graph.control_dependencies(None):
            result: Tensor = cond(is_variable_initialized(self), self.read_value, lambda: self.initial_value)
            return result

    def set_shape(self, shape: Any) -> None:
        self.graph_element.set_shape(shape)
        self.as_tensor().set_shape(shape)
        self.dims = self.as_tensor().dims

    def load(self, value: Any, session: Session | None = None) -> None:
        """Set the value at once, without adding an op."""
        array = to_array(np.asarray(value, self.dtype.numpy), self.dtype.base_dtype)
        load_values(session_or_default(session), {self: array})

    def scatter_update(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Tensor:
        return writes.scatter_update(self, *_rows_of(sparse_delta), name=name)

    def scatter_add(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Tensor:
        return writes.scatter_add(self, *_rows_of(sparse_delta), name=name)

    def scatter_sub(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Tensor:
        return writes.scatter_sub(self, *_rows_of(sparse_delta), name=name)

    def __getitem__(self, key: Any) -> Tensor:
        part = super().__getitem__(key)
        if part.op.definition is STRIDED_SLICE:
            vars(part)["assign"] = partial(assign_slice, self, part.op)
        return part


def _rows_of(delta: IndexedSlices) -> tuple[Tensor, Tensor]:
    if not isinstance(delta, IndexedSlices):
        raise TypeError(f"sparse_delta must be a tf.IndexedSlices(values, indices), not {delta!r}.")
    return delta.indices, delta.values


def variable_around(
    storage: Tensor, read: Tensor | None = None, initializer: Operation | None = None, trainable: bool = False
) -> Variable:
    """A Variable for ops that exist already, as they do in an imported graph."""
    self, storage = Variable.__new__(Variable), reference(storage)
    self.graph, self.graph_element, self.op, self.name = storage.graph, storage, storage.op, storage.name
    self.dtype, self.dims, self.device = storage.dtype.reference, storage.dims, storage.device
    self.trainable, self.constraint = trainable, None
    self._read = storage if read is None else read
    if initializer:
        self.initializer = self.op.initializer = initializer
        self.initial_value = initializer.inputs[1]
    return self


def _refuse_value_from_a_block(initial_value: TensorLike) -> None:
    for part in nest.flatten(initial_value):
        if isinstance(part, Tensor) and part.op.block:
            raise ValueError(
                f"A variable cannot start from '{part.name}', which was built inside a branch or loop.\n"
                f"  built at {part.op.origin.quoted()}\nA variable is made once, outside. Give it a function, as in "
                "tf.Variable(lambda: tf.zeros([3])), or make it before the tf.cond or tf.while_loop."
            )


def load_values(session: Session, values: Mapping[Variable, Array]) -> None:
    """Make these very arrays the variables' values, without adding ops. If any has the wrong shape, none is set."""
    cells = _cells(session, values)
    for each, array in values.items():
        if not dims.compatible(each.graph_element.dims, array.shape):
            raise wrong_shape(each.graph_element, array.shape)
    _between_runs(cells, lambda: store(*chain.from_iterable(zip(cells, values.values()))))


def snapshot(session: Session, variables: Iterable[Variable]) -> list[Array]:
    """The variables' values at one moment. They are not copies, but are read-only, so no later run changes them."""
    cells = _cells(session, variables)
    return _between_runs(
        cells, lambda: [np.asarray(cell.copy().read(), cell.op.outputs[0].dtype.numpy) for cell in cells]
    )


def _cells(session: Session, variables: Iterable[Variable]) -> list[Any]:
    session.check_open()
    return [session.resources[reference(session.graph.as_graph_element(each)).op] for each in variables]


def _between_runs(cells: list[Cell], action: Callable[[], list[Array]]) -> list[Array]:
    """Hold the cells' locks as Session.run does: oldest first, and so that Ctrl-C cannot lose one."""
    locks = [cell.lock for cell in sorted(cells, key=attrgetter("op.id"))]
    held: list[Any] = []
    releasing = map(methodcaller("release"), held)
    try:
        held.extend(filter(methodcaller("acquire"), locks))
        return action()
    finally:
        exhaust(releasing)

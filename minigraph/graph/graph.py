"""The Graph: a list of ops that only grows, with their names and collections."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

from minigraph.graph.defaults import pushed, stacks
from minigraph.graph.tensor import Operation, Tensor

if TYPE_CHECKING:
    from minigraph.autodiff import BackwardStep
    from minigraph.graph.block import Block

_NAME = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_.\-/]*")


class Context(threading.local):
    """What the `with` blocks around this thread's code mean for the next op."""

    scope = ""  # the prefix of its name
    control_inputs: list[Operation] = []  # noqa: RUF012, replaced and never changed, so ops share it
    device = ""
    block: Block | None = None
    step: BackwardStep | None = None
    variable_scope: Any = None

    @contextmanager
    def changed(self, **changes: Any) -> Iterator[None]:
        before = {key: getattr(self, key) for key in changes}
        vars(self).update(changes)
        try:
            yield
        finally:
            vars(self).update(before)


class Graph:
    def __init__(self) -> None:
        self.ops: list[Operation] = []
        self.ops_by_name: dict[str, Operation] = {}
        self.name_counts: dict[str, int] = {}
        self.context = Context()
        self.seed: int | None = None
        self.skipped_nodes = 0
        self.finalized = False
        self.variables_keep_shape = True  # until an assign with validate_shape=False is built
        self.scattered: set[Operation] = set()  # the variables of which some op changes only a few rows
        self.revision = 0  # goes up when either of those changes, because older plans rely on them
        self.unfeedable: set[Tensor] = set()  # constants whose values decided which ops were built
        self._collections: dict[Any, list[Any]] = {}

    def add(self, op: Operation) -> None:
        self._check_not_finalized()
        if self.ops_by_name.setdefault(op.name, op) is not op:
            raise ValueError(f"The graph already has an op named '{op.name}'.")
        self.ops.append(op)

    def finalize(self) -> None:
        """Refuse new ops from now on. This catches a training loop that builds ops by mistake."""
        self.finalized = True

    def _check_not_finalized(self) -> None:
        if self.finalized:
            raise RuntimeError("Graph is finalized and cannot be modified. Build every op before calling finalize().")

    # Names

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        """`name` in the current scope, numbered if it is taken. As in TensorFlow, Add and add count as one name."""
        name = self.context.scope + name
        counts, key = self.name_counts, name.lower()
        number = counts.get(key, 0)
        while number and f"{key}_{number}" in counts:
            number += 1
        if mark_as_used:
            counts[key] = number + 1
            if number:
                counts[f"{key}_{number}"] = 1
        return f"{name}_{number}" if number else name

    def claim_name(self, name: str) -> str:
        """The full name for a new op or scope. One that ends in a slash has been claimed already."""
        if not isinstance(name, str):
            raise TypeError(f"A name must be a string, not {name!r}. Is an argument in the wrong position?")
        if not _NAME.fullmatch(self.context.scope + name):
            raise ValueError(f"{name!r} is not a valid name. Use letters, digits and _ . - /, and no spaces.")
        return name[:-1] if name[-1] == "/" else self.unique_name(name)

    @contextmanager
    def name_scope(self, name: str | None) -> Iterator[str]:
        scope = self.claim_name(name) + "/" if name else ""
        with self.context.changed(scope=scope):
            yield scope

    def get_name_scope(self) -> str:
        return self.context.scope[:-1]

    # Finding things

    def get_operations(self) -> list[Operation]:
        return list(self.ops)

    def get_operation_by_name(self, name: str) -> Operation:
        if ":" in name:
            raise ValueError(f"'{name}' names a tensor. The op's name is '{name.partition(':')[0]}'.")
        if name not in self.ops_by_name:
            from difflib import get_close_matches

            close = "".join(f" Did you mean '{match}'?" for match in get_close_matches(name, self.ops_by_name, 1))
            raise KeyError(f"The graph has no op named '{name}'.{close}")
        return self.ops_by_name[name]

    def get_tensor_by_name(self, name: str) -> Tensor:
        op_name, _, index = name.partition(":")
        if not index.isdigit():
            raise ValueError(f"'{name}' does not name a tensor. The op's first output is '{op_name}:0'.")
        outputs = self.get_operation_by_name(op_name).outputs
        if int(index) >= len(outputs):
            raise KeyError(f"There is no tensor '{name}': the op has {len(outputs)} outputs.")
        return outputs[int(index)]

    def as_graph_element(self, obj: Any) -> Tensor | Operation:
        """The tensor or op of this graph that a name, a variable or the thing itself stands for."""
        if isinstance(obj, str):
            return self.get_tensor_by_name(obj) if ":" in obj else self.get_operation_by_name(obj)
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
        from minigraph.storage.graphdef import graph_def  # protobuf is slow to load

        return graph_def(self, from_version or 0, add_shapes)

    # Collections

    def add_to_collection(self, name: Any, value: Any) -> None:
        self._check_not_finalized()
        self.get_collection_ref(name).append(value)

    def get_collection_ref(self, name: Any) -> list[Any]:
        return self._collections.setdefault(name, [])

    def get_collection(self, name: Any, scope: str | None = None) -> list[Any]:
        """A copy of the collection. `scope` is a regular expression for the start of an item's name."""
        items = self._collections.get(name, [])
        return [item for item in items if scope is None or (hasattr(item, "name") and re.match(scope, item.name))]

    def get_all_collection_keys(self) -> list[str]:
        return [key for key in self._collections if isinstance(key, str)]

    def clear_collection(self, name: Any) -> None:
        self._check_not_finalized()
        self._collections.pop(name, None)

    # `with` blocks

    def as_default(self) -> AbstractContextManager[Graph]:
        return pushed(stacks.graphs, self)

    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
        """Ops built inside run after these. None lifts every dependency, and leaves any branch or loop."""
        if control_inputs is None:
            return self.context.changed(control_inputs=[], block=None)
        elements = [self.as_graph_element(item) for item in control_inputs]
        ops = [element.op if isinstance(element, Tensor) else element for element in elements]
        return self.context.changed(control_inputs=list(dict.fromkeys([*self.context.control_inputs, *ops])))

    def device(self, device_name_or_function: Any) -> AbstractContextManager[None]:
        """Label the ops built inside. Everything runs on the CPU, so the label is only ever printed."""
        name = device_name_or_function if isinstance(device_name_or_function, str) else ""
        name = re.sub("(?i)/?(?:device:)?([cg]pu):", lambda short: f"/device:{short[1].upper()}:", name)
        return self.context.changed(device=name)


_global_graph = Graph()


def get_default_graph() -> Graph:
    return stacks.graphs[-1] if stacks.graphs else _global_graph


def reset_default_graph() -> None:
    global _global_graph
    if stacks.graphs:
        raise AssertionError(
            "tf.reset_default_graph() cannot be called inside `with graph.as_default():` or `with tf.Session():`."
        )
    _global_graph = Graph()

"""The default graph, and the `tf.` shorthands for its `with` blocks."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from .context import stacks
from .graph import Graph, Operand, Operation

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


def graph_of(values: Iterable[Any]) -> Graph:
    """A new op joins the graph of its inputs, or else the default graph."""
    for value in values:
        if isinstance(value, (Operand, Operation)):
            return value.graph
    return get_default_graph()


@contextmanager
def name_scope(name: str | None, default_name: str | None = None, values: Iterable[Any] | None = None) -> Iterator[str]:
    """Prefix the names of ops built inside. An op given the yielded scope as its name takes the scope's own name."""
    graph = graph_of(values or ())
    with graph.as_default(), graph.name_scope(default_name if name is None else name) as scope:
        yield scope


def control_dependencies(control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
    return get_default_graph().control_dependencies(control_inputs)


def device(device_name_or_function: Any) -> AbstractContextManager[None]:
    return get_default_graph().device(device_name_or_function)

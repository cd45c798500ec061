"""The variable that counts training steps."""

from typing import Any

import numpy as np

from minigraph.core.graph import dtypes
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.graph import Graph
from minigraph.core.graph.scopes import get_default_graph
from minigraph.core.run.session import Session
from minigraph.variables.initializers import zeros_initializer
from minigraph.variables.sharing import get_variable


def get_global_step(graph: Graph | None = None) -> Any:
    """The graph's global step: the one in its collection, or else one named global_step, or else None."""
    graph = graph or get_default_graph()
    named = [
        variable for variable in graph.get_collection(GraphKeys.GLOBAL_VARIABLES) if variable.op.name == "global_step"
    ]
    return next(iter(graph.get_collection(GraphKeys.GLOBAL_STEP) or named), None)


def create_global_step(graph: Graph | None = None) -> Any:
    graph = graph or get_default_graph()
    if get_global_step(graph) is not None:
        raise ValueError("The graph has a global step already. Use tf.train.get_or_create_global_step().")
    with graph.as_default():
        collections = [GraphKeys.GLOBAL_VARIABLES, GraphKeys.GLOBAL_STEP]
        return get_variable("global_step", [], dtypes.int64, zeros_initializer(), None, False, collections)


def get_or_create_global_step(graph: Graph | None = None) -> Any:
    found = get_global_step(graph)
    return create_global_step(graph) if found is None else found


def global_step(sess: Session, global_step_tensor: Any) -> int:
    return step_number(sess.run(global_step_tensor))


def step_number(step: Any) -> int:
    """Old scripts often count in a variable of shape (1,), which NumPy no longer takes for a number."""
    if not isinstance(step, np.ndarray):
        return int(step)
    if step.size != 1:
        raise TypeError(f"A global step must be one number, but this one has shape {step.shape}.")
    return int(step.item())

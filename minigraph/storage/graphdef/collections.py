"""A graph's collections in a MetaGraphDef, both ways."""

import warnings
from typing import Any

from minigraph.core.graph.arrays import as_bytes
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.graph import Graph, Operation, Tensor
from minigraph.storage.protos import DecodeError, VariableDef
from minigraph.variables.variable import Variable, variable_around

_OF_VARIABLES = {
    *(GraphKeys.GLOBAL_VARIABLES, GraphKeys.TRAINABLE_VARIABLES, GraphKeys.LOCAL_VARIABLES, GraphKeys.GLOBAL_STEP),
    *(GraphKeys.MODEL_VARIABLES, GraphKeys.METRIC_VARIABLES, GraphKeys.MOVING_AVERAGE_VARIABLES),
}
_TENSORFLOWS_OWN = ("cond_context", "while_context", "queue_runners", "savers")  # about ops that we cannot run
_PLAIN = {"bytes_list": str | bytes, "int64_list": int, "float_list": float}


def write_collection(meta: Any, key: str, items: list[Any]) -> None:
    if not items or key in _TENSORFLOWS_OWN:
        return
    elements = [getattr(item, "graph_element", item) for item in items]
    kinds = [kind for kind, types in _PLAIN.items() if all(isinstance(item, types) for item in items)]
    if key in _OF_VARIABLES and all(isinstance(item, Variable) for item in items):
        meta.collection_def[key].bytes_list.value.extend(_variable_def(item).SerializeToString() for item in items)
    elif all(isinstance(element, Tensor | Operation) for element in elements):
        meta.collection_def[key].node_list.value.extend(element.name for element in elements)
    elif kinds:
        values = map(as_bytes, items) if kinds[0] == "bytes_list" else items
        getattr(meta.collection_def[key], kinds[0]).value.extend(values)
    else:
        warnings.warn(f"The collection {key!r} is not saved, as a file cannot hold what is in it.", stacklevel=5)


def _variable_def(variable: Variable) -> Any:
    return VariableDef(
        variable_name=variable.name,
        initializer_name=variable.initializer.name,
        snapshot_name=variable.as_tensor().name,
        initial_value_name=variable.initial_value.name,
        trainable=variable.trainable,
    )


def read_collections(meta: Any, graph: Graph, prefix: str) -> None:
    """As in TensorFlow, a name means whichever op has it in the graph, under `prefix`."""
    variables = {variable.name: variable for variable in graph.get_collection(GraphKeys.GLOBAL_VARIABLES)}
    found: dict[str, list[Any]] = {}
    for key, collection in sorted(meta.collection_def.items()):
        kind = collection.WhichOneof("kind")
        values = list(getattr(collection, kind).value) if kind and key not in _TENSORFLOWS_OWN else []
        try:
            if kind == "node_list":
                values = [graph.as_graph_element(prefix + name) for name in values]
            elif kind == "bytes_list" and key in _OF_VARIABLES:
                values = [_variable(VariableDef.FromString(value), graph, prefix, variables) for value in values]
        except (KeyError, ValueError, DecodeError) as error:
            raise ValueError(f"Cannot import the collection {key!r}: {error}") from None
        found[key] = [value for value in values if value is not None]
    for key, values in found.items():
        for value in values:
            graph.add_to_collection(key, value)
            if key == GraphKeys.TRAINABLE_VARIABLES and isinstance(value, Variable):
                value.trainable = True  # files from before TensorFlow 1.9 say so only here


def _variable(about: Any, graph: Graph, prefix: str, known: dict[str, Variable]) -> Variable | None:
    """None if it is of a dtype that we lack, or the graph has been frozen."""
    storage = graph.get_tensor_by_name(prefix + about.variable_name)
    if storage.holds_cell and storage.name not in known:
        read = None if about.is_resource else graph.get_tensor_by_name(prefix + about.snapshot_name)
        initializer = graph.get_operation_by_name(prefix + about.initializer_name)
        if len(initializer.inputs) != 2:
            raise ValueError(f"'{initializer.name}' does not set the variable '{storage.name}'.")
        known[storage.name] = variable_around(storage, read, initializer, about.trainable)
    return known.get(storage.name)

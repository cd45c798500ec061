"""`tf.graph_util`: cutting a GraphDef down, and freezing it."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from minigraph.core.run.session import Session
from minigraph.namespace import publish
from minigraph.storage.graphdef.nodes import edge
from minigraph.storage.graphdef.outgoing import node_of
from minigraph.storage.graphdef.tensors import Elements, dtype_of
from minigraph.storage.protos import GraphDef
from minigraph.train.importing import import_graph_def

__all__ = ["convert_variables_to_constants", "extract_sub_graph", "import_graph_def"]


def extract_sub_graph(graph_def: Any, dest_nodes: Iterable[str]) -> Any:
    """A GraphDef of the nodes with these names, and all that they depend on."""
    if not isinstance(graph_def, GraphDef):
        raise TypeError(f"graph_def must be a GraphDef, such as sess.graph_def, not {type(graph_def).__name__}.")
    if isinstance(dest_nodes, str):
        raise TypeError(f"Give a list of the nodes' names: [{dest_nodes!r}].")
    nodes, unvisited, kept = {node.name: node for node in graph_def.node}, list(dest_nodes), set()
    while unvisited:
        name = unvisited.pop()
        if name not in nodes:
            raise AssertionError(f"{name} is not in graph" + ". Leave out the :0 of a tensor's name" * (":" in name))
        if name not in kept:
            kept.add(name)
            colocated = nodes[name].attr["_class"].list.s if "_class" in nodes[name].attr else ()
            unvisited += [edge(text)[0] for text in nodes[name].input] + [x.decode()[len("loc:@") :] for x in colocated]
    chosen = [node for node in graph_def.node if node.name in kept]
    return GraphDef(node=chosen, library=graph_def.library, versions=graph_def.versions)


def convert_variables_to_constants(
    sess: Session,
    input_graph_def: Any,
    output_node_names: Iterable[str],
    variable_names_whitelist: Iterable[str] | None = None,
    variable_names_blacklist: Iterable[str] | None = None,
) -> Any:
    """Freeze a model: a GraphDef of what the outputs need, with each variable's present value as a constant."""
    frozen = extract_sub_graph(input_graph_def, output_node_names)
    variables = {node.name: node for node in frozen.node if node.op in ("Variable", "VariableV2", "VarHandleOp")}
    names = set(variables if variable_names_whitelist is None else variable_names_whitelist)
    names = names.intersection(variables).difference(variable_names_blacklist or ())
    if any(variables[name].op == "VarHandleOp" for name in names):
        raise ValueError("This GraphDef has resource variables. Import it, and freeze sess.graph_def.")
    for name, value in sess.run({name: f"{name}:0" for name in names}).items():
        dtype = dtype_of(variables[name].attr["dtype"].type)
        array = np.asarray(value, dtype.numpy)
        variables[name].CopyFrom(node_of("Const", dtype=dtype, value=Elements(array.ravel(), array.shape)))
        variables[name].name = name
    return frozen


publish(__name__)

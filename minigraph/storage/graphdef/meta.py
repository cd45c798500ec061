"""Write a MetaGraphDef: a graph, its collections, and the ops with which TensorFlow would save and restore it."""

import os
from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any

import numpy as np

from minigraph.core.graph import dtypes
from minigraph.core.graph.arrays import to_strings
from minigraph.core.graph.graph import Graph, ancestors
from minigraph.core.graph.scopes import get_default_graph
from minigraph.core.ops.state import ASSIGN
from minigraph.ops.helpers.composing import refuse
from minigraph.storage import files
from minigraph.storage.graphdef.collections import write_collection
from minigraph.storage.graphdef.graph_files import write_message
from minigraph.storage.graphdef.outgoing import node_of
from minigraph.storage.graphdef.tensors import Elements, Shape
from minigraph.storage.protos import MetaGraphDef, SaverDef
from minigraph.variables.variable import Variable, variable_around


def export_meta_graph(
    filename: files.Path | None = None,
    meta_info_def: Any = None,
    graph_def: Any = None,
    saver_def: Any = None,
    collection_list: Iterable[str] | None = None,
    as_text: bool = False,
    graph: Graph | None = None,
    export_scope: str | None = None,
    clear_devices: bool = False,
    clear_extraneous_savers: bool = False,
    strip_default_attrs: bool = False,
    save_debug_info: bool = False,
) -> Any:
    """The graph with its collections, as a MetaGraphDef. It is also written to `filename`, if there is one."""
    refuse("export_meta_graph", export_scope=export_scope)
    graph = graph or get_default_graph()
    meta = MetaGraphDef(meta_info_def=meta_info_def or {"tensorflow_version": "1.15.5"}, saver_def=saver_def)
    meta.graph_def.CopyFrom(graph_def or graph.as_graph_def(add_shapes=True))
    if saver_def is not None and (saved := graph.extra(SaverOps).get(saver_def.restore_op_name)):
        _add_saver_nodes(meta.graph_def, saver_def.restore_op_name.removesuffix("restore_all"), *saved)
    for node in meta.graph_def.node if clear_devices else ():
        node.device = ""
    for key in graph.get_all_collection_keys() if collection_list is None else collection_list:
        write_collection(meta, key, graph.get_collection(key))
    if filename is not None:
        write_message(meta, os.fsdecode(filename), as_text)
    return meta


class SaverOps(dict[str, tuple[dict[str, Variable], bool]]):
    """Our Savers build no ops. For the restore op that each would have: its variables, and whether it may reshape."""


def new_saver_def(name: str, variables: dict[str, Variable], reshape: bool) -> Any:
    graph = next(iter(variables.values())).graph
    scopes = (graph.unique_name(name) for _ in count())
    scope = next(scope for scope in scopes if {f"{scope}/Const", f"{scope}/restore_all"}.isdisjoint(graph.ops_by_name))
    graph.extra(SaverOps)[f"{scope}/restore_all"] = variables, reshape
    return SaverDef(
        filename_tensor_name=f"{scope}/Const:0",
        save_tensor_name=f"{scope}/control_dependency:0",
        restore_op_name=f"{scope}/restore_all",
        version=SaverDef.V2,
    )


def _add_saver_nodes(graph_def: Any, scope: str, variables: Mapping[str, Variable], reshape: bool) -> None:
    def add(name: str, type: str, inputs: list[str], **attrs: Any) -> str:
        node = node_of(type, **attrs)
        node.name, node.input[:] = scope + name, inputs
        graph_def.node.append(node)
        return scope + name

    def constant(name: str, array: Any) -> str:
        return add(name, "Const", [], dtype=dtypes.as_dtype(array.dtype), value=Elements(array.ravel(), array.shape))

    keys = sorted(variables)
    names, types = [variables[key].op.name for key in keys], [variables[key].dtype for key in keys]
    default = constant("filename", to_strings("model"))
    path = add("Const", "PlaceholderWithDefault", [default], dtype=dtypes.string, shape=Shape(()))
    what = [
        path,
        constant("tensor_names", to_strings(keys)),
        constant("shape_and_slices", to_strings([""] * len(keys))),
    ]
    save = add("SaveV2", "SaveV2", what + names, dtypes=types)
    add("control_dependency", "Identity", [path, f"^{save}"], T=dtypes.string)
    restore, assigns = add("RestoreV2", "RestoreV2", what, dtypes=types), []
    for place, (key, name, dtype) in enumerate(zip(keys, names, types)):
        value, sizes = f"{restore}:{place}", variables[key].dims
        if reshape and sizes is not None and None not in sizes:
            value = add(
                f"Reshape_{place}", "Reshape", [value, constant(f"shape_{place}", np.array(sizes, np.int32))], T=dtype
            )
        assigns.append("^" + add(f"Assign_{place}", "Assign", [name, value], T=dtype))
    add("restore_all", "NoOp", assigns)


def restored_by(saver_def: Any, graph: Graph) -> tuple[dict[str, Variable], bool]:
    """What a SaverDef's restore op would set, by the names in the checkpoint, and whether it may reshape."""
    if saver_def.restore_op_name in graph.extra(SaverOps):
        return graph.extra(SaverOps)[saver_def.restore_op_name]
    if saver_def.restore_op_name not in graph.ops_by_name:
        raise ValueError(f"The graph has no op named '{saver_def.restore_op_name}', which the SaverDef names.")
    variables, reshape = {}, False
    for op in ancestors([graph.get_operation_by_name(saver_def.restore_op_name)]):
        if op.definition is ASSIGN and op.inputs[1].op.type != "Const":
            value = op.inputs[1]
            while value.op.type in ("Identity", "Reshape"):
                value, reshape = value.op.inputs[0], reshape or value.op.type == "Reshape"
            if value.op.type in ("RestoreV2", "RestoreSlice") and len(value.op.inputs) == 3:
                keys, slices = (np.array(x.known).ravel().tolist() for x in value.op.inputs[1:])
                if not (value.value_index < len(keys) and isinstance(keys[value.value_index], bytes)):
                    raise ValueError(f"'{value.op.name}' does not say what to restore '{op.inputs[0].op.name}' from.")
                if any(slices[value.value_index :][:1]):
                    raise NotImplementedError(f"minigraph does not have partitioned variables: '{op.inputs[0].name}'.")
                variables[keys[value.value_index].decode()] = variable_around(op.inputs[0])
    return variables, reshape

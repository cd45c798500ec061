"""Importing a graph with all that training it needs."""

import os
from typing import Any

from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.scopes import get_default_graph
from minigraph.storage.checkpoint.saver import Saver
from minigraph.storage.graphdef.collections import read_collections
from minigraph.storage.graphdef.graph_files import read_message
from minigraph.storage.graphdef.reading import import_graph_def
from minigraph.storage.protos import MetaGraphDef, SaverDef
from minigraph.train import update_ops  # noqa: F401, it adds rows to the translation table

__all__ = ["import_graph_def", "import_meta_graph"]


def import_meta_graph(
    meta_graph_or_file: Any,
    clear_devices: bool = False,
    import_scope: str | None = None,
    **kwargs: Any,
) -> Saver | None:
    """Add a saved graph and its collections to the default graph. Returns its Saver, or None if it has no variables.

    `input_map` may be given too, as for `import_graph_def`.
    """
    meta = MetaGraphDef()
    if isinstance(meta_graph_or_file, str | bytes | os.PathLike):
        meta = read_message(meta_graph_or_file, MetaGraphDef)
    else:
        meta.CopyFrom(meta_graph_or_file)
    for node in meta.graph_def.node if clear_devices else ():
        node.device = ""
    graph = get_default_graph()
    with graph.name_scope(import_scope or graph.context.scope) as prefix:
        import_graph_def(meta.graph_def, name="", **kwargs)
    read_collections(meta, graph, prefix)
    if meta.saver_def.restore_op_name:
        saver_def = SaverDef()
        saver_def.CopyFrom(meta.saver_def)
        for field in ("filename_tensor_name", "save_tensor_name", "restore_op_name"):
            setattr(saver_def, field, prefix + getattr(saver_def, field))
        return Saver(saver_def=saver_def)
    variables = [v for v in graph.get_collection(GraphKeys.GLOBAL_VARIABLES) if v.name.startswith(prefix)]
    return Saver({variable.op.name.removeprefix(prefix): variable for variable in variables}) if variables else None

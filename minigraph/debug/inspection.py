"""`minigraph inspect`: what a checkpoint or a graph file holds. It runs nothing."""

import argparse
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from minigraph.core.graph import dims
from minigraph.core.graph.build import CONST
from minigraph.core.graph.errors import OpError, UnimplementedError
from minigraph.core.graph.graph import Graph, Operation, ancestors
from minigraph.core.ops.basic import PLACEHOLDER
from minigraph.core.ops.state import VARIABLE
from minigraph.debug.naming.names import named_on_purpose
from minigraph.debug.pictures.drawing import draw
from minigraph.debug.text.values import escaped, extent, in_full
from minigraph.ops.array.basic import PLACEHOLDER_WITH_DEFAULT
from minigraph.storage.checkpoint.reader import CheckpointReader
from minigraph.storage.checkpoint.state import checkpoint_exists, latest_checkpoint
from minigraph.storage.graphdef.foreign import lacks_of
from minigraph.storage.graphdef.graph_files import read_message
from minigraph.storage.graphdef.nodes import edge
from minigraph.storage.graphdef.writing import beyond_tensorflow
from minigraph.storage.protos import GraphDef, MetaGraphDef
from minigraph.train.importing import import_graph_def

_PART_OF_CHECKPOINT = re.compile(r"\.(index|data-\d+-of-\d+|data\.npz)$")
_BACKWARD = re.compile(r"(^|/)gradients(_\d+)?/")
_BOOKKEEPING = re.compile(rf"{_BACKWARD.pattern}|(^|/)(Shape|Switch|switch_[tf]|pred_id)(_\d+)?$")
_MOST_OUTPUTS = 20


def inspect_command(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="minigraph inspect", description="Print what a checkpoint, a .meta, a .pb or a .pbtxt holds."
    )
    parser.add_argument("path", help="a graph file, a checkpoint's prefix or one of its files, or a folder of them")
    parser.add_argument("--draw", metavar="FILE", help="draw the graph, as .svg or .png")
    parser.add_argument("--depth", metavar="N", type=int, help="close name scopes this deep (default: to fit)")
    options = parser.parse_args(argv)
    try:
        prefix, graph_file = _files(options.path)
        if options.draw and not graph_file:
            raise ValueError(f"There is no graph to draw: {prefix}.meta does not exist.")
        if prefix:
            _print(_checkpoint(prefix))
        if graph_file:
            message = read_message(graph_file, MetaGraphDef, GraphDef)
            with Graph().as_default() as graph:
                import_graph_def(getattr(message, "graph_def", message), name="")
            _print(_graph(graph_file, message, graph, with_variables=not prefix))
            if options.draw:
                _draw(_model_nodes(message), graph, options.draw, options.depth)
    except (OSError, ValueError, OpError, ImportError) as error:
        print(f"{parser.prog}: {escaped(str(error))}", file=sys.stderr)
        return 1
    return 0


def _files(path: str) -> tuple[str | None, str | None]:
    """The prefix of a checkpoint, and the name of a graph file. One may be missing."""
    if os.path.isfile(path) and not (_PART_OF_CHECKPOINT.search(path) or os.path.basename(path) == "checkpoint"):
        prefix = path.removesuffix(".meta")
        return prefix if prefix != path and os.path.isfile(prefix + ".index") else None, path
    folder = os.path.dirname(path) or "." if os.path.basename(path) == "checkpoint" else path
    found = latest_checkpoint(folder) if os.path.isdir(folder) else _PART_OF_CHECKPOINT.sub("", path)
    if not (found and checkpoint_exists(found)):
        raise OSError(f"There is no checkpoint or graph at {path!r}.")
    has_graph = os.path.isfile(found + ".meta") and not os.path.isfile(found + ".data.npz")
    return found, found + ".meta" if has_graph else None


def _print(lines: Iterator[str]) -> None:
    print(*map(escaped, lines), "", sep="\n")  # names are a stranger's text, and a terminal obeys escape codes


def _table(title: str, rows: Sequence[Sequence[str]]) -> Iterator[str]:
    if rows:
        yield from ("", title)
        widths = [min(max(map(len, column)), 60) for column in zip(*rows)]
        yield from ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _values(array: Any) -> str:
    return in_full(array) if np.size(array) == 1 else extent(array)


def _checkpoint(prefix: str) -> Iterator[str]:
    reader, rows, total = CheckpointReader(prefix), [], 0
    for name, shape in sorted(reader.get_variable_to_shape_map().items()):
        try:
            value = np.asarray(reader.get_tensor(name))
            rows.append(
                [name, "string" if value.dtype.kind in "OS" else value.dtype.name, str(tuple(shape)), _values(value)]
            )
            total += value.size
        except UnimplementedError as refusal:
            rows.append([name, "", str(tuple(shape)), str(refusal)])
    yield f"Checkpoint {prefix}: {len(rows):,} variables, {total:,} numbers"
    yield from _table("Variables", rows)


def _row(op: Operation, note: str = "") -> list[str]:
    if not op.outputs:
        return [op.name, "", "", note]
    return [op.outputs[0].name, op.outputs[0].dtype.name, dims.show(op.outputs[0].dims), note]


def _graph(path: str, message: Any, graph: Graph, with_variables: bool) -> Iterator[str]:
    graph_def = getattr(message, "graph_def", message)
    nodes, model = graph_def.node, [graph.ops_by_name[node.name] for node in _model_nodes(message)]
    saving = len(nodes) - len(model)
    yield f"Graph {path}: {len(nodes):,} nodes" + f", {saving:,} of them its Saver's" * bool(saving)
    inputs = [op for op in model if op.definition in (PLACEHOLDER, PLACEHOLDER_WITH_DEFAULT)]
    yield from _table("Inputs", [_row(op, "has a default" * bool(op.inputs)) for op in inputs])
    variables = [_row(op) for op in model if op.definition is VARIABLE]
    yield from _table("Variables", variables * with_variables)
    weights = [op for op in model if op.definition is CONST and f"{op.name}/read" in graph.ops_by_name]
    yield from _table("Frozen variables", [_row(op, _values(op.attrs["value"])) for op in weights])
    for title, ends in zip(["Outputs", "Training"], _outputs(_model_nodes(message), graph)):
        more = [[f"and {len(ends) - _MOST_OUTPUTS:,} more", "", "", ""]] * (len(ends) > _MOST_OUTPUTS)
        yield from _table(title, [_row(op, op.type) for op in ends[:_MOST_OUTPUTS]] + more)
    collections = sorted(getattr(message, "collection_def", {}).items())
    counts = [
        [key, str(len(getattr(items, items.WhichOneof("kind") or "node_list").value))] for key, items in collections
    ]
    yield from _table("Collections", counts)
    yield from _table("Ops", [[type, f"{count:,}"] for type, count in Counter(n.op for n in nodes).most_common()])
    lacks = [[lack, f"{len(ops):,}", ops[0].name] for lack, ops in lacks_of(model).items()]
    yield from _table("Ops that minigraph lacks (only a run that needs one fails)", lacks)
    yield from ["", "minigraph has all of the model's ops."] * (not lacks)
    yield from _table("TensorFlow cannot import this graph, because of", [[x] for x in beyond_tensorflow(graph_def)])


def _outputs(nodes: Sequence[Any], graph: Graph) -> tuple[list[Operation], list[Operation]]:
    """The results of the forward pass, and the ops that train. Each needs an input, and is an end or has a name."""
    ops = {node.name: graph.ops_by_name[node.name] for node in nodes}
    inputs = {name for name, op in ops.items() if op.definition is PLACEHOLDER}
    fed, trains, used = set(inputs or ops), set[str](), set[str]()
    for node in sorted(nodes, key=lambda node: ops[node.name].id):
        sources = {edge(text)[0] for text in node.input}
        if _BACKWARD.search(node.name) or not trains.isdisjoint(sources):
            trains.add(node.name)
        if not fed.isdisjoint(sources):
            fed.add(node.name)
        used |= {source for source in sources if (source in trains) == (node.name in trains)}
    named = {name for name, op in ops.items() if "/" not in name and named_on_purpose(op)} - trains
    chosen = (fed - inputs) & (ops.keys() - used | named)
    ends = [
        op
        for name, op in ops.items()
        if name in chosen and not (op.block or op.definition is CONST or _BOOKKEEPING.search(name))
    ]
    return [op for op in ends if op.name not in trains], [op for op in ends if op.name in trains]


def _draw(nodes: Sequence[Any], graph: Graph, path: str, depth: int | None) -> None:
    """The forward pass, as open as it can be in 60 boxes."""
    ends = _outputs(nodes, graph)[0] or graph.ops
    parts = [op.name.split("/") for op in ancestors(ends)]
    fitting = (depth for depth in (None, 3, 2) if len({tuple(name[:depth]) for name in parts}) <= 60)
    draw(ends, path, depth=depth or next(fitting, 1))
    print(f"Drew the forward pass in {path}.")


def _model_nodes(message: Any) -> list[Any]:
    """All but the Saver's."""
    saver = message.saver_def.restore_op_name.rpartition("/")[0] if isinstance(message, MetaGraphDef) else ""
    return [node for node in getattr(message, "graph_def", message).node if not node.name.startswith(saver + "/")]

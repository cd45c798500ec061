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
from minigraph.core.graph.errors import OpError, UnimplementedError
from minigraph.core.graph.graph import Graph, Operation
from minigraph.core.ops.basic import PLACEHOLDER
from minigraph.core.ops.state import VARIABLE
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
                draw(graph, options.draw, depth=options.depth or _depth_to_fit(graph))
                print(f"Drew the graph in {options.draw}.")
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
    nodes = [(node, graph.ops_by_name[node.name]) for node in graph_def.node]
    saver = getattr(message, "saver_def", None)
    saving = saver.restore_op_name.rpartition("/")[0] + "/" if saver and saver.restore_op_name else None
    model = [(node, op) for node, op in nodes if not (saving and node.name.startswith(saving))]
    yield f"Graph {path}: {len(nodes):,} nodes" + f", {len(nodes) - len(model):,} of them its Saver's" * bool(saving)
    inputs = [op for _, op in model if op.definition in (PLACEHOLDER, PLACEHOLDER_WITH_DEFAULT)]
    yield from _table("Inputs", [_row(op, "has a default" * bool(op.inputs)) for op in inputs])
    variables = [_row(op) for _, op in model if op.definition is VARIABLE]
    yield from _table("Variables", variables * with_variables)
    weights = [
        (op, op.attrs["value"]) for _, op in model if "value" in op.attrs and f"{op.name}/read" in graph.ops_by_name
    ]
    yield from _table("Frozen variables", [_row(op, _values(value)) for op, value in weights])
    ends = _outputs(model, inputs)
    more = [[f"and {len(ends) - _MOST_OUTPUTS:,} more", "", "", ""]] * (len(ends) > _MOST_OUTPUTS)
    yield from _table("Outputs", [_row(op, node.op) for node, op in ends[:_MOST_OUTPUTS]] + more)
    collections = sorted(getattr(message, "collection_def", {}).items())
    counts = [
        [key, str(len(getattr(items, items.WhichOneof("kind") or "node_list").value))] for key, items in collections
    ]
    yield from _table("Collections", counts)
    yield from _table("Ops", [[type, f"{count:,}"] for type, count in Counter(n.op for n, _ in nodes).most_common()])
    lacks = [[lack, f"{len(ops):,}", ops[0].name] for lack, ops in lacks_of(op for _, op in model).items()]
    yield from _table("Ops that minigraph lacks (only a run that needs one fails)", lacks)
    yield from ["", "minigraph has all of the model's ops."] * (not lacks)
    yield from _table("TensorFlow cannot import this graph, because of", [[x] for x in beyond_tensorflow(graph_def)])


def _outputs(model: list[tuple[Any, Operation]], inputs: list[Operation]) -> list[tuple[Any, Operation]]:
    """The ends of the forward pass that depend on an input, and then the ops to run for their effects."""
    backward = re.compile(r"(^|/)gradients(_\d+)?/")
    fed, trained, used = {op.name for op in inputs}, set[str](), set[str]()
    for node, _ in sorted(model, key=lambda pair: pair[1].id):
        sources = {edge(text)[0] for text in node.input}
        if backward.search(node.name) or not trained.isdisjoint(sources):
            trained.add(node.name)
        if not inputs or not fed.isdisjoint(sources):
            fed.add(node.name)
        used |= {source for source in sources if (source in trained) == (node.name in trained)}
    ends = [(node, op) for node, op in model if node.name in fed - used and op not in inputs and not op.block]
    ends = [(node, op) for node, op in ends if not backward.search(node.name) and node.op not in ("Shape", "Switch")]
    return sorted(ends, key=lambda end: end[0].name in trained)


def _depth_to_fit(graph: Graph) -> int | None:
    """The most open picture that has at most 80 boxes."""
    parts = [op.name.split("/") for op in graph.ops]
    depths = (depth for depth in (None, 3, 2) if len({tuple(name[:depth]) for name in parts}) <= 80)
    return next(depths, 1)

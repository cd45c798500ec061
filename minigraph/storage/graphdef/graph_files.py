"""Files that hold a GraphDef or a MetaGraphDef, as bytes or as text."""

import codecs
import os
import warnings
from contextlib import suppress
from typing import Any

from google.protobuf import text_format

from minigraph.core.graph.graph import Graph
from minigraph.storage import files
from minigraph.storage.graphdef.writing import beyond_tensorflow
from minigraph.storage.protos import DecodeError, GraphDef, MetaGraphDef

_FORMAT_1_MARKER = b"This is a minigraph checkpoint."


def write_graph(graph_or_graph_def: Any, logdir: files.Path, name: files.Path, as_text: bool = True) -> str:
    """Write a graph to the file `name` in `logdir`, and return its path."""
    message = graph_or_graph_def.as_graph_def() if isinstance(graph_or_graph_def, Graph) else graph_or_graph_def
    if not hasattr(message, "SerializeToString"):
        raise TypeError(f"Expected a Graph or a GraphDef, such as sess.graph, not {type(message).__name__}.")
    path = os.path.join(os.fsdecode(logdir), os.fsdecode(name))
    write_message(message, path, as_text)
    return path


def write_message(message: Any, path: str, as_text: bool) -> None:
    graph_def = getattr(message, "graph_def", message)
    if obstacles := beyond_tensorflow(graph_def) if isinstance(graph_def, GraphDef) else []:
        listing = ", ".join(obstacles[:3]) + f" and {len(obstacles) - 3} more" * (len(obstacles) > 3)
        problem = f"minigraph and TensorBoard can read {path!r}, but TensorFlow cannot, because of {listing}."
        warnings.warn(problem, stacklevel=3)
    content = text_format.MessageToString(message, as_utf8=False).encode() if as_text else message.SerializeToString()
    try:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    except OSError as error:
        raise files.failure(error, f"make the folder of {path!r}") from None
    with files.replacing(path) as file:
        file.write(content)


def read_message(path: files.Path, *kinds: Any) -> Any:
    """The graph in a file, as the first of these kinds of message that it can be. TensorFlow too raises OSError."""
    name = os.fsdecode(path)
    if not os.path.isfile(name):
        hint = f" Did you mean {name + '.meta'!r}?" * os.path.isfile(name + ".meta")
        raise OSError(f"File {name} does not exist.{hint}")
    with open(name, "rb") as file:
        content = file.read()
    problem = "It is empty, damaged, or another kind of file."
    for kind in kinds:
        with suppress(DecodeError, UnicodeDecodeError, RecursionError):
            if _has_nodes(message := kind.FromString(content)):
                return message
    for kind in kinds:
        try:
            encoding = "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
            if _has_nodes(message := text_format.Merge(content.decode(encoding), kind())):
                return message
        except text_format.ParseError as error:
            if "node" in content[:100_000].decode(errors="replace") and (error.GetLine() or 0) > 1:
                problem = f"As text, it goes wrong at {str(error)[:200]}"
        except (ValueError, RecursionError):
            pass
    if content.startswith(_FORMAT_1_MARKER):
        problem = "minigraph 0.1.0 saved no graph. Build the graph in Python, and restore with tf.train.Saver()."
    elif GraphDef not in kinds and name.endswith((".pb", ".pbtxt")):
        problem = "If it is a plain or frozen graph, use tf.import_graph_def."
    raise OSError(f"Cannot parse file {name} as a {' or '.join(kind.__name__ for kind in kinds)}. {problem}")


def _has_nodes(message: Any) -> bool:
    """Bytes of one kind of message often parse as another, to nonsense."""
    nodes = (message.graph_def if isinstance(message, MetaGraphDef) else message).node
    return bool(nodes) and bool(nodes[0].name) and nodes[0].op.isidentifier()

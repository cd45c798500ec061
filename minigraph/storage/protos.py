"""TensorFlow's protocol buffer classes, as tensorboardX ships them."""

import importlib
import importlib.util
import re
import sys
from array import array
from typing import Any


def _import_protos(*names: str) -> list[Any]:
    """Import tensorboardX's generated modules without its `__init__`, which spends seconds on PyTorch if it can."""
    spec = None if "tensorboardX" in sys.modules else importlib.util.find_spec("tensorboardX")
    if spec:
        sys.modules["tensorboardX"] = importlib.util.module_from_spec(spec)  # a package whose code has not run
    try:
        return [importlib.import_module(f"tensorboardX.proto.{name}_pb2") for name in names]
    finally:
        if spec:  # leave no trace, so that the user's own `import tensorboardX` gets the whole package
            for loaded in [name for name in list(sys.modules) if name.partition(".")[0] == "tensorboardX"]:
                del sys.modules[loaded]


_event, _graph, _node_def, _summary, _types = _import_protos("event", "graph", "node_def", "summary", "types")

DataType = _types.DataType
Event = _event.Event
SessionLog = _event.SessionLog
GraphDef = _graph.GraphDef
NodeDef = _node_def.NodeDef
HistogramProto = _summary.HistogramProto
Summary = _summary.Summary
DecodeError = importlib.import_module("google.protobuf.message").DecodeError


def _as_text(message: Any) -> str:
    """Print as protobuf did for TensorFlow 1: attributes sorted, and 0.1 in float32 as 0.10000000149011612."""
    text = importlib.import_module("google.protobuf.text_format").MessageToString(message, as_utf8=False)
    floats = re.compile(r"^( *(?:f|float_val|simple_value): )(.+)$", re.MULTILINE)
    return floats.sub(lambda line: f"{line[1]}{array('f', [float(line[2])])[0]}", text)


for _printed in (Event, GraphDef, NodeDef, Summary):
    _printed.__str__ = _printed.__repr__ = _as_text

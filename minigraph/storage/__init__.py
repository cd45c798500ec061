"""Checkpoints, event files and GraphDefs."""

from importlib import import_module
from typing import Any

from minigraph.core.graph import hooks


def _describing() -> Any:
    return import_module("minigraph.storage.graphdef.writing")  # on first use, as protobuf is slow to load


hooks.graph_def = lambda *arguments: _describing().graph_def(*arguments)
hooks.node_def = lambda op: _describing().node_def(op)
hooks.attributes = lambda op: _describing().attributes(op)

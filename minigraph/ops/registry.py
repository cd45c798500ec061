"""Each of minigraph's own types of op that a file can name, by that name."""

import pkgutil
from importlib import import_module
from types import ModuleType

from minigraph import ops
from minigraph.core import ops as core_ops
from minigraph.core.graph.opdef import OpDef
from minigraph.core.run.transfers import Transfer

OPS: dict[str, OpDef] = {}


def _register(module: ModuleType) -> None:
    for thing in vars(module).values():
        definition = thing if isinstance(thing, OpDef) else getattr(thing, "definition", None)
        if isinstance(definition, OpDef) and not isinstance(definition, Transfer):
            OPS[definition.type] = definition


for _package in (core_ops, ops):
    for _module in pkgutil.walk_packages(_package.__path__, f"{_package.__name__}."):
        if _module.name != __name__:
            _register(import_module(_module.name))

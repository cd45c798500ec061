"""Every type of op that minigraph defines, by name."""

import gc
import importlib
import pkgutil

import minigraph
from minigraph.core.graph.opdef import OpDef
from minigraph.core.run.transfers import Transfer
from minigraph.ops.helpers.user_ops import UserOpDef

for module in pkgutil.walk_packages(minigraph.__path__, "minigraph."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)

OPS = {
    thing.type: thing
    for thing in gc.get_objects()
    if issubclass(type(thing), OpDef) and not isinstance(thing, Transfer | UserOpDef) and thing.type != "Foreign"
}

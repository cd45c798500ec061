"""Every type of op that minigraph defines, by name."""

import gc
import importlib
import pkgutil

import minigraph
from minigraph.core.graph.opdef import OpDef
from minigraph.core.run.transfers import Transfer
from minigraph.data import decoding
from minigraph.ops.helpers.traits import traits_of
from minigraph.ops.helpers.user_ops import UserOpDef

for module in pkgutil.walk_packages(minigraph.__path__, "minigraph."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)


def _fits_a_random_graph(definition):
    """Input ops need files, text or an iterator's state. They have tests/data and parity/cases/datasets.py."""
    is_input = traits_of(definition).own_form or any(definition is x for x in vars(decoding).values())
    return not is_input and definition.type != "Foreign"


OPS = {
    thing.type: thing
    for thing in gc.get_objects()
    if issubclass(type(thing), OpDef) and not isinstance(thing, Transfer | UserOpDef) and _fits_a_random_graph(thing)
}

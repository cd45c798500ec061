"""Every type of op that minigraph defines, by name."""

import gc
import importlib
import pkgutil

import minigraph
from minigraph.core.graph.opdef import OpDef
from minigraph.core.run.transfers import Transfer
from minigraph.data import decoding
from minigraph.data.queues import ops, readers
from minigraph.ops.helpers.traits import traits_of
from minigraph.ops.helpers.user_ops import UserOpDef
from minigraph.train import inputs

for module in pkgutil.walk_packages(minigraph.__path__, "minigraph."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)


def _fits_a_random_graph(definition):
    """Input ops need files, text, an iterator or a queue. They have tests/data, and parity cases of their own."""
    own = [x for home in (decoding, ops, readers, inputs) for x in vars(home).values()]
    is_input = traits_of(definition).own_form or any(definition is x for x in own)
    return not is_input and definition.type != "Foreign"


OPS = {
    thing.type: thing
    for thing in gc.get_objects()
    if issubclass(type(thing), OpDef) and not isinstance(thing, Transfer | UserOpDef) and _fits_a_random_graph(thing)
}

"""What an op says about itself to the library around the core, in its OpDef's `traits`."""

from dataclasses import dataclass

from minigraph.core.graph.opdef import OpDef


@dataclass(frozen=True)
class Traits:
    fresh: bool = False  # its results are new arrays, and it keeps no input; true of all ufuncs anyway
    takes_out: bool = False  # the kernel may be given a dead input as `out`, to write its result over
    passes_on: bool = False  # its result is its first input
    takes_sparse: bool = False  # the gradient rule gets an IndexedSlices as it is, not made dense


FRESH = Traits(fresh=True)
IN_PLACE = Traits(fresh=True, takes_out=True)
_NONE = Traits()


def traits_of(definition: OpDef) -> Traits:
    return definition.traits or _NONE

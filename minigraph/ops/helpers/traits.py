"""What an op says about itself to the library around the core, in its OpDef's `traits`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from minigraph.core.graph.opdef import OpDef


@dataclass(frozen=True)
class Traits:
    fresh: bool = False  # its results are new arrays, and it keeps no input; true of all ufuncs anyway
    takes_out: bool = False  # the kernel may be given a dead input as `out`, to write its result over
    by_rows: tuple[int, ...] = ()  # a row of the result needs only the same row of these inputs, and all of the others
    passes_on: bool = False  # its result is its first input
    takes_sparse: bool = False  # the gradient rule gets an IndexedSlices as it is, not made dense
    own_form: bool = False  # TensorFlow's op of this type has other inputs or attributes, so it cannot import ours

    # For the debugger, traces and checks
    verb: str = ""  # what to call the kernel, if not by the op's type
    noun: str = ""  # what to call a result that the user has not named; {0} is the name of the first input
    measures: bool = False  # its result is a shape or a count
    second_output: str = ""  # the formula of an output that is there only for the gradient rule
    caveat: str = ""  # when the gradient rule does not hold
    # formula_for(op, shapes, values): a better formula than the OpDef's, from what is known of the inputs, or None
    formula_for: Callable[[Any, list[Any], list[Any]], str | None] | None = None


FRESH = Traits(fresh=True)
IN_PLACE = Traits(fresh=True, takes_out=True)
OWN_FORM = Traits(own_form=True)
_NONE = Traits()


def makes_new_arrays(definition: OpDef) -> bool:
    return traits_of(definition).fresh or isinstance(definition.kernel, np.ufunc)


def slots(count: int) -> list[str]:
    """The first few inputs of an op that takes any number, for its formula."""
    return [f"{{{place}}}" for place in range(min(count, 8))] + ["…"] * (count > 8)


def traits_of(definition: OpDef) -> Traits:
    return definition.traits or _NONE

"""The traits of the core's ops, which know nothing of the library."""

from minigraph.core.ops import arithmetic, basic, broadcasting, matmul, reductions, shapes, state
from minigraph.core.run import transfers
from minigraph.ops.helpers.traits import FRESH, Traits

basic.IDENTITY.traits = Traits(passes_on=True, takes_sparse=True)
arithmetic.negative.definition.traits = Traits(takes_sparse=True)
matmul.MATMUL.traits = FRESH
reductions.SUM.traits = reductions.MEAN.traits = FRESH
broadcasting.FILL.traits = shapes.RANGE.traits = FRESH
state.ASSIGN.traits = state.ASSIGN_ADD.traits = state.ASSIGN_SUB.traits = FRESH
transfers.COPY.traits = transfers.EXPORT.traits = FRESH
transfers.UPDATED.traits = Traits(passes_on=True)

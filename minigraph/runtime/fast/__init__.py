"""Passes that make a plan faster and leave its results the same. Each is optional, and none has
kernels of its own. You can skip this package when reading."""

from minigraph.graph.dims import Dims
from minigraph.runtime.fast import buffers, rows, simplify
from minigraph.runtime.fast.specialise import specialise
from minigraph.runtime.plan import Plan

PASSES = (
    simplify.skip_no_ops,
    simplify.resolve_unbroadcasts,
    simplify.use_scalar_math,
    simplify.drop_unused,
    rows.scatter_in_place,
    buffers.reuse_buffers,
)

buffers.keep_freed_memory()  # once is enough for the whole process


def speed_up(plan: Plan, shapes: tuple[Dims, ...] | None) -> Plan:
    """A faster plan for arguments of these shapes or, given None, for any shapes."""
    plan = specialise(plan, shapes)  # a copy, which the passes change in place
    for improve in PASSES:
        improve(plan)
    return plan.mark_last_uses()

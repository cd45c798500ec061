"""The passes that speed up a plan. Each is optional, and none has kernels of its own."""

from minigraph.core.graph.dims import Dims
from minigraph.core.run.plan import Plan
from minigraph.fast import bands, buffers, products, rows, simplify
from minigraph.fast.specialise import FastPlan, specialise

PASSES = (
    simplify.skip_no_ops,
    simplify.resolve_unbroadcasts,
    simplify.unwrap_writes,
    simplify.use_scalar_math,
    simplify.drop_unused,
    rows.scatter_in_place,
    products.skip_unused_columns,
    products.add_products_later,
    products.choose_products,
    bands.run_in_bands,
    buffers.reuse_buffers,
)

buffers.keep_freed_memory()  # once is enough for the whole process


def speed_up(plan: Plan, shapes: tuple[Dims, ...] | None) -> FastPlan:
    """A faster plan for arguments of these shapes or, given None, for any shapes."""
    fast = specialise(plan, shapes)  # a copy, which the passes change in place
    for improve in PASSES:
        improve(fast)
    return fast.mark_last_uses()

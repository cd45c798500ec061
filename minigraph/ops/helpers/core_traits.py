"""The traits of the core's ops, which know nothing of the library."""

from typing import Any

import numpy as np

from minigraph.core.graph import dims
from minigraph.core.graph.build import CONST
from minigraph.core.graph.graph import Operation
from minigraph.core.ops import arithmetic, basic, broadcasting, matmul, reductions, shapes, state
from minigraph.core.run import transfers
from minigraph.ops.helpers.traits import FRESH, Traits


def product_formula(op: Operation, *known: Any) -> str:
    return f"{{0}}{'ᵀ' * op.attrs['transpose_a']} @ {{1}}{'ᵀ' * op.attrs['transpose_b']}"


def reduction_formula(op: Operation, shapes: list[Any], values: list[Any]) -> str | None:
    """A reduction over all the axes need not list them."""
    over_all = shapes[0] is not None and values[1] is not None and np.size(values[1]) == len(shapes[0])
    return op.definition.formula.replace(", axis={1}", "") if over_all else None


def reduction_traits(type: str, noun: str = "") -> Traits:
    return Traits(fresh=True, verb=f"reduce_{type.lower()}", noun=noun, formula_for=reduction_formula)


def _unbroadcast_formula(op: Operation, shapes: list[Any], values: list[Any]) -> str | None:
    wide, narrow = shapes
    if wide is None or not dims.is_full(narrow):
        return None
    # A bias's gradient is summed over the batch, whatever its size.
    padded = (1,) * (len(wide) - len(narrow)) + narrow
    axes = broadcasting.stretched_axes(tuple(max(n, 2) if m is None else m for m, n in zip(wide, padded)), narrow)
    if len(axes) in (0, len(wide)):
        return "sum({0})" if axes else "{0}"
    return f"sum({{0}}, axis={axes[0] if len(axes) == 1 else axes})"


CONST.traits = Traits(noun="const")
basic.IDENTITY.traits = Traits(passes_on=True, takes_sparse=True)
arithmetic.MUL.traits = Traits(noun="product")
arithmetic.add.definition.traits = arithmetic.add_v2.definition.traits = Traits(noun="total")
arithmetic.subtract.definition.traits = Traits(noun="gap")
arithmetic.negative.definition.traits = Traits(takes_sparse=True, noun="negated")
arithmetic.realdiv.definition.traits = Traits(verb="div", noun="ratio")
arithmetic.square.definition.traits = Traits(noun="squared")
matmul.MATMUL.traits = Traits(fresh=True, verb="matmul", noun="product", formula_for=product_formula)
reductions.SUM.traits = reduction_traits("Sum", "total")
reductions.MEAN.traits = reduction_traits("Mean", "mean")
reductions.COUNT.traits = Traits(noun="n_terms", measures=True, formula_for=reduction_formula)
reductions.KEPT_SHAPE.traits = Traits(measures=True)
shapes.SHAPE.traits = Traits(noun="{0}_shape", measures=True)
shapes.RESHAPE.traits = Traits(noun="reshaped")
broadcasting.UNBROADCAST.traits = Traits(formula_for=_unbroadcast_formula)
broadcasting.FILL.traits = shapes.RANGE.traits = FRESH
state.ASSIGN.traits = state.ASSIGN_ADD.traits = state.ASSIGN_SUB.traits = FRESH
transfers.COPY.traits = transfers.EXPORT.traits = FRESH
transfers.UPDATED.traits = Traits(passes_on=True)

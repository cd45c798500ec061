"""A gradient rule as text. It is put together from the formulas of the ops that the rule built, so it cannot drift."""

from collections.abc import Callable, Container, Mapping
from typing import Any

from minigraph.control_flow.block import ARGUMENT
from minigraph.core.autodiff import BackwardStep
from minigraph.core.graph.build import CONST
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.debug.text.formulas import Term, constant_term, filled, written
from minigraph.ops.array.indexed_slices import Gradient, IndexedSlices
from minigraph.ops.helpers.traits import traits_of


def rule_text(
    step: BackwardStep,
    gradient: Gradient,
    leaf: Callable[[Any], Term],
    values: Mapping[Any, Any] | None = None,
    with_numbers: bool = False,
    named: Container[Tensor] = (),
) -> Term:
    """A gradient that the step built, written out down to what the step was given and to the `named` tensors.

    `leaf` writes those. `with_numbers` gives each shape and count as its value.
    """
    if isinstance(gradient, IndexedSlices):
        if gradient in step.incoming:
            return leaf(gradient)
        parts = [rule_text(step, x, leaf, values, with_numbers, named) for x in (gradient.values, gradient.indices)]
        return filled("scatter({0}, rows={1})", parts)
    built: set[Operation] = set()
    unvisited = [gradient]
    while unvisited:
        op = unvisited.pop().op
        if op.step is step and op.definition is not ARGUMENT and op not in built:
            built.add(op)
            unvisited += [x for x in op.inputs if x not in named]
    terms: dict[Tensor, Term] = {}
    for op in sorted(built, key=lambda op: op.id):
        inputs = [terms.get(tensor) or leaf(tensor) for tensor in op.inputs]
        for tensor in op.outputs:
            if with_numbers and values and tensor in values and traits_of(op.definition).measures:
                terms[tensor] = constant_term(values[tensor])
            elif op.definition is CONST:
                terms[tensor] = constant_term(tensor.known) if op.attrs["value"].size <= 8 else Term("constant")
            else:
                terms[tensor] = written(op, inputs, values, tensor.value_index)
    return terms.get(gradient) or leaf(gradient)

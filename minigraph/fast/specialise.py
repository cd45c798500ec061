"""Work out now what does not change from run to run: shapes, and every value that follows from constants and shapes."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.dims import Dims
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.opdef import Array, Spec
from minigraph.core.ops.broadcasting import BROADCAST_TO
from minigraph.core.run.plan import Plan, Step
from minigraph.core.run.planner import stand_in
from minigraph.ops.effects.writes import Changes
from minigraph.ops.helpers.rules import total

_MOST_ELEMENTS = 2**18  # a bigger constant is computed on each run, not kept for the life of the session


@dataclass(eq=False)
class FastPlan(Plan):
    out: dict[Step, Spec] = field(default_factory=dict)  # for a step, a dead input whose array takes its result


def specialise(plan: Plan, shapes: tuple[Dims, ...] | None) -> FastPlan:
    """A copy of the plan in which each shape is inferred again. The graph's static shapes may rest on a constant
    that this plan feeds, so they are not used."""
    fast = FastPlan([], {}, [], [])
    shapes_change = bool(plan.steps) and plan.steps[0].op.graph.extra(Changes).of_shape

    def copied(old: Spec, sizes: Dims) -> Spec:
        return Spec(old.dtype, None if shapes_change and isinstance(old, Tensor) and old.holds_cell else sizes)

    new = {old: copied(old, old.dims if shapes is None else shapes[i]) for i, old in enumerate(plan.arguments)}
    fast.arguments = list(new.values())
    for old, value in plan.constants.items():
        new[old] = add_constant(fast, copied(old, old.dims), value)

    for old_step in plan.steps:
        step = replace(old_step, inputs=[new[value] for value in old_step.inputs])
        for place, value in enumerate(step.inputs):
            if place in step.definition.shape_only and dims.is_full(value.dims):
                step.inputs[place] = add_constant(fast, Spec(value.dtype, value.dims), stand_in(value))
        step.outputs = inferred(step)
        new.update(zip(old_step.outputs, step.outputs))
        if (values := folded(step)) is None:
            fast.steps.append(step)
        else:
            for output, value in zip(step.outputs, values):
                add_constant(fast, output, value)
    fast.results = [new[value] for value in plan.results]
    return fast


def use_counts(plan: Plan) -> Counter[Spec]:
    """How often each value is an input of a step, or a result."""
    return Counter([*plan.results, *(value for step in plan.steps for value in step.inputs)])


def add_constant(plan: Plan, spec: Spec, value: Any) -> Spec:
    plan.constants[spec] = value
    if isinstance(value, np.ndarray | np.generic):  # and not a variable's Cell
        spec.known, spec.dims = value, value.shape
    return spec


def inferred(step: Step) -> list[Spec]:
    try:
        found = step.definition.infer(*step.inputs, **(step.op.attrs if step.definition is step.op.definition else {}))
    except (TypeError, ValueError):  # the run will fail at this step, and say why
        found = []
    rules = found if isinstance(found, list) else [found]
    outputs = [Spec(old.dtype, None) for old in step.outputs]
    for output, rule in zip(outputs, rules):
        output.dims, output.partial = rule.dims, rule.partial
    return outputs


def folded(step: Step) -> list[Array] | None:
    """The step's results, if they are the same on every run and worth keeping."""
    values: list[Array] = [value.known for value in step.inputs]
    size = total(dims.count(output.dims) for output in step.outputs)
    if step.definition.stateful or any(value is None for value in values):
        return None
    if any(output.dtype is dtypes.variant for output in step.outputs):
        return None
    if size is None:  # it depends on the values, as for tf.where, so go by the inputs
        size = sum(value.size for value in values) ** 2
    if step.definition.elementwise:  # compute each distinct element once, and broadcast the result
        values = list(map(compact, values))
        size = np.broadcast(*values).size
    if size > _MOST_ELEMENTS and step.definition is not BROADCAST_TO:
        return None
    try:
        result = step.kernel(*values, **step.attrs)
    except Exception:  # leave it for the run to report
        return None
    shape: Any = step.outputs[0].dims if step.definition.elementwise else None
    if shape is not None and result.shape != shape:
        result = np.broadcast_to(result, shape)
    return [np.asarray(value) for value in (result if step.returns_list else [result])]


def compact(array: Array) -> Array:
    """A broadcast array without its repeats: 1/n for each of a million points is one number."""
    small = array[(*[slice(None) if stride else slice(1) for stride in array.strides], ...)]
    return small.reshape(()) if small.size == 1 else small

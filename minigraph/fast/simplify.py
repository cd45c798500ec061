"""Small rewrites that knowing the shapes makes possible."""

import operator
from collections.abc import Callable

import numpy as np

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.opdef import Array, Spec
from minigraph.core.ops.arithmetic import MUL
from minigraph.core.ops.broadcasting import BROADCAST_TO, UNBROADCAST, stretched_axes
from minigraph.core.ops.shapes import RESHAPE
from minigraph.core.ops.state import ASSIGN, ASSIGN_ADD, ASSIGN_SUB
from minigraph.core.run.plan import Plan, Step
from minigraph.core.run.transfers import COPY, Transfer
from minigraph.fast.specialise import FastPlan, add_constant, compact
from minigraph.ops.helpers.summing import add_up
from minigraph.ops.helpers.traits import FRESH, traits_of


def bypass(plan: FastPlan, source_of: Callable[[Step], Spec | None]) -> None:
    """Remove each step whose result is just one of its inputs, which `source_of` names."""
    same: dict[Spec, Spec] = {}
    steps, plan.steps = plan.steps, []
    for step in steps:
        step.inputs = [same.get(value, value) for value in step.inputs]
        if source := source_of(step):
            same[step.outputs[0]] = source
        else:
            plan.steps.append(step)
    plan.out = {step: same.get(value, value) for step, value in plan.out.items()}
    plan.results = [same.get(value, value) for value in plan.results]


def unchanged_input(step: Step) -> Spec | None:
    """Of an identity, a reshape to the same shape, a product with 1 and so on."""
    if traits_of(step.definition).passes_on:
        return step.inputs[0]
    to_fixed_shape = step.definition in (RESHAPE, BROADCAST_TO, UNBROADCAST) and step.inputs[1].known is not None
    candidates = step.inputs[:1] if to_fixed_shape else []
    if step.definition is MUL:
        candidates = [x for x, other in zip(step.inputs, step.inputs[::-1]) if _is_one(other)]
    return next((x for x in candidates if dims.is_full(x.dims) and x.dims == step.outputs[0].dims), None)


def skip_no_ops(plan: FastPlan) -> None:
    bypass(plan, unchanged_input)


def _is_one(value: Spec) -> bool:
    return value.known is not None and (small := compact(value.known)).ndim == 0 and bool(small == 1)


_PLAIN_SUM = Transfer("sum", add_up, stateful=False, traits=FRESH)


def resolve_unbroadcasts(plan: Plan) -> None:
    """Choose the axes to sum now, and not on each run."""
    for step in plan.steps:
        if step.definition is UNBROADCAST:
            wide, narrow = (value.dims for value in step.inputs)
            if dims.is_full(wide) and dims.is_full(narrow):
                axes, keepdims = stretched_axes(wide, narrow), len(wide) == len(narrow)
                fits = all(size in (1, other) for size, other in zip(narrow[::-1], wide[::-1]))
                if fits and (keepdims or len(axes) == len(wide) - len(narrow)):
                    step.definition, step.kernel, step.inputs = _PLAIN_SUM, add_up, step.inputs[:1]
                    step.attrs = {"axes": axes, "keepdims": keepdims}


def unwrap_writes(plan: Plan) -> None:
    """Once the shapes are known to agree, an assignment is just a copy, an addition or a subtraction."""
    for step in plan.steps:
        if step.definition in (ASSIGN, ASSIGN_ADD, ASSIGN_SUB):
            old, value = step.inputs
            if dims.is_full(old.dims) and old.dims == value.dims and value.dtype is not dtypes.string:
                if step.definition is ASSIGN:
                    step.definition, step.kernel, step.inputs, step.attrs = COPY, COPY.kernel, [value], {}
                else:
                    step.kernel = np.add if step.definition is ASSIGN_ADD else np.subtract


_OPERATORS: dict[np.ufunc, Callable[..., Array]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
    np.negative: operator.neg,
    np.less: operator.lt,
    np.less_equal: operator.le,
    np.greater: operator.gt,
    np.greater_equal: operator.ge,
}


def use_scalar_math(plan: Plan) -> None:
    """On NumPy scalars, `a + b` is ten times faster than np.add(a, b), and gives the same."""
    for step in plan.steps:
        if isinstance(step.kernel, np.ufunc) and step.kernel in _OPERATORS and step.outputs[0].dims == ():
            step.kernel = _OPERATORS[step.kernel]
            step.inputs = [
                x if x.known is None else add_constant(plan, Spec(x.dtype, ()), x.known[()]) for x in step.inputs
            ]


def drop_unused(plan: Plan) -> None:
    """Steps that were there only for a shape which is now known."""
    needed, kept = set(plan.results), []
    for step in reversed(plan.steps):
        if step.definition.stateful or not needed.isdisjoint(step.outputs):
            needed.update(step.inputs)
            kept.append(step)
    plan.steps = kept[::-1]
    plan.constants = {value: array for value, array in plan.constants.items() if value in needed}

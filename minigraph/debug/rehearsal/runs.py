"""Run a plan on copies of a session's state, and watch or change each of its calls."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from minigraph.control_flow.plans import plans_of
from minigraph.core.graph.graph import Operation
from minigraph.core.graph.opdef import Array, Spec
from minigraph.core.graph.resource import Resources
from minigraph.core.ops.state import VARIABLE, Cell
from minigraph.core.run.plan import Plan, Step, walk
from minigraph.core.run.transfers import EXPORT, READ, UPDATED

Values = dict[Spec, Any]


class CopiedStates(Resources):
    """What a session's variables and random streams are now, to use up freely."""

    def __init__(self, originals: Mapping[Operation, Any] | None) -> None:
        self.originals = originals

    def __missing__(self, op: Operation) -> Any:
        if self.originals is None and op.definition is VARIABLE:
            raise ValueError(f"The value of the variable '{op.name}' is in a session. Pass session=sess.")
        original = super().__missing__(op) if self.originals is None else self.originals[op]
        self[op] = original.copy()
        return self[op]


class _Walked(NamedTuple):
    """In place of a block's Program, which would optimise the calls away."""

    plan: Plan

    def __call__(self, *arguments: Any) -> list[Any]:
        return walk(self.plan, *arguments)


def rewired(plan: Plan, call: Callable[..., Any], inside_blocks: bool = True) -> Plan:
    """A plan that calls call(step, *inputs, **attrs) in place of each kernel."""
    steps = []
    for step in plan.steps:
        blocks = {name: _Walked(rewired(inner, call)) for name, inner in plans_of(step).items() if inside_blocks}
        steps.append(replace(step, kernel=partial(call, step), attrs=step.attrs | blocks))
    return replace(plan, steps=steps)


def all_values(plan: Plan, arguments: Sequence[Array]) -> Values:
    """Run the plan, and keep all that it computes. A variable's value is the first that was read from it."""
    values, steps = plan.constants | dict(zip(plan.arguments, arguments)), plan.steps

    def keep(step: Step, /, *inputs: Any, **attrs: Any) -> Any:
        result = None if step.definition is EXPORT else step.kernel(*inputs, **attrs)
        values.update(zip(step.outputs, cast(Any, result) if step.returns_list else [result]))
        return result

    with np.errstate(all="ignore"):
        walk(rewired(plan, keep, inside_blocks=False), *arguments)
    reads = {step.inputs[0]: step.outputs[0] for step in reversed(steps) if step.definition is READ}
    values.update((cell, values[read]) for cell, read in reads.items())
    for step in steps:  # a read whose every use comes after a write
        if step.definition is UPDATED and step.op.outputs[0] not in values:
            values.update(dict.fromkeys([*step.op.outputs, *step.op.inputs], values[step.outputs[0]]))
    return {key: value.value if isinstance(value, Cell) else value for key, value in values.items()}

"""Run a plan on copies of a session's state, and keep every value."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from minigraph.core.graph.graph import Operation
from minigraph.core.graph.opdef import Array, Spec
from minigraph.core.graph.resource import Resources
from minigraph.core.ops.state import VARIABLE, Cell
from minigraph.core.run.plan import Plan, walk
from minigraph.core.run.transfers import EXPORT, READ, UPDATED

Values = dict[Spec, Any]


class CopiedStates(Resources):
    """What a session's variables and random streams are now, to use up freely."""

    def __init__(self, originals: Mapping[Operation, Any] | None) -> None:
        self.originals = originals

    def __missing__(self, op: Operation) -> Any:
        if self.originals is None and op.definition is VARIABLE:
            raise ValueError(f"The value of the variable '{op.name}' is in a session. Pass session=sess.")
        original = self.originals[op] if self.originals and op in self.originals else super().__missing__(op)
        self[op] = original.copy()
        return self[op]


def all_values(plan: Plan, arguments: Sequence[Array]) -> Values:
    """Run the plan, and keep all that it computes. A variable's value is the first that was read from it."""
    steps = [replace(step, last_uses=()) for step in plan.steps if step.definition is not EXPORT]
    kept = [*plan.arguments, *plan.constants, *[output for step in steps for output in step.outputs]]
    with np.errstate(all="ignore"):
        values = dict(zip(kept, walk(Plan(plan.arguments, plan.constants, steps, kept), *arguments)))
    reads = {step.inputs[0]: step.outputs[0] for step in reversed(steps) if step.definition is READ}
    values.update((cell, values[read]) for cell, read in reads.items())
    for step in steps:  # a read whose every use comes after a write
        if step.definition is UPDATED and step.op.outputs[0] not in values:
            values.update(dict.fromkeys([*step.op.outputs, *step.op.inputs], values[step.outputs[0]]))
    return {key: value.value if isinstance(value, Cell) else value for key, value in values.items()}

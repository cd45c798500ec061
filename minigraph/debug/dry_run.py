"""Run a plan on copies of a session's state, and keep every value."""

import copy
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from minigraph.graph.opdef import Array, Spec
from minigraph.graph.tensor import Operation
from minigraph.ops.python import PRINT
from minigraph.ops.state import VARIABLE, Cell
from minigraph.runtime.plan import Plan, walk
from minigraph.runtime.session import States
from minigraph.runtime.transfers import EXPORT, READ, UPDATED

_LOCKS = (type(threading.Lock()), type(threading.RLock()))

Values = dict[Spec, Any]


class CopiedStates(States):
    """What a session's variables and random streams are now, to use up freely."""

    def __init__(self, originals: Mapping[Operation, Any] | None) -> None:
        self.originals = originals

    def __missing__(self, op: Operation) -> Any:
        if op.definition is PRINT:
            return lambda data: None
        if self.originals is None and op.definition is VARIABLE:
            raise ValueError(f"The value of the variable '{op.name}' is in a session. Pass session=sess.")
        if self.originals is None or op not in self.originals:
            return super().__missing__(op)
        state = self.originals[op]
        if isinstance(state, Cell) and isinstance(state.value, np.ndarray):
            with state.lock:
                view = state.value
                view.flags.writeable = False  # the session will now copy it, not change it in place
            return self.setdefault(op, Cell(op, view))
        shared = [op, op.graph, *[part for part in getattr(state, "__dict__", {}).values() if isinstance(part, _LOCKS)]]
        return self.setdefault(op, copy.deepcopy(state, {id(part): part for part in shared}))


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

"""A plan run in float64 whatever its dtypes, and then run again from a slightly different point.

What gradients treat as constant is held constant: random draws, comparisons, stop_gradient, the values of variables.
So a replay has the same dropout mask, takes the same branches, and makes the same number of turns of each loop.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

import numpy as np

from minigraph.control_flow.block import blocks_of
from minigraph.control_flow.plans import DRAFT
from minigraph.core.graph import dtypes
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, not_differentiable
from minigraph.core.ops.state import Cell
from minigraph.core.run.plan import Plan, Step, walk
from minigraph.core.run.transfers import CONTENTS, READ, STORE, UPDATED
from minigraph.debug.rehearsal.runs import rewired
from minigraph.ops.array.basic import STOP_GRADIENT
from minigraph.ops.effects.own_gradients import CustomRule
from minigraph.ops.effects.python import PY_FUNC
from minigraph.ops.helpers.user_ops import is_users

_TURNS_KEPT = 3  # of each op in a loop: its first two runs and its last


def widened(value: Any) -> Any:
    return value.astype(np.float64, copy=False) if _is_float(value) else value


def call_wide(step: Step, /, *inputs: Any, **attrs: Any) -> Any:
    """The step's kernel, with every float that it is given or asked for made a float64."""
    for name, attr in attrs.items():
        if isinstance(attr, dtypes.DType) and attr.is_floating:
            attrs[name] = dtypes.float64
    if step.definition is PY_FUNC:  # the user's function expects its own dtypes
        return step.kernel(*[_narrowed(value, spec.dtype) for value, spec in zip(inputs, step.inputs)], **attrs)
    if not is_users(step.definition):
        return step.kernel(*map(widened, inputs), **attrs)
    result = step.definition.kernel(*[np.array(widened(value)) for value in inputs], **attrs)  # it may return floats
    return list(map(np.asarray, result)) if step.returns_list else np.asarray(result)


class Replay:
    def __init__(self, plan: Plan, arguments: Sequence[Array]) -> None:
        self.plan, self.arguments = plan, arguments
        self.calls: dict[Operation, list[Sequence[Any]]] = defaultdict(list)  # the inputs that each op ran on
        self.first_bad: Operation | None = None  # the first op to make a nan or an inf from finite inputs
        self.coarsest = np.dtype(np.float64)  # of what the kernels gave
        self._tape: dict[Step, list[Any]] = defaultdict(list)
        rules = [op.gradient for step in plan.steps[:1] for op in step.op.graph.ops]
        self._customised = {op for rule in rules if isinstance(rule, CustomRule) for op in rule.inside}

    def _is_held(self, step: Step) -> bool:
        if step.definition in (READ, UPDATED, CONTENTS, DRAFT, STORE):
            return True
        if step.op in self._customised and step.definition in (PY_FUNC, STOP_GRADIENT):
            return False  # a custom gradient speaks for the function as a whole
        is_own = step.definition is step.op.definition
        return (step.op.gradient if is_own else step.definition.gradient) is not_differentiable

    def record(self) -> Plan:
        """The plan for the first run."""
        return rewired(self.plan, self._record)

    def _record(self, step: Step, /, *inputs: Any, **attrs: Any) -> Any:
        if self._is_held(step) and step.definition.stateful:  # a py_func or an assignment expects its own dtype
            pairs = zip(inputs, step.inputs)
            result = step.kernel(*[_narrowed(value, spec.dtype) for value, spec in pairs], **attrs)
        else:
            result = call_wide(step, *inputs, **attrs)
        results = result if step.returns_list else [result]
        if self._is_held(step):
            self._tape[step].append(result)
        elif step.definition is step.op.definition and not blocks_of(step.op):
            self.calls[step.op][_TURNS_KEPT - 1 :] = [inputs]
            for value in filter(_is_float, results):
                self.coarsest = min(self.coarsest, value.dtype, key=lambda dtype: dtype.itemsize)
        if not self.first_bad and not all(map(_is_finite, results)) and all(map(_is_finite, inputs)):
            self.first_bad = step.op
        return result

    def function(self, x: Tensor, ys: Sequence[Tensor], forward: set[Operation]) -> Callable[[Array], list[Array]]:
        """From a change in x to the ys, which are the plan's first results."""
        steps = [step for step in self.plan.steps if step.op in forward]
        results = self.plan.results[: len(ys)]
        tapes: dict[Step, Iterator[Any]] = {}
        change: Array = 0

        def call(step: Step, /, *inputs: Any, **attrs: Any) -> Any:
            if not self._is_held(step):
                pairs = zip(inputs, step.inputs)
                values = [v + change if spec is x and not isinstance(v, Cell) else v for v, spec in pairs]
                return call_wide(step, *values, **attrs)
            if step not in tapes:
                tapes[step] = iter(self._tape[step])
            result = next(tapes[step])
            return result + change if _variable_read_by(step, inputs) is x.op else result

        plan = rewired(Plan(self.plan.arguments, self.plan.constants, steps, results), call)

        def run(by: Array) -> list[Array]:
            nonlocal change
            change = by
            tapes.clear()
            return [np.asarray(result, self.coarsest) for result in walk(plan, *self.arguments)]

        return run


def _variable_read_by(step: Step, inputs: Sequence[Any]) -> Operation | None:
    """The result of an assignment is no read: no gradient passes through it."""
    if step.definition is UPDATED and not step.op.writes:
        return cast(Operation, step.op.outputs[0].variable)
    return inputs[0].op if step.definition is READ else None


def _is_float(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic) and value.dtype.kind == "f"


def _is_finite(value: Any) -> bool:
    return not _is_float(value) or bool(np.isfinite(value).all())


def _narrowed(value: Any, dtype: dtypes.DType) -> Any:
    return value.astype(dtype.numpy) if _is_float(value) and dtype.is_floating else value

"""Hold the kernel of a user's own op to the rules that the runtime relies on. The tests do that for ours."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from minigraph.core.graph import dims
from minigraph.core.graph.build import spec_of
from minigraph.core.graph.graph import Operation
from minigraph.core.graph.opdef import Array
from minigraph.core.ops.rules import require
from minigraph.core.run.plan import Plan
from minigraph.ops.helpers.user_ops import is_users


def with_checks(plan: Plan) -> Plan:
    if not any(is_users(step.definition) for step in plan.steps):
        return plan
    steps = [
        replace(step, kernel=partial(_checked, step.op)) if is_users(step.definition) else step for step in plan.steps
    ]
    return replace(plan, steps=steps)


def _checked(op: Operation, /, *inputs: Array, **attrs: Any) -> Any:
    views = [np.array(value) if op.definition.stateful else np.asarray(value).view() for value in inputs]  # may be kept
    for view in views:
        view.flags.writeable = False  # it may be a variable's value, or an array that was fed
    rules, results = op.definition.infer(*map(spec_of, views), **op.attrs), op.definition.kernel(*views, **attrs)
    promised = rules if isinstance(rules, list) else [rules]
    arrays = []
    for rule, result in zip(promised, results if op.returns_list else [results], strict=True):
        arrays.append(np.asarray(result, object if isinstance(result, bytes) else None))
        require(
            arrays[-1].dtype == rule.dtype.numpy and dims.compatible(arrays[-1].shape, rule.dims),
            f"the kernel gave {arrays[-1].dtype} {arrays[-1].shape}, but its op's `infer` rule says {rule.summary()}. "
            "Convert the result with astype, or give the OpDef an `infer` that fits",
        )
    return arrays if op.returns_list else arrays[0]

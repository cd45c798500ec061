"""A plan as straight-line Python, which runs without the bookkeeping of `walk`:

    def run(v0, v1):
        v2 = c0(v0, c1)
        v2 = c2(v2, v1)
        return [v2]

Kernels, constants and attributes are all reached through such made-up names, so no text of the user's becomes code.
"""

from collections.abc import Callable
from typing import Any

from minigraph.core.graph import dims
from minigraph.core.graph.opdef import Spec
from minigraph.core.run.failures import explained
from minigraph.fast.specialise import FastPlan

_LARGE = 1024  # elements
_FIRST_LINE = 3  # of the first step, after `def` and `try`


def emit(plan: FastPlan) -> Callable[..., list[Any]]:
    namespace: dict[str, Any] = {"__name__": __name__}
    names: dict[Spec, str] = {}
    spare: list[str] = []  # the names of dead values; using one again frees its array

    def constant(value: Any) -> str:
        name = f"c{len(namespace)}"
        namespace[name] = value
        return name

    def variable(value: Spec) -> str:
        names[value] = spare.pop() if spare else f"v{len(names)}"
        return names[value]

    names.update((value, constant(array)) for value, array in plan.constants.items())
    lines = [f"def run({', '.join(map(variable, plan.arguments))}):", " try:"]
    for step in plan.steps:
        arguments = [names[value] for value in step.inputs] + [f"{key}={constant(a)}" for key, a in step.attrs.items()]
        arguments += [f"out={names[plan.out[step]]}"] if step in plan.out else []
        outputs = set(step.outputs)
        spare += [names[value] for value in step.last_uses if value not in outputs]
        targets = ", ".join(map(variable, step.outputs))
        line = f"  {f'[{targets}]' if step.returns_list else targets} = {constant(step.kernel)}({', '.join(arguments)})"
        spare += [names[value] for value in step.last_uses if value in outputs]
        # Free a large array at once, unless its name has just been given to a result.
        large = {names[value] for value in step.last_uses if (dims.count(value.dims) or _LARGE) >= _LARGE}
        live = {names[value] for value in outputs.difference(step.last_uses)}
        lines.append("; del ".join([line, *sorted(large - live)]))
    lines.append(f"  return [{', '.join(names[value] for value in plan.results)}]")
    lines += [" except Exception as error:", "  fail(error, globals() | locals())"]

    def fail(error: Exception, values: dict[str, Any]) -> None:
        step = plan.steps[error.__traceback__.tb_lineno - _FIRST_LINE]  # type: ignore[union-attr]
        raise explained(error, step.op, [values[names[value]] for value in step.inputs])

    namespace["fail"] = fail
    exec(compile("\n".join(lines), "<minigraph plan>", "exec"), namespace)
    # Left in its own namespace, the function would be a cycle, and keep a closed session's variables alive.
    return namespace.pop("run")  # type: ignore[no-any-return]

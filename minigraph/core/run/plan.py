"""A Plan is a list of kernel calls in an order that works. `walk` runs one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from ..graph import dtypes
from ..graph.graph import Operation
from ..graph.opdef import OpDef, Spec
from .failures import explained


@dataclass(eq=False, slots=True)
class Step:
    """outputs = kernel(*inputs, **attrs). A value is named by its tensor, or by a bare Spec if it has none."""

    definition: OpDef
    kernel: Callable[..., Any]
    inputs: list[Spec]
    outputs: Sequence[Spec]
    attrs: dict[str, Any]
    op: Operation  # the op that this step runs, or prepares for
    returns_list: bool = False
    last_uses: Sequence[Spec] = ()  # the values that no later step needs


@dataclass(eq=False)
class Plan:
    arguments: list[Spec]
    constants: dict[Spec, Any]
    steps: list[Step]
    results: list[Spec]

    def constant(self, value: Any) -> Spec:
        spec = Spec(dtypes.variant, None) if value is None else Spec(dtypes.as_dtype(value.dtype), value.shape)
        self.constants[spec] = value
        return spec

    def transfer(self, definition: OpDef, value: Spec, op: Operation, **attrs: Any) -> Spec:
        result = Spec(value.dtype, value.dims)
        self.steps.append(Step(definition, definition.kernel, [value], [result], attrs, op))
        return result

    def mark_last_uses(self) -> Self:
        needed = {*self.results, *self.constants}
        for step in reversed(self.steps):
            step.last_uses = last_uses = []
            for value in (*step.inputs, *step.outputs):
                if value not in needed:
                    needed.add(value)
                    last_uses.append(value)
        return self


def walk(plan: Plan, *arguments: Any) -> list[Any]:
    values = plan.constants | dict(zip(plan.arguments, arguments))
    for step in plan.steps:
        inputs = [values[value] for value in step.inputs]
        try:
            result = step.kernel(*inputs, **step.attrs)
        except Exception as error:
            raise explained(error, step.op, inputs)  # noqa: B904, it sets the cause itself
        if step.returns_list:
            values.update(zip(step.outputs, result))
        else:
            values[step.outputs[0]] = result
        for value in step.last_uses:
            del values[value]
    return [values[value] for value in plan.results]

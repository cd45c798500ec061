"""From a plan's steps to calls. The shapes of this run settle much: what is summed, counted, stretched or unchanged."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from minigraph.control_flow.plans import DRAFT
from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.build import spec_of
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec
from minigraph.core.ops.basic import NO_OP, unchanged
from minigraph.core.ops.state import Cell
from minigraph.core.run.plan import Plan, Step
from minigraph.core.run.planner import stand_in
from minigraph.core.run.transfers import CONTENTS, EXPORT, READ, STORE
from minigraph.debug.listing.calls import ALIAS, VARIABLE, Call, Section, Value
from minigraph.debug.listing.chain_rule import ChainRule
from minigraph.debug.listing.headings import Headings
from minigraph.debug.listing.literals import only_number
from minigraph.debug.listing.unpruned import is_transfer
from minigraph.debug.naming.names import Names, named_on_purpose
from minigraph.debug.naming.user_names import data_name, scopes
from minigraph.fast.simplify import unchanged_input
from minigraph.fast.specialise import folded, inferred
from minigraph.ops.array.basic import IDENTITY_N
from minigraph.ops.array.joining import SPLIT_LIKE
from minigraph.ops.effects.writes import Changes
from minigraph.ops.helpers.user_ops import is_users
from minigraph.ops.nn.softmax import CROSS_ENTROPY, SOFTMAX, SPARSE_CROSS_ENTROPY


class Translation:
    def __init__(self, names: Names, headings: Headings, blocks: dict[OpDef, Callable[..., list[Value]]]) -> None:
        self.names, self.headings, self.blocks = names, headings, blocks
        self.calls: list[Call] = []
        self.values: dict[Spec, Value] = {}
        self.places: dict[Operation, int] = {}  # how many calls came before each op, which may have made none
        self.section = Section("")
        self.within: Call | None = None
        self.scopes = list(scopes())

    def body(self, plan: Plan, arguments: Sequence[Value], owner: Operation | None = None) -> list[Value]:
        self.values.update(zip(plan.arguments, arguments))
        self.values.update((spec, self._constant(spec, array)) for spec, array in plan.constants.items())
        chain = ChainRule(self.names, self.values, self.alias, self._begin_step)
        for step in plan.steps:
            op = step.op
            if step.definition in (STORE, EXPORT):
                chain.go_to(None)
                self.section = Section("store the new values") if step.definition is STORE else self.section
            elif not is_transfer(step):
                serves = op.step if owner is None or op.step is not owner.step else None
                chain.go_to(serves)
                if serves:
                    self._begin_step(serves)
                elif not (owner and op.step):
                    self.section = self.headings.of_op(op)
            self.places.setdefault(op, len(self.calls))
            self.values.update(zip(step.outputs, self._outputs(step, chain.inputs_of(step))))
            chain.note_results()
        chain.go_to(None)
        return [self.values[result] for result in plan.results]

    def _begin_step(self, step: Any) -> None:
        self.section = self.headings.of_step(step)

    def add(self, definition: OpDef, op: Operation, inputs: list[Value], outputs: list[Value], **more: Any) -> Call:
        fields: dict[str, Any] = {"kernel": definition.kernel, "attrs": {}} | more
        call = Call(
            definition, inputs=inputs, outputs=outputs, op=op, section=self.section, within=self.within, **fields
        )
        self.calls.append(call)
        for output in outputs:
            output.makers.append(call)
        return call

    def alias(self, value: Value, op: Operation, tensor: Spec | None = None) -> Value:
        """The same value under another name."""
        other = Value(value.dtype, value.dims, tensor)
        other.known, other.partial, other.item, other.needs_name = value.known, value.partial, value.item, True
        other.is_measured = value.is_measured and value.dtype.is_integer
        self.add(ALIAS, op, [value], [other])
        return other

    def _constant(self, spec: Spec, array: Any) -> Value:
        if isinstance(array, Cell):
            value = Value(spec.dtype, array.shape, spec)
            value.constant = array
            return value
        value = literal(array, spec)
        if isinstance(spec, Tensor) and not spec.op.step and spec.dtype is not dtypes.string:
            given = spec.op.name.rpartition("/")[2] if named_on_purpose(spec.op) else None
            value.wish = "" if spec in self.names.own else given or data_name(spec.op, self.scopes) or ""
        value.is_literal = not (value.wish or spec in self.names.own)
        return value

    def _outputs(self, step: Step, inputs: list[Value]) -> list[Value]:
        definition, op = step.definition, step.op
        if definition in self.blocks:
            return self.blocks[definition](self, step, inputs)
        if definition in (READ, CONTENTS) and inputs[0].constant:
            value = Value(inputs[0].dtype, inputs[0].dims)
            value.wish = self.names.of_value(inputs[0].constant.op.outputs[0])
            self.add(VARIABLE, op, inputs, [value], kernel=step.kernel)
            return [value]
        for place, x in enumerate(inputs):
            if place in definition.shape_only and dims.is_full(x.dims):
                inputs[place] = literal(stand_in(x))
                inputs[place].is_measured = True
        now = Step(definition, step.kernel, list(inputs), step.outputs, step.attrs, op, step.returns_list)
        now.outputs = outputs = [_valued(spec, tensor) for spec, tensor in zip(inferred(now), step.outputs)]
        if definition is DRAFT and op.graph.extra(Changes).of_shape:
            outputs[0].dims = None
        same: Any = None if is_users(definition) else _passed_on(now, inputs)
        if found := [same] if same else inputs if definition is IDENTITY_N else self._folded(now, inputs):
            named = [isinstance(y, Tensor) and y in self.names.own and not y.variable for y in step.outputs]
            return [self.alias(x, op, y) if is_named else x for x, y, is_named in zip(found, step.outputs, named)]
        if definition is NO_OP:
            return []
        is_settled = definition in _APART and all(dims.is_full(x.dims) for x in (*inputs, *outputs))
        if is_settled and _APART[definition](self, step, inputs, outputs):
            return outputs
        self.add(definition, op, inputs, outputs, kernel=step.kernel, attrs=step.attrs, returns_list=step.returns_list)
        return outputs

    def _folded(self, step: Step, inputs: list[Value]) -> list[Value] | None:
        """Arithmetic on nameless numbers is done now, unless it is the user's own."""
        is_measured = any(x.is_measured for x in inputs)
        is_own = not step.op.step and any(tensor in self.names.own for tensor in step.op.outputs)
        if not (step.outputs and all(x.is_literal or x.is_measured for x in inputs)) or (is_own and not is_measured):
            return None
        arrays = folded(step)
        if arrays is None or not all(x.dtype.kind != "f" or np.isfinite(x).all() for x in arrays):
            return None
        values = [literal(array) for array in arrays]
        for value in values:
            value.is_measured = is_measured
        return values


def literal(array: Array | None, spec: Spec | None = None) -> Value:
    about = Spec(dtypes.variant, None) if array is None else spec_of(array)
    value = Value(about.dtype, about.dims, spec)
    value.constant = value.known = array
    value.is_literal = True
    return value


def _valued(spec: Spec, tensor: Spec) -> Value:
    value = Value(spec.dtype, spec.dims, tensor)
    value.partial = spec.partial
    return value


def _passed_on(step: Step, inputs: list[Value]) -> Spec | None:
    """The input that a step gives back unchanged. A product with a 1 that has a name is still worth seeing."""
    type, shape = step.definition.type, step.outputs[0].dims if step.outputs else None
    if step.kernel is unchanged or (type == "Sum" and inputs[0].dims == ()):
        return inputs[0]
    numbers = [only_number(x.constant) if x.is_literal else None for x in inputs]
    if type in ("Select", "SelectV2") and numbers[0] is not None:
        chosen = inputs[1 if numbers[0] else 2]
        return chosen if dims.is_full(shape) and chosen.dims == shape else None
    if type == "Pow" and numbers[1] == 1 and inputs[1].dims == ():
        return inputs[0]
    if type == "Add" and numbers[1] == 0 and [maker.definition.type for maker in inputs[0].makers] == ["RandomUniform"]:
        return inputs[0] if inputs[1].dims == () else None
    same = unchanged_input(step)
    return None if step.definition.elementwise and not all(x is same or x.is_literal for x in inputs) else same


# Ops whose outputs read better one by one. Each call still runs the op's own kernel.


def _one_output(step: Step, place: int, *inputs: Array) -> Array:
    return step.kernel(*inputs[: len(step.inputs)], **step.attrs)[place]


def _cross_entropy(out: Translation, step: Step, inputs: list[Value], outputs: list[Value]) -> bool:
    """The kernel gives the loss and its slope, p − y, at once."""
    (logits, labels), (loss, error), shape = inputs, outputs, inputs[0].dims or ()
    is_sparse = step.definition is SPARSE_CROSS_ENTROPY
    if step.attrs.get("axis", -1) not in (-1, len(shape) - 1) or not (is_sparse or labels.dims == shape):
        return False
    p, y = (
        Value(logits.dtype, shape),
        f"{{one_hot}}({{1}}, {shape[-1]}, np.{logits.dtype.name})" if is_sparse else "{1}",
    )
    p.wish, p.needs_name, loss.needs_name = "p", True, True
    out.add(SOFTMAX, step.op, [logits], [p], attrs={"axis": -1})
    texts = f"-({y} * {{log_softmax}}({{0}})).sum(axis={len(shape) - 1})", f"{{2}} - {y}"
    out.add(step.definition, step.op, inputs, [loss], kernel=partial(_one_output, step, 0), template=texts[0])
    out.add(step.definition, step.op, [*inputs, p], [error], kernel=partial(_one_output, step, 1), template=texts[1])
    error.wish = "error"
    return True


def _pieces(out: Translation, step: Step, inputs: list[Value], outputs: list[Value]) -> bool:
    """The gradient of a concat is a slice for each part."""
    if inputs[1].known is None:
        return False
    axis, start = inputs[1].known.item() % len(inputs[0].dims or ()), 0
    for place, piece in enumerate(outputs):
        sizes: Any = piece.dims
        stop = start + sizes[axis]
        template = f"{{0}}[{':, ' * axis}{start or ''}:{stop if place < len(outputs) - 1 else ''}]"
        out.add(step.definition, step.op, inputs, [piece], kernel=partial(_one_output, step, place), template=template)
        start = stop
    return True


_APART = {CROSS_ENTROPY: _cross_entropy, SPARSE_CROSS_ENTROPY: _cross_entropy, SPLIT_LIKE: _pieces}

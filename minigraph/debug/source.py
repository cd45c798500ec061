"""A plan as Python that reads like hand-written backprop, one op to a line:

# forward    model.py:12   y = tf.matmul(x, W)
y = matmul(x, W)                          # float32 (?, 3)

# backward through y (MatMul, model.py:12)
d_W = matmul(x, d_y, transpose_a=True)    # dL/dW = xᵀ · dL/dy
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from minigraph.control_flow.plans import DRAFT
from minigraph.core.autodiff import BackwardPass, BackwardStep
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Spec
from minigraph.core.ops.basic import IDENTITY
from minigraph.core.run.plan import Plan, Step
from minigraph.core.run.transfers import STORE, UPDATED
from minigraph.debug.commentary import Commentary
from minigraph.debug.names import Names, identifier, named_on_purpose, values_of
from minigraph.debug.showing import brief
from minigraph.debug.source_blocks import WRITERS
from minigraph.debug.unpruned import is_transfer, ops_in
from minigraph.debug.user_names import data_name, scopes
from minigraph.debug.vocabulary import Vocabulary


@dataclass
class Line:
    depth: int
    code: str  # empty for a heading
    comment: str = ""
    op: Operation | None = None
    inputs: Sequence[str] = ()  # an expression for each
    targets: Sequence[str] = ()  # the names that it assigns
    backward: bool = False


class Listing:
    """The lines of the function, and the globals that they use."""

    def __init__(self, plan: Plan, needed: set[Operation]) -> None:
        ops = list(dict.fromkeys(ops_in(plan)))
        self.names = Names(ops, reserved=["np", "run"])
        self.words = Vocabulary(self.names)
        self.commentary = Commentary(ops, self.names, needed)
        self.lines: list[Line] = []
        self.spelling: dict[Spec, str] = {}  # the expression for each value, at the line being written
        self.assigned: dict[Spec, str] = {}  # the local that was first given each value
        self.constants: dict[str, str] = {}  # what each named one holds
        self._scopes = list(scopes())
        self._waiting: dict[Spec, Any] = {}  # constants that no line has used yet
        self.used: set[Spec] = set()
        self.locals: set[str] = set()
        self._unwritten: dict[BackwardPass, Iterator[BackwardStep]] = {}
        self.depth, self.heading, self.backward = 1, "", False

        self.parameters = [self.local(value) for value in plan.arguments]
        for value, name in zip(plan.arguments, self.parameters):
            self.lines.append(
                Line(1, "", f"fed        {name:<18} {value.summary()}", getattr(value, "op", None), [], [name])
            )
        results = self.body(plan, None)
        del self._scopes  # which would keep the user's objects alive
        self.skip_line()
        self.lines.append(Line(1, f"return [{', '.join(results)}]"))

    # Values

    def local(self, value: Spec, text: str = "fed") -> str:
        name = self.names[value] if isinstance(value, Tensor) else self.names.unique(text)
        self.spelling[value] = self.assigned[value] = name
        return name

    def spelt(self, value: Spec) -> str:
        if value not in self.spelling:
            self.spelling[value] = self._constant(value, self._waiting[value])
        return self.spelling[value]

    def _constant(self, value: Spec, array: Any) -> str:
        """A small one with no name of its own is written in place."""
        if array is None:
            return "None"
        if not isinstance(value, Tensor):
            return self.words.word("shaped_" + "x".join(map(str, array.shape)), array, (array.shape, array.dtype))
        if value.holds_cell or value in self.names.own:
            name = self.names[value]
            self.words.values[name] = array
        elif word := self._word_for(value.op):  # the same numbers by the same name are one global
            name = self.words.word(word, array, (array.dtype, array.shape, array.tobytes()))
        else:
            literal = self.words.literal(array)
            if literal:
                return literal
            name = self.words.word(self.names[value].rstrip("_0123456789") + "_array", array)
        if not value.holds_cell:
            self.constants[name] = f"{value.summary():<20}{brief(array)}"
        return name

    def _word_for(self, constant: Operation) -> str | None:
        if constant.step or constant.attrs["value"].dtype == object:
            return None
        given = constant.name.rpartition("/")[2] if named_on_purpose(constant) else None
        return given or data_name(constant, self._scopes)

    # Lines

    def write(self, code: str, comment: str = "", **more: Any) -> None:
        self.lines.append(Line(self.depth, code, comment, backward=self.backward, **more))
        self.locals.update(self.lines[-1].targets)

    def skip_line(self) -> None:
        self.lines.append(Line(0, ""))

    def assign(self, pairs: Sequence[tuple[str, str]], comment: str = "") -> None:
        pairs = [(target, value) for target, value in pairs if target != value]
        if pairs:
            targets, values = zip(*pairs)
            self.write(f"{', '.join(targets)} = {', '.join(values)}", comment, targets=targets)

    def begin(self, heading: str, backward: bool) -> None:
        if heading != self.heading:
            first = self.lines[-1].code.endswith(":") if self.lines else True
            self.lines += [Line(0, "")] * (not first) + [Line(self.depth, "", heading)]
        self.heading, self.backward = heading, backward

    def body(self, plan: Plan, owner: Operation | None) -> list[str]:
        """Write a plan's steps, and return an expression for each of its results."""
        self._waiting |= plan.constants
        self.used.update(plan.results, *(step.inputs for step in plan.steps))
        current: BackwardStep | None = None
        for step in plan.steps:
            if step.definition is STORE and current:
                self._finish_pass(current)
                current = None
            if is_transfer(step):
                self._transfer(step)
                continue
            op = step.op
            serves = op.step if owner is None or op.step is not owner.step else None
            if current and (serves is None or serves.whole is not current.whole):
                self._finish_pass(current)
            if serves and serves is not current:
                self._catch_up(serves)
                self.begin(self.commentary.step_heading(serves), True)
            elif not serves and op.type != "NoOp" and not (owner and op.step):
                self.begin(*self.commentary.heading(op))
            current = serves
            if step.definition.type in WRITERS:
                WRITERS[step.definition.type](self, step)
            else:
                self._call(step)
            if serves:
                self._pass_on(serves)
        if current:
            self._finish_pass(current)
        return [self.spelt(result) for result in plan.results]

    def _transfer(self, step: Step) -> None:
        """Most are written where their result is used. One that makes or changes a Cell must run just once."""
        inputs = [self.spelt(value) for value in step.inputs]
        call = inputs[0] if step.definition is UPDATED else self.words.call(step, inputs)
        if step.definition is STORE:
            self.begin("store the new values", False)
            self.write(call)
        elif step.definition is DRAFT:
            name = f"{self.names.of_value(step.attrs['variable'].outputs[0])}_draft"
            self.write(f"{self.local(step.outputs[0], name)} = {call}")
        else:
            self.spelling[step.outputs[0]] = call

    def _call(self, step: Step) -> None:
        if step.op.type == "NoOp":  # it only waits for other ops, but can be stopped at
            self.lines.append(Line(self.depth, "", op=step.op))
            return
        inputs = [self.spelt(value) for value in step.inputs]
        addends = self.names.addends.get(step.op.outputs[0], ()) if step.op.outputs else ()
        if addends and all(map(self._is_called, step.inputs, addends)):
            inputs = list(addends)
        is_read = step.definition is IDENTITY and step.op.inputs[0].holds_cell
        comment = self.commentary.remark(step.op, inputs)
        if is_read:  # a write to the variable starts from this too
            self.spelling[step.inputs[0]] = self.names[step.op.outputs[0]]
        call = inputs[0] if is_read else self.words.call(step, inputs)
        targets = [self.local(value, "unused") for value in step.outputs]
        left = f"[{', '.join(targets)}]" if step.returns_list else targets[0]
        if step.op.step and not step.returns_list:
            left = " = ".join([*self._own_names(step.op.outputs[0]), left])
        self.write(f"{left} = {call}" if targets else call, comment, op=step.op, inputs=inputs, targets=targets)

    def _own_names(self, gradient: Tensor) -> list[str]:
        """A gradient is always d_something. If the user has a name for it too, both work."""
        names = [identifier(str(path[0])) for path in self.names.paths.get(gradient, []) if len(path) == 1]
        return [self.names.unique(name) for name in dict.fromkeys(names) if name not in self.names.taken]

    # Backward steps. One that passes its gradient on unchanged builds no op, but still gets its line.

    def _catch_up(self, last: BackwardStep) -> None:
        for step in self._unwritten.setdefault(last.whole, iter(last.whole.steps)):
            for y, gradient in zip(step.op.outputs, step.incoming):
                self._respell(gradient, self.names.totals.get((step.whole, y)))
            self._pass_on(step)
            if step is last:
                return

    def _pass_on(self, step: BackwardStep) -> None:
        for position, part in step.contributions.items():
            name, value = self.names.parts[step, position], values_of(part)
            if name and name not in self.locals and value in self.spelling and name != self.spelling[value]:
                self.begin(self.commentary.step_heading(step), True)
                self.assign([(name, self.spelling[value])], self.commentary.passed_on(name, self.spelling[value]))

    def _finish_pass(self, step: BackwardStep) -> None:
        whole = step.whole
        self._catch_up(whole.steps[-1])
        xs = set(whole.xs)
        for later in whole.steps:
            for position, total in later.sums.items():
                if later.op.inputs[position] in xs:
                    self._respell(total, self.names.totals.get((whole, later.op.inputs[position])))

    def _respell(self, gradient: Any, name: str | None) -> None:
        if gradient is not None and name and self._is_called(values_of(gradient), name):
            self.spelling[values_of(gradient)] = name

    def _is_called(self, gradient: Spec, name: str) -> bool:
        return name in self.locals and self.names.gradients.get(name) is gradient

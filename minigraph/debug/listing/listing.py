"""A plan as Python that reads like hand-written backprop, one op to a line:

# forward    model.py:12   y = tf.matmul(x, W)
y = matmul(x, W)                          # float32 (?, 3)

# backward through y (MatMul, model.py:12)
d_W = matmul(x, d_y, transpose_a=True)    # dL/dW = xᵀ · dL/dy
"""

from collections.abc import Iterator
from typing import Any

from minigraph.control_flow.plans import DRAFT
from minigraph.core.autodiff import BackwardPass, BackwardStep
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Spec
from minigraph.core.ops.basic import IDENTITY, NO_OP
from minigraph.core.run.plan import Plan, Step
from minigraph.core.run.transfers import STORE, UPDATED
from minigraph.debug.listing.blocks import WRITERS
from minigraph.debug.listing.comments import Comments
from minigraph.debug.listing.lines import Line, Lines
from minigraph.debug.listing.unpruned import is_transfer, ops_in
from minigraph.debug.naming.names import identifier, values_of


class Listing(Lines):
    """The lines of the function, and the globals that they use."""

    def __init__(self, plan: Plan, needed: set[Operation]) -> None:
        ops = list(dict.fromkeys(ops_in(plan)))
        super().__init__(ops)
        self.comments = Comments(ops, self.names, needed)
        self._unwritten: dict[BackwardPass, Iterator[BackwardStep]] = {}

        self.parameters = [self.local(value) for value in plan.arguments]
        for value, name in zip(plan.arguments, self.parameters):
            self.lines.append(
                Line(1, "", f"fed        {name:<18} {value.summary()}", getattr(value, "op", None), [], [name])
            )
        results = self.body(plan, None)
        del self._scopes  # which would keep the user's objects alive
        self.skip_line()
        self.lines.append(Line(1, f"return [{', '.join(results)}]"))

    def body(self, plan: Plan, owner: Operation | None) -> list[str]:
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
                self.begin(self.comments.step_heading(serves), True)
            elif not serves and op.definition is not NO_OP and not (owner and op.step):
                self.begin(*self.comments.heading(op))
            current = serves
            if step.definition in WRITERS:
                WRITERS[step.definition](self, step)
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
        if step.definition is NO_OP:  # it only waits for other ops, but can be stopped at
            self.lines.append(Line(self.depth, "", op=step.op))
            return
        inputs = [self.spelt(value) for value in step.inputs]
        addends = self.names.addends.get(step.op.outputs[0], ()) if step.op.outputs else ()
        if addends and all(map(self._is_called, step.inputs, addends)):
            inputs = list(addends)
        is_read = step.definition is IDENTITY and step.op.inputs[0].holds_cell
        comment = self.comments.remark(step.op, inputs)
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
                self.begin(self.comments.step_heading(step), True)
                self.assign([(name, self.spelling[value])], self.comments.passed_on(name, self.spelling[value]))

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

"""Following a backward pass while its ops are translated, to tell which value is the gradient of what.

A step that passes its gradient on unchanged builds no op, but a reader still expects `d_x = d_y`.
"""

from collections import Counter
from collections.abc import Callable, Iterator

from minigraph.core.autodiff import BackwardPass, BackwardStep
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Spec
from minigraph.core.run.plan import Step
from minigraph.debug.listing.calls import Value
from minigraph.debug.naming.names import Names, values_of
from minigraph.debug.naming.user_names import behind
from minigraph.ops.nn.softmax import CROSS_ENTROPY, SPARSE_CROSS_ENTROPY

_LOSSES = (CROSS_ENTROPY, SPARSE_CROSS_ENTROPY)  # the gradient of each example's loss is worth a line


class ChainRule:
    def __init__(
        self,
        names: Names,
        values: dict[Spec, Value],
        alias: Callable[[Value, Operation], Value],
        begin: Callable[[BackwardStep], None],
    ) -> None:
        self.names, self.values, self.alias, self.begin = names, values, alias, begin
        self.step: BackwardStep | None = None
        self.held: dict[tuple[BackwardPass, Tensor], Value] = {}  # dL/dx so far
        self._tensors: dict[tuple[BackwardPass, Tensor], Tensor] = {}  # behind each of those
        self._noted: set[tuple[BackwardStep, int]] = set()
        self._ahead: dict[BackwardPass, Iterator[BackwardStep]] = {}
        self._uses: Counter[tuple[BackwardPass, Tensor]] = Counter()

    def go_to(self, step: BackwardStep | None) -> None:
        if self.step and (step is None or step.whole is not self.step.whole):
            whole = self.step.whole
            self._catch_up(whole, None)
            for x, gradient in zip(whole.xs, whole.gradients):
                self._respell(gradient, whole, x)
        if step and step is not self.step:
            self._catch_up(step.whole, step)
        self.step = step

    def _catch_up(self, whole: BackwardPass, last: BackwardStep | None) -> None:
        if whole not in self._ahead:
            self._ahead[whole] = iter(whole.steps)
            self._uses.update((whole, step.op.inputs[place]) for step in whole.steps for place in step.contributions)
        for step in self._ahead[whole]:
            self.step = step
            for y, gradient in zip(step.op.outputs, step.incoming):
                self._respell(gradient, whole, y)
            self.note_results()
            if step is last:
                return

    def _respell(self, gradient: Tensor | None, whole: BackwardPass, x: Tensor) -> None:
        """One tensor may be the gradient of several. From here on, it goes by the name that it has for x."""
        held = self.held.get((whole, x))
        if gradient is not None and held and not held.is_part and self._tensors[whole, x] is values_of(gradient):
            self.values[values_of(gradient)] = held

    def inputs_of(self, step: Step) -> list[Value]:
        inputs = [self.values[value] for value in step.inputs]
        if self.step and step.outputs and step.outputs[0] in self.names.addends:
            (x,) = [self.step.op.inputs[place] for place, total in self.step.sums.items() if total is step.outputs[0]]
            key = self.step.whole, x
            if self._tensors.get(key) is step.inputs[0]:  # and not a sparse part, which has been made dense
                inputs[0] = self.held[key]
        return inputs

    def note_results(self) -> None:
        step = self.step
        for place, total in step.sums.items() if step else ():
            if step and (step, place) not in self._noted and values_of(total) in self.values:
                self._noted.add((step, place))
                self._hold(step, step.op.inputs[place], values_of(total))

    def _hold(self, step: BackwardStep, x: Tensor, total: Tensor) -> None:
        key, value = (step.whole, x), self.values[total]
        name = self.names.totals.get(key)
        if not name:
            return
        self._uses[key] -= 1
        is_shared = bool(self._uses[key]) or key in self.held  # x has several uses, whose parts add up
        is_variable = behind(x).holds_cell and not x.op.block
        is_wanted = is_shared or is_variable or x in self.names.own or x.op.definition in _LOSSES
        is_spare = value.gradient_of and not value.needs_name and len(step.op.inputs) == 1  # x has the better name
        is_new = value.tensor is total or (value.tensor is not None and value.tensor.op.step is step)
        is_free = is_new and value.makers and not value.gradient_of
        if not (is_free or (is_spare and self.names.is_chosen(x) and not is_variable and not is_shared)):
            if not is_wanted:
                return
            self.begin(step)
            value = self.alias(value, step.op)
        value.gradient_of, value.is_part = key, bool(self._uses[key])
        value.needs_name |= is_wanted or (self.names.is_chosen(x) and not behind(x).holds_cell)
        self.held[key], self._tensors[key] = value, total

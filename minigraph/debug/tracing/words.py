"""The words for one traced run, which the table and the page share: names, formulas and rules."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from minigraph.control_flow.block import ARGUMENT, Block, blocks_of
from minigraph.control_flow.cond import IF
from minigraph.core.autodiff import BackwardStep, between
from minigraph.core.graph.build import CONST
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.debug.checks.no_gradient import why_none
from minigraph.debug.naming.names import Names, named_on_purpose, values_of
from minigraph.debug.naming.user_names import behind
from minigraph.debug.pictures.graphviz import first_reads, main_output
from minigraph.debug.rehearsal.passes import Rehearsal, value_of, with_blocks
from minigraph.debug.rehearsal.runs import Values
from minigraph.debug.rehearsal.turns import Recording
from minigraph.debug.text.formulas import Binds, Term, constant_term, written
from minigraph.debug.text.rules import rule_text
from minigraph.debug.text.values import brief
from minigraph.ops.array.indexed_slices import Gradient, IndexedSlices
from minigraph.ops.helpers.traits import traits_of

# How to write what a formula starts from, given its symbol and its value.
Leaf: TypeAlias = Callable[[Term, Any], Term]


class Words:
    def __init__(self, rehearsal: Rehearsal) -> None:
        self.rehearsal = rehearsal
        ops = with_blocks(rehearsal.forward)
        # An inf within a gradient rule is no fault if the rule masks it, so only the rule's results are watched.
        parts = [part for step in rehearsal.steps for part in (*step.contributions.values(), *step.sums.values())]
        watched = {*[x for op in ops for x in op.outputs], *map(values_of, [*rehearsal.seeds, *parts])}
        self.recording = Recording(rehearsal.plan, rehearsal.feeds, watched)
        self.values = values = self.recording.whole.values
        self.ops = dict.fromkeys(op for op in ops if not op.block or op.block.gives_outputs)  # no loop's test
        self.reads = first_reads(rehearsal.forward)  # a variable and its only read are told as one
        self.steps = [step for step in rehearsal.steps if not step.op.block and step.op.outputs[0] not in self.reads]
        values.update({variable: values[read] for read, variable in self.reads.items() if read in values})
        ops = list(dict.fromkeys([*self.ops, *[x.op for x in rehearsal.xs]]))
        names = Names(ops)  # now, while the user's frames are on the stack
        self._names = {x: names.of_value(x) if op.block else names[x] for op in ops for x in op.outputs}
        self._names.update({variable: self._names[read] for read, variable in self.reads.items()})
        results = [y for op in ops for block in blocks_of(op).values() for y in block.results if y is not None]
        self._ends, self._own = {*rehearsal.xs, *rehearsal.ys, *rehearsal.feeds, *results}, names.own
        self._used = {*self._ends, *[x for op in ops for x in op.inputs]}
        self._reached = {y for s in rehearsal.steps for y, grad in zip(s.op.outputs, s.incoming) if grad is not None}

    @contextmanager
    def looking_at(self, values: Values) -> Iterator[None]:
        """Write formulas with the values of one turn of a loop, or of a branch."""
        outer, self.values = self.values, self.values | values
        try:
            yield
        finally:
            self.values = outer

    @cached_property
    def _varying(self) -> set[Tensor]:
        return between(self.rehearsal.xs, self.rehearsal.ys)[1] | self._reached

    def result(self, op: Operation) -> Tensor:
        return main_output(op, self._reached, self._used)

    def outputs(self, op: Operation) -> list[Tensor]:
        """Without those that are only there for the gradient, and those of a branch or loop that nobody wants."""
        if blocks_of(op):  # a branch does not even compute those that are not used
            wanted = [x for x in op.outputs if x in self._used or (x in self._own and op.definition is not IF)]
            return wanted or op.outputs[:1]
        return op.outputs[:1] if traits_of(op.definition).second_output else op.outputs

    def outside(self, tensor: Tensor) -> Tensor:
        """The tensor itself, or what it stands for: the variable behind a read, or what a block captures."""
        while (block := tensor.op.block) and (tensor in block.source or behind(tensor) is not tensor):
            tensor = block.source[tensor] if tensor in block.source else tensor.op.inputs[0]
        return self.reads.get(tensor, tensor)

    def name(self, tensor: Tensor) -> str:
        return self._names.get(tensor) or tensor.op.type.lower()

    def title(self, op: Operation) -> str:
        return self.name(self.result(op))

    def derivative(self, tensor: Tensor) -> str:
        return f"dL/d{self.name(tensor)}"

    @cached_property
    def seeds(self) -> list[tuple[Tensor, Any]]:
        """Each y, with the value of dL/dy that the pass starts from."""
        ys, given = self.rehearsal.ys, self.rehearsal.seeds
        if given:
            return [(y, value_of(seed, self.values)) for y, seed in zip(ys, given)]
        return [(y, np.ones(np.shape(self.values[y]), y.dtype.numpy)) for y in ys]

    def loss(self) -> str:
        """What tf.gradients differentiates: the sum of all the elements of the ys, each weighted by its grad_ys."""
        terms = []
        for y, seed in self.seeds:
            is_plain, name = np.all(seed == 1), self.name(y)
            if np.ndim(seed):
                terms.append(f"sum({name})" if is_plain else f"sum(grad_ys ⊙ {name})")
            else:
                terms.append(name if is_plain or seed is None else f"{brief(seed)} · {name}")
        return " + ".join(terms)

    def loss_value(self) -> Any:
        """None if the run was fed enough for the gradients, but not for L itself."""
        if any(seed is None or y not in self.values for y, seed in self.seeds):
            return None
        with np.errstate(all="ignore"):
            return np.sum([np.sum(seed * self.values[y]) for y, seed in self.seeds])

    def reasons(self) -> list[str]:
        """For each x, why its gradient is None, or what it leaves out."""
        return [self._reason(x, gradient) for x, gradient in zip(self.rehearsal.xs, self.rehearsal.gradients)]

    def _reason(self, x: Tensor, gradient: Gradient | None) -> str:
        ys, stop = self.rehearsal.ys, self.rehearsal.stop
        held = sorted(self.name(tensor) for tensor in between([x], ys)[1] - {x} if tensor in stop) if stop else []
        if held:
            return f"stop_gradients holds {', '.join(held)} constant"
        return why_none(ys, x) if gradient is None else ""

    def uses(self, tensor: Tensor) -> int:
        """How many parts its gradient is the sum of."""
        return self._uses[tensor]

    @cached_property
    def _uses(self) -> Counter[Tensor]:
        inputs = [step.op.inputs[at] for step in self.rehearsal.steps for at in step.contributions]
        inner = {step.whole for step in self.rehearsal.steps if step.op.block}
        return Counter([*self.rehearsal.ys, *[y for whole in inner for y, _ in whole.seeds], *inputs])

    def is_literal(self, tensor: Tensor) -> bool:
        """A small constant with no name of the user's, such as the 2 of `2 * x`, is written as its value."""
        op = tensor.op
        return (
            op.definition is CONST
            and op.attrs["value"].size <= 4
            and not (tensor in self._ends or tensor in self._own or named_on_purpose(op))
        )

    @cached_property
    def asides(self) -> dict[Tensor, Operation]:
        """Working in a library call that no gradient passes, such as dropout's noise. It is written inside its user."""
        users = defaultdict(list)
        for op in self.ops:
            for tensor in op.inputs:
                users[tensor].append(op)
        depths: dict[Tensor, int] = {}
        for op in reversed(self.ops):
            if len(op.outputs) == 1 and op.inputs and "/" in op.name and not op.inputs[0].holds_cell:
                tensor, (user, *others) = op.outputs[0], users[op.outputs[0]] or [op, op]
                is_plain = len(user.outputs) == 1 and not (blocks_of(op) or blocks_of(user) or tensor in self._own)
                if not others and user.origin == op.origin and tensor not in self._ends and is_plain:
                    depth = depths.get(user.outputs[0], 0) + 1
                    if depth <= 6 and self._varying.isdisjoint([tensor, *user.outputs]):
                        depths[tensor] = depth
        return {tensor: users[tensor][0] for tensor in depths}

    @staticmethod
    def symbol(term: Term, value: Any) -> Term:
        return term

    @cached_property
    def _rewritten(self) -> dict[Operation, Values]:
        """For each op, the value that it got of each variable. After a write, that is not the first value."""
        return {
            step.op: {x: self.values[got] for x, got in zip(step.op.inputs, step.inputs) if x.variable and got is not x}
            for step in self.rehearsal.plan.steps
            if step.definition is step.op.definition and not step.op.definition.shape_only
        }

    def _term(self, tensor: Tensor, leaf: Leaf, users: Sequence[Operation]) -> Term:
        if self.is_literal(self.outside(tensor)):
            return constant_term(self.outside(tensor).known)
        if tensor in self.asides or (tensor.value_index == 1 and traits_of(tensor.op.definition).second_output):
            return self.formula(tensor, leaf)
        sources = [*[self._rewritten.get(user, {}) for user in users], self.values]
        return leaf(Term(self.name(tensor)), next((values[tensor] for values in sources if tensor in values), None))

    def formula(self, tensor: Tensor, leaf: Leaf) -> Term:
        """How the forward pass computes the tensor."""
        terms = [self._term(source, leaf, [tensor.op]) for source in tensor.op.inputs]
        return written(tensor.op, terms, self.values, tensor.value_index)

    def target(self, step: BackwardStep, position: int) -> str:
        x = step.op.inputs[position]
        return f"{self.derivative(x)} {'+=' if self.uses(x) > 1 else '='}"

    def rules(self, step: BackwardStep, leaf: Leaf, route: str = "") -> dict[int, str]:
        """The right-hand side of the rule for each input that gets a gradient."""
        given: dict[Any, Term] = {
            grad: leaf(Term(self.derivative(output), Binds.DERIVATIVE), value_of(grad, self.values))
            for output, grad in zip(step.op.outputs, step.incoming)
            if grad is not None
        }
        if blocks_of(step.op):
            grads = ", ".join(grad.text for grad in given.values()) or "saved gradients"
            return dict.fromkeys(step.contributions, f"{grads} back through {route or self._route(step.op)}")
        for grad, term in list(given.items()):
            if isinstance(grad, IndexedSlices):
                given[grad.values] = leaf(Term(f"values({term.text})"), self.values.get(grad.values))
                given[grad.indices] = leaf(Term(f"rows({term.text})"), self.values.get(grad.indices))

        def start(tensor: Tensor) -> Term:
            while tensor not in given and (block := tensor.op.block) and block.forward and tensor in block.source:
                tensor = block.source[tensor]  # a forward value, recalled inside the gradient's block
            return given.get(tensor) or self._term(tensor, leaf, self.built[step])

        numbers = leaf is not self.symbol
        return {at: rule_text(step, part, start, self.values, numbers).text for at, part in step.contributions.items()}

    def inner_rules(self, op: Operation) -> list[str]:
        """For a loop, or the branch that ran, the rules that are used inside it."""
        blocks, pred = list(blocks_of(op).values()), self.values.get(op.inputs[0])
        if op.definition is IF and pred is not None:
            blocks = [op.attrs["then_branch" if pred else "else_branch"]]
        steps = [step for block in blocks for step in self._inside[block] if not step.op.inputs[0].holds_cell]
        return [
            f"{self.target(step, at)} {text}" for step in steps for at, text in self.rules(step, self.symbol).items()
        ]

    @cached_property
    def _inside(self) -> dict[Block | None, list[BackwardStep]]:
        steps = defaultdict(list)
        for step in self.rehearsal.steps:
            steps[step.op.block].append(step)
        return steps

    def _route(self, op: Operation) -> str:
        if op.definition is not IF:
            return "every turn of the loop"
        pred = self.values.get(op.inputs[0])
        return "the branch that ran" if pred is None else f"the {'true' if pred else 'false'} branch"

    @cached_property
    def built(self) -> dict[BackwardStep | None, list[Operation]]:
        built = defaultdict(list)
        for op in self.rehearsal.built:
            if op.definition is not ARGUMENT:
                built[op.step].append(op)
        return built

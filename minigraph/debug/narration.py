"""The words for one traced run, which the table and the page share: names, formulas and rules."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from minigraph.autodiff import BackwardStep, Gradient
from minigraph.debug.diagram import first_reads
from minigraph.debug.formulas import Binds, Term, constant_term, filled, rule_terms, written
from minigraph.debug.names import Names, named_on_purpose
from minigraph.debug.sandbox import Rehearsal, Values, blocks_of, value_of
from minigraph.graph.tensor import Operation, Tensor
from minigraph.no_gradient import why_none
from minigraph.ops.gathering import IndexedSlices

# How to write what a formula starts from, given its symbol and its value.
Leaf: TypeAlias = Callable[[Term, Any], Term]


class Narrator:
    def __init__(self, rehearsal: Rehearsal, values: Values) -> None:
        self.rehearsal, self.values = rehearsal, values
        self.reads = first_reads(rehearsal.forward)  # a variable and its only read are told as one
        self.steps = [step for step in rehearsal.steps if not step.op.block and step.op.outputs[0] not in self.reads]
        values.update({variable: values[read] for read, variable in self.reads.items() if read in values})
        ops = list(dict.fromkeys([*rehearsal.forward, *[x.op for x in rehearsal.xs]]))
        names = Names(ops)  # now, while the user's frames are on the stack
        self._names = {tensor: names[tensor] for op in ops for tensor in op.outputs}
        self._names.update({variable: self._names[read] for read, variable in self.reads.items()})
        self._notable = {*names.own, *rehearsal.xs, *rehearsal.ys, *rehearsal.feeds}

    def name(self, tensor: Tensor) -> str:
        return self._names.get(tensor) or tensor.op.type.lower()

    def derivative(self, tensor: Tensor) -> str:
        return f"dL/d{self.name(tensor)}"

    def loss(self) -> str:
        """What tf.gradients differentiates: the sum of all the elements of the ys."""
        ys = self.rehearsal.ys
        return " + ".join(f"sum({self.name(y)})" if np.ndim(self.values[y]) else self.name(y) for y in ys)

    def loss_value(self) -> Any:
        with np.errstate(all="ignore"):
            return np.sum([np.sum(self.values[y]) for y in self.rehearsal.ys])

    def reasons(self) -> list[str]:
        """For each x, why its gradient is None, if it is."""
        ys, pairs = self.rehearsal.ys, zip(self.rehearsal.xs, self.rehearsal.gradients)
        return ["\n".join(why_none(y, x) for y in ys) if gradient is None else "" for x, gradient in pairs]

    def uses(self, tensor: Tensor) -> int:
        """How many parts its gradient is the sum of."""
        return self._uses[tensor]

    @cached_property
    def _uses(self) -> Counter[Tensor]:
        return Counter([*self.rehearsal.ys, *[step.op.inputs[at] for step in self.steps for at in step.contributions]])

    def is_literal(self, tensor: Tensor) -> bool:
        """A small constant with no name of the user's, such as the 2 of `2 * x`, is written as its value."""
        op = tensor.op
        return (
            op.type == "Const" and op.attrs["value"].size <= 4 and not (tensor in self._notable or named_on_purpose(op))
        )

    @staticmethod
    def symbol(term: Term, value: Any) -> Term:
        return term

    def _term(self, tensor: Tensor, leaf: Leaf) -> Term:
        if self.is_literal(tensor):
            return constant_term(tensor.known)
        if tensor.value_index == 1 and tensor.op.type.endswith("CrossEntropyWithLogits"):
            return self.formula(tensor, leaf)
        return leaf(Term(self.name(tensor)), self.values.get(tensor))

    def formula(self, tensor: Tensor, leaf: Leaf) -> Term:
        """How the forward pass computes the tensor."""
        terms = [self._term(source, leaf) for source in tensor.op.inputs]
        return written(tensor.op, terms, self.values, tensor.value_index)

    def target(self, step: BackwardStep, position: int) -> str:
        x = step.op.inputs[position]
        return f"{self.derivative(x)} {'+=' if self.uses(x) > 1 else '='}"

    def rules(self, step: BackwardStep, leaf: Leaf) -> dict[int, str]:
        """The right-hand side of the rule for each input that gets a gradient."""
        given: dict[Any, Term] = {
            grad: leaf(Term(self.derivative(output), Binds.DERIVATIVE), value_of(grad, self.values))
            for output, grad in zip(step.op.outputs, step.incoming)
            if grad is not None
        }
        if blocks_of(step.op):
            return dict.fromkeys(step.contributions, self._through_block(step.op, list(given.values())))
        for grad, term in list(given.items()):
            if isinstance(grad, IndexedSlices):
                given[grad.values] = leaf(Term(f"values({term.text})"), self.values.get(grad.values))
                given[grad.indices] = leaf(Term(f"rows({term.text})"), self.values.get(grad.indices))

        def start(tensor: Tensor) -> Term:
            return given.get(tensor) or self._term(tensor, leaf)

        terms = rule_terms(self._built[step], start, self.values)

        def term_of(part: Gradient) -> Term:
            if isinstance(part, IndexedSlices) and part not in given:
                return filled("scatter({0}, rows={1})", [term_of(part.values), term_of(part.indices)])
            tensor: Any = part
            return terms.get(tensor) or start(tensor)

        return {position: term_of(part).text for position, part in step.contributions.items()}

    def _through_block(self, op: Operation, grads: list[Term]) -> str:
        route = "every turn of the loop"
        if op.type == "If":
            pred = self.values.get(op.inputs[0])
            route = "the branch that ran" if pred is None else f"the {'true' if pred else 'false'} branch"
        return f"{', '.join(grad.text for grad in grads) or 'saved gradients'} back through {route}"

    @cached_property
    def _built(self) -> dict[BackwardStep | None, list[Operation]]:
        built = defaultdict(list)
        for op in self.rehearsal.built:
            built[op.step].append(op)
        return built

"""debug.check_gradients: finite differences in float64, for each op's rule alone and then for the whole gradient."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from minigraph.control_flow.block import ARGUMENT, blocks_of
from minigraph.core.autodiff import BackwardStep, backward, between, carries_gradient
from minigraph.core.graph import dtypes
from minigraph.core.graph.build import add_op
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, Spec
from minigraph.core.graph.operators import TensorLike
from minigraph.core.ops.basic import IDENTITY
from minigraph.core.run.plan import walk
from minigraph.core.run.planner import plan_run
from minigraph.core.run.session import Session
from minigraph.debug.checks.differences import Claim, Verdict, random_sizes
from minigraph.debug.checks.no_gradient import why_none
from minigraph.debug.checks.replay import Replay, call_wide, widened
from minigraph.debug.naming.names import Names
from minigraph.debug.rehearsal.passes import Rehearsal, dense, rehearse, value_of
from minigraph.debug.rehearsal.runs import CopiedStates, Values, all_values, rewired
from minigraph.debug.rehearsal.scratch import scratch
from minigraph.debug.text.formulas import Binds, Term
from minigraph.debug.text.rules import rule_text
from minigraph.debug.text.values import brief, number, printable
from minigraph.ops.effects.own_gradients import CustomRule
from minigraph.ops.helpers.traits import traits_of


@dataclass(repr=False)
class GradientCheck:
    """True if nothing is wrong, so `assert check` works. Print it for the details."""

    ok: bool = True
    op: Operation | None = None  # going backward, the first op whose rule is wrong, or else the first to give a nan
    errors: list[float | None] = field(default_factory=list)  # for each x, relative; None if it was not compared
    lines: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return printable("\n".join(self.lines))


def check_gradients(
    y: TensorLike, xs: TensorLike = None, feed_dict: Mapping[Any, Any] | None = None, session: Session | None = None
) -> GradientCheck:
    """Compare tf.gradients(y, xs) with finite differences, and name the first op whose rule is wrong.

    The kernels run in float64 even if the graph is float32. Like `trace`, this changes nothing.
    """
    rehearsal = rehearse(y, xs, feed_dict, session)
    with np.errstate(all="ignore"), scratch(rehearsal.ys[0].graph):
        return _Checker(rehearsal).report()


class _Checker:
    def __init__(self, rehearsal: Rehearsal) -> None:
        self.rehearsal = rehearsal
        self.random = np.random.default_rng(0)
        self.replay = Replay(rehearsal.plan, list(rehearsal.feeds.values()))
        self.values = all_values(self.replay.record(), self.replay.arguments)
        self.names = Names({*rehearsal.forward, *[step.op for step in rehearsal.steps], *[x.op for x in rehearsal.xs]})
        self.kinks: list[Operation] = []  # ops that have no one slope at the values of this run
        self.unchecked: list[Operation] = []
        self.checked = 0

    def report(self) -> GradientCheck:
        check, fault = GradientCheck(), []
        for step in self.rehearsal.steps:
            try:
                fault = self._fault_in(step)
            except WrongShape as mismatch:
                fault = _blame(step.op, str(mismatch))
            if fault:
                check.ok, check.op = False, step.op
                break
        rows, failures = [], set()
        for x, gradient in zip(self.rehearsal.xs, self.rehearsal.gradients):
            error, text, failure = self._whole(x, dense(value_of(gradient, self.values)))
            if fault and error is not None and not failure:
                text = "does not show the fault with these values and a dL/dy of all ones"
            check.errors.append(error)
            rows.append(f"  dL/d{self.names.of_value(x)}: {text}")
            failures.add(failure)
        if not fault and "not finite" in failures:
            check.ok, check.op, fault = False, *self._not_finite()
        elif not fault and "differs" in failures:
            check.ok, fault = False, ["The gradient is wrong, though no one op's rule fails when checked alone."]
            if custom := [step.op for step in self.rehearsal.steps if isinstance(step.op.gradient, CustomRule)]:
                check.op, fault = (
                    custom[0],
                    ["The gradient is wrong. Every rule is right but for tf.custom_gradient's:"],
                )
                fault += [f"  built at {origin.quoted()}" for origin in dict.fromkeys(op.origin for op in custom)]
        rules = f"{self.checked} rule{'s' * (self.checked != 1)}"
        passed = f"The gradients agree with finite differences in float64 ({rules} checked)."
        if all(error is None for error in check.errors):
            passed = f"No rule is wrong ({rules} checked), but no whole gradient could be compared."
        check.lines = (fault or [passed]) + rows
        for ops, note in [
            (self.kinks, "At a kink, where no one slope is right, so checked nearby"),
            (self.unchecked, "Not checked, for lack of smooth, finite values in this run"),
        ]:
            if ops and check.ok:
                check.lines.append(f"{note}: {', '.join(repr(op.name) for op in ops[:5])}{' …' * (len(ops) > 5)}")
        return check

    # Each rule alone

    def _fault_in(self, step: BackwardStep) -> list[str]:
        """What is wrong with this step's rule, if anything. A branch or loop is checked by the steps inside it."""
        op = step.op
        is_list = any(x.dtype is dtypes.variant for x in (*op.inputs, *op.outputs))  # as in a TensorArray
        if op.gradient is op.definition.gradient and op.definition is IDENTITY:
            return []
        if is_list or isinstance(op.gradient, CustomRule):  # these are checked only as part of the whole
            return []
        if op not in self.replay.calls:
            self.unchecked += [op] * bool(op.block and step.contributions and not blocks_of(op))
            return []
        rule = _Rule(step, self.values)
        verdicts = set()
        for inputs in self.replay.calls[op]:
            for position in [position for position, wanted in enumerate(step.wanted) if wanted]:
                point = [widened(value) for value in inputs]
                for attempt in range(3):
                    claim = rule.claim(point, position, partial(random_sizes, self.random))
                    comparison, direction = claim.test(self.random)
                    if comparison.verdict is Verdict.DIFFERS:
                        return self._describe(rule, point, position, claim, direction)
                    if comparison.verdict is Verdict.AGREES:
                        break
                    self.kinks += [op] * (op not in self.kinks)
                    # Step off the kink, to one side and then to the other.
                    x = widened(inputs[position])
                    nudge = abs(random_sizes(self.random, x.shape)) * 0.01 * np.maximum(abs(x), 0.01)
                    point[position] = np.asarray(x + nudge * (-1) ** attempt)
                verdicts.add(comparison.verdict)
        if Verdict.AGREES in verdicts:
            self.checked += 1
        else:
            self.unchecked.append(op)
        return []

    def _describe(self, rule: "_Rule", point: list[Any], position: int, claim: Claim, direction: Array) -> list[str]:
        op, x = rule.op, self.names.of_value(rule.op.inputs[position])
        incoming = f"dL/d{self.names.of_value(op.outputs[0])}"
        plain = rule.claim(point, position, np.ones)  # easier to check by hand, if it shows the fault too
        comparison, plain_direction = plain.test(self.random)
        shows_plainly = comparison.verdict is Verdict.DIFFERS
        index, found = plain.worst_element(plain_direction) if shows_plainly else claim.worst_element(direction)
        used = "1" if shows_plainly else ", ".join(brief(weights, 80) for weights in claim.weights)
        element = f"{x}{list(index) or ''}"
        lines = [
            *_blame(op, f"is wrong for its input {position}, {x}"),
            f"  rule: dL/d{x} = {rule.text(position, self.names)}",
            f"  With {element} = {number(claim.x[index])} and {incoming} = {used}, "
            f"the rule gives {number(found.claimed, 6)} but finite differences give {number(found.measured, 6)}.",
        ]
        if caveat := traits_of(op.definition).caveat:
            lines.append(f"  {caveat}")
        elif not shows_plainly:
            lines.append(f"  It is right when {incoming} is all ones. Does it use the incoming gradient as it should?")
        return lines

    # The whole gradient

    def _whole(self, x: Tensor, gradient: Array | None) -> tuple[float | None, str, str]:
        """The relative error, a description, and the kind of failure."""
        ys = list(dict.fromkeys(self.rehearsal.ys))
        if gradient is None:
            return None, "None. " + why_none(ys, x).replace("\n", "\n  "), ""
        if not np.isfinite(gradient).all():
            return None, "has a nan or an inf", "not finite"
        path, _ = between([x], ys)
        if fed := [tensor for op in path for tensor in op.outputs if tensor in self.rehearsal.feeds]:
            return None, f"not compared, because it passes through '{fed[0].name}', which is fed", ""
        start = widened(self.values.get(x, np.zeros(gradient.shape)))
        if gradient.shape != start.shape:
            return None, f"has shape {gradient.shape}, not {start.shape}", "differs"
        moved = self.replay.function(x, ys, set(self.rehearsal.forward))
        floats = [place for place, y in enumerate(ys) if carries_gradient(y)]
        weights = [np.full(np.shape(self.values[ys[at]]), float(self.rehearsal.ys.count(ys[at]))) for at in floats]

        def function(point: Array) -> list[Array]:
            results = moved(np.where(np.isfinite(start), point - start, 0))
            return [results[place] for place in floats]

        precision = _precision([x, *[tensor for op in path for tensor in op.outputs]])
        comparison, _ = Claim(function, start, weights, widened(gradient), precision).test(self.random)
        if comparison.verdict is Verdict.AGREES:
            return comparison.error, f"agrees, with a relative error of {comparison.error:.0e}", ""
        if comparison.verdict is Verdict.UNDECIDED or self._passes_a_kink(path):
            return None, "not compared, because L is not smooth here", ""
        return comparison.error, f"differs, with a relative error of {number(comparison.error, 2)}", "differs"

    def _passes_a_kink(self, path: Sequence[Operation]) -> bool:
        """Two kinks can hide each other, as in relu(x) − relu(−x) at 0. Only some turns of a loop were looked at."""
        return not set(path).isdisjoint(self.kinks) or any(op.block for op in self.kinks)

    def _not_finite(self) -> tuple[Operation | None, list[str]]:
        op = self.replay.first_bad
        if op is None or op.outputs[0].holds_cell:
            return op, ["The gradient is not finite, because what was fed or stored has a nan or an inf."]
        what = "gradient rule" if op.step else "value"
        op = op.step.op if op.step else op
        problem = f"The gradient is not finite. The first nan or inf comes from the {what} of '{op.name}' ({op.type})."
        return op, [problem, f"  built at {op.origin.quoted()}"]


def _blame(op: Operation, problem: str) -> list[str]:
    return [f"The gradient rule of '{op.name}' ({op.type}) {problem}.", f"  built at {op.origin.quoted()}"]


def _precision(tensors: Sequence[Tensor]) -> float:
    """At best float32's, because some attributes are rounded to that in any graph, as they are in TensorFlow."""
    floats = [tensor.dtype.numpy for tensor in tensors if tensor.dtype.is_floating]
    return max(float(np.finfo(dtype).eps) for dtype in [np.dtype(np.float32), *floats])


class _Rule:
    """A copy of one op and of its gradient ops, cut loose from the graph so that they can run on any values."""

    def __init__(self, step: BackwardStep, values: Values) -> None:
        self.op = op = step.op
        graph, size = op.graph, len(op.graph.ops)

        def stand_in(like: Spec) -> Tensor:
            return add_op(graph, ARGUMENT, graph.unique_name("stand_in"), [], {"spec": like}).outputs[0]

        self.inputs = [stand_in(Spec(x.dtype, x.dims) if x.holds_cell else x) for x in op.inputs]
        twin = add_op(graph, op.definition, graph.unique_name("twin"), self.inputs, op.attrs)
        twin.gradient = op.gradient
        for output, original in zip(twin.outputs, op.outputs):
            output.dims = original.dims
        self.outputs = [output for output, grad in zip(twin.outputs, step.incoming) if grad is not None]
        self.incoming = [stand_in(Spec(output.dtype, output.dims)) for output in self.outputs]
        wanted = [x for x, wanted in zip(self.inputs, step.wanted) if wanted]
        self.found = dict(zip(wanted, backward(zip(self.outputs, self.incoming), wanted)))
        self.gradients = {x: gradient.as_tensor() for x, gradient in self.found.items() if gradient is not None}
        self.built = [new for new in graph.ops[twin.id + 1 :] if new.step]
        self.originals = dict(zip([*self.inputs, *twin.outputs], [*op.inputs, *op.outputs]))
        # A rule may also use a tensor that it closed over.
        self.others = {x: values[x] for new in self.built for x in new.inputs if x.op.id < size and x in values}
        states = CopiedStates(None)
        self.forward = rewired(plan_run(self.outputs, self.inputs, states), call_wide)
        given = [*self.inputs, *self.incoming, *self.others]
        self.backward = {x: rewired(plan_run([g], given, states), call_wide) for x, g in self.gradients.items()}

    def claim(self, point: Sequence[Any], position: int, make_weights: Any) -> Claim:
        """What the rule says of one input, given incoming gradients of our own choosing."""
        before, after, x = point[:position], point[position + 1 :], np.asarray(point[position])
        results = walk(self.forward, *point)
        weights = [np.where(np.isfinite(result), make_weights(np.shape(result)), 0) for result in results]
        gradient, plan = np.zeros(x.shape), self.backward.get(self.inputs[position])
        if plan:
            gradient = widened(walk(plan, *point, *weights, *self.others.values())[0])
        if np.shape(gradient) != x.shape:
            raise WrongShape(f"gives shape {np.shape(gradient)} for its input {position}, which has shape {x.shape}")

        def function(value: Array) -> list[Array]:
            return walk(self.forward, *before, value, *after)

        return Claim(function, x, weights, gradient, _precision([*self.inputs, *self.outputs]))

    def text(self, position: int, names: Names) -> str:
        given = {x: Term(names.of_value(original)) for x, original in self.originals.items()}
        for output, grad in zip(self.outputs, self.incoming):
            given[grad] = Term(f"dL/d{given[output].text}", Binds.DERIVATIVE)
        step = next((op.step for op in self.built), None)
        part = self.found[self.inputs[position]]
        if part is None or step is None:
            return given.get(part, Term("None")).text
        return rule_text(step, part, lambda x: given.get(x) or Term(x.op.name)).text


class WrongShape(Exception):
    """A rule gave a gradient whose shape is not its input's, which unknown static shapes had hidden."""

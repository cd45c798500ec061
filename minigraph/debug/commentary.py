"""The comments of a generated file: a heading for each of the user's statements, and a shape or a rule for each op."""

from collections.abc import Sequence
from typing import Any

from minigraph.core.autodiff import BackwardStep
from minigraph.core.graph import dims
from minigraph.core.graph.graph import Operation, Tensor, ancestors
from minigraph.core.graph.opdef import Spec
from minigraph.core.graph.origin import Origin
from minigraph.core.run.planner import stand_in
from minigraph.debug.formulas import Binds, Term, constant_term, written
from minigraph.debug.names import Names, output_of, passes_of
from minigraph.debug.statements import statement_of
from minigraph.debug.user_names import behind

_WIDEST_RULE = 72
_WIDEST_STATEMENT = 140


class Commentary:
    def __init__(self, ops: Sequence[Operation], names: Names, needed: set[Operation]) -> None:
        self.names = names
        self.needed = needed  # the ops that a plain run has too
        self.seeds: dict[Operation, Tensor] = {}  # the ops that make dL/dy -> y
        for y, seed in (pair for whole in passes_of(ops) for pair in whole.seeds):
            if seed.op.type in ("Fill", "Identity") and not seed.op.step:
                self.seeds |= {op: y for op in (seed.op, seed.op.inputs[0].op) if op is seed.op or op.type == "Shape"}
        writes = [op for op in ops if op.outputs and op.outputs[0].is_assignable and op.writes]
        start = min((op.id for op in self.seeds), default=0)
        losses = ancestors(y.op for y in self.seeds.values())
        self.updates = {op for op in ancestors(writes) if op.id > start}.difference(losses) if start else set(writes)
        self._statements: dict[Origin, str] = {}
        self._terms: dict[Tensor, Term] = {}

    def heading(self, op: Operation) -> tuple[str, bool]:
        """For an op that no gradient rule built: its heading, and whether it is part of a backward pass."""
        if op in self.seeds:
            return f"backward from {self.names.of_value(self.seeds[op])}    {self._statement(op)}", True
        variable = behind(op.outputs[0]).op if op.outputs else op
        if op.type == "VariableV2" or (variable is not op and op.id == variable.id + 2):
            return "variables, as they were before this run", False
        scope = op.name.partition("/update_")[2]
        while scope and op in self.updates:
            scope = scope.rpartition("/")[0]
            if scope in op.graph.ops_by_name and op.graph.ops_by_name[scope].type == "VariableV2":
                return f"update {self.names.of_value(op.graph.ops_by_name[scope].outputs[0])}    ({op.origin})", False
        return f"{'update' if op in self.updates else 'forward':<11}{self._statement(op)}", False

    def step_heading(self, step: BackwardStep) -> str:
        op, y = step.op, output_of(step)
        what = "a read of the variable" if behind(y) is not y else f"{op.type}, {op.origin}"
        return f"backward through {self.names.of_value(y)} ({what})"

    def _statement(self, op: Operation) -> str:
        if op.origin not in self._statements:
            statement = statement_of(op)
            text = statement.text[:_WIDEST_STATEMENT] + "…" * (len(statement.text) > _WIDEST_STATEMENT)
            self._statements[op.origin] = f"{Origin(statement.file, statement.lines[0])}   {text}".rstrip()
        return self._statements[op.origin]

    def remark(self, op: Operation, inputs: Sequence[str]) -> str:
        """For a gradient, its rule, written out from the ops that compute it. For any other value, its type."""
        summary = ", ".join(tensor.summary() for tensor in op.outputs)
        if op.type == "StridedSlice":  # its bounds and masks are hard to read
            summary += f": {written(op, list(map(self._term, op.inputs, inputs))).text}"
        if op not in self.needed:
            return f"{summary}; a plain run skips this"
        if len(op.outputs) != 1 or not (op.step or op in self.seeds):
            return summary
        (output,) = op.outputs
        gradient = self.names.maths.get(self.names[output])
        if op in self.seeds:
            return f"{gradient} = 1" if op.type == "Fill" else summary
        if gradient and output in self.names.addends:
            return f"{gradient} = the sum of its parts" if gradient.startswith("dL") else gradient
        shapes = _shapes_of_sum(op)
        plain = [self._term(tensor, name) for tensor, name in zip(op.inputs, inputs)]
        term = written(op, [self._terms.get(tensor, term) for tensor, term in zip(op.inputs, plain)], shapes)
        term = term if len(term.text) <= _WIDEST_RULE else written(op, plain, shapes)
        if not gradient:
            self._terms[output] = term
            return summary
        return f"{gradient} = {term.text}"

    def passed_on(self, name: str, source: str) -> str:
        return f"{self.names.maths[name]} = {self._named(source).text}"

    def _term(self, tensor: Tensor, name: str) -> Term:
        if not name.isidentifier() and tensor.known is not None:
            return constant_term(tensor.known)
        return self._named(name)

    def _named(self, name: str) -> Term:
        text = self.names.maths.get(name, "")
        return Term(text, Binds.DERIVATIVE) if text.startswith("dL") else Term(name)


def _shapes_of_sum(op: Operation) -> dict[Tensor, Any]:
    """A bias's gradient is summed over the batch, whatever its size. Any size but 1 lets the formula say so."""
    if op.type != "Unbroadcast" or op.inputs[0].dims is None or not dims.is_full(op.inputs[1].dims):
        return {}
    wide, narrow = op.inputs[0].dims, (2,) * len(op.inputs[0].dims) + op.inputs[1].dims
    sizes = [max(other, 2) if size is None else size for size, other in zip(wide, narrow[len(narrow) - len(wide) :])]
    return {op.inputs[0]: stand_in(Spec(op.inputs[0].dtype, tuple(sizes)))}

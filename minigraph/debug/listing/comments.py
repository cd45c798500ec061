"""The comments of a generated file: a heading for each of the user's statements, and a shape or a rule for each op."""

from collections.abc import Sequence

from minigraph.core.autodiff import BackwardStep
from minigraph.core.graph.graph import Operation, Tensor, ancestors
from minigraph.core.graph.origin import Origin
from minigraph.core.ops.basic import IDENTITY
from minigraph.core.ops.broadcasting import FILL
from minigraph.core.ops.shapes import SHAPE
from minigraph.core.ops.state import VARIABLE
from minigraph.debug.naming.names import Names, output_of, passes_of
from minigraph.debug.naming.statements import statement_of
from minigraph.debug.naming.user_names import behind
from minigraph.debug.text.formulas import Binds, Term, constant_term, written
from minigraph.debug.text.rules import rule_text
from minigraph.ops.array.slicing import STRIDED_SLICE

_WIDEST_RULE = 72
_WIDEST_STATEMENT = 140


class Comments:
    def __init__(self, ops: Sequence[Operation], names: Names, needed: set[Operation]) -> None:
        self.names = names
        self.needed = needed  # the ops that a plain run has too
        self.seeds: dict[Operation, Tensor] = {}  # the ops that make dL/dy -> y
        for y, seed in (pair for whole in passes_of(ops) for pair in whole.seeds):
            if seed.op.definition in (FILL, IDENTITY) and not seed.op.step:
                self.seeds |= {
                    op: y for op in (seed.op, seed.op.inputs[0].op) if op is seed.op or op.definition is SHAPE
                }
        writes = [op for op in ops if op.outputs and op.outputs[0].is_assignable and op.writes]
        start = min((op.id for op in self.seeds), default=0)
        losses = ancestors(y.op for y in self.seeds.values())
        self.updates = {op for op in ancestors(writes) if op.id > start}.difference(losses) if start else set(writes)
        self._statements: dict[Origin, str] = {}
        self._named_gradients = set(names.gradients.values())
        self._spelling: dict[Tensor, str] = {}  # as each was last given to an op

    def heading(self, op: Operation) -> tuple[str, bool]:
        """For an op that no gradient rule built: its heading, and whether it is part of a backward pass."""
        if op in self.seeds:
            return f"backward from {self.names.of_value(self.seeds[op])}    {self._statement(op)}", True
        variable = behind(op.outputs[0]).op if op.outputs else op
        if op.definition is VARIABLE or (variable is not op and op.id == variable.id + 2):
            return "variables, as they were before this run", False
        scope = op.name.partition("/update_")[2]
        while scope and op in self.updates:
            scope = scope.rpartition("/")[0]
            if scope in op.graph.ops_by_name and op.graph.ops_by_name[scope].definition is VARIABLE:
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
        self._spelling.update(zip(op.inputs, inputs))
        summary = ", ".join(tensor.summary() for tensor in op.outputs)
        if op.definition is STRIDED_SLICE:  # its bounds and masks are hard to read
            summary += f": {written(op, list(map(self._term, op.inputs))).text}"
        if op not in self.needed:
            return f"{summary}; a plain run skips this"
        if len(op.outputs) != 1 or not (op.step or op in self.seeds):
            return summary
        (output,) = op.outputs
        gradient = self.names.maths.get(self.names[output])
        if op in self.seeds:
            return f"{gradient} = 1" if op.definition is FILL else summary
        if gradient and output in self.names.addends:
            return f"{gradient} = the sum of its parts" if gradient.startswith("dL") else gradient
        if not (gradient and op.step):
            return summary
        text = rule_text(op.step, output, self._term, named=self._named_gradients).text
        return (
            f"{gradient} = {text if len(text) <= _WIDEST_RULE else written(op, list(map(self._term, op.inputs))).text}"
        )

    def passed_on(self, name: str, source: str) -> str:
        return f"{self.names.maths[name]} = {self._named(source).text}"

    def _term(self, tensor: Tensor) -> Term:
        name = self._spelling.get(tensor) or self.names[tensor]
        if not name.isidentifier() and tensor.known is not None:
            return constant_term(tensor.known)
        return self._named(name)

    def _named(self, name: str) -> Term:
        text = self.names.maths.get(name, "")
        return Term(text, Binds.DERIVATIVE) if text.startswith("dL") else Term(name)

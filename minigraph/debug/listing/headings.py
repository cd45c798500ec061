"""A heading for each of the user's statements: once going forward, and once coming back."""

from collections import defaultdict
from collections.abc import Sequence

from minigraph.core.autodiff import BackwardStep
from minigraph.core.graph.graph import Operation, Tensor, ancestors
from minigraph.core.graph.origin import Origin
from minigraph.core.ops.basic import IDENTITY
from minigraph.core.ops.broadcasting import FILL
from minigraph.core.ops.shapes import SHAPE
from minigraph.core.ops.state import VARIABLE
from minigraph.debug.listing.calls import Section
from minigraph.debug.naming.names import Names, output_of, passes_of
from minigraph.debug.naming.statements import statement_of
from minigraph.debug.naming.user_names import behind

_WIDEST_STATEMENT = 140


class Headings:
    def __init__(self, ops: Sequence[Operation], names: Names) -> None:
        self.names = names
        self.seeds: dict[Operation, Tensor] = {}  # the ops that make dL/dy -> y
        passes = passes_of(ops)
        for y, seed in (pair for whole in passes for pair in whole.seeds):
            if seed.op.definition in (FILL, IDENTITY) and not seed.op.step:
                makers = (seed.op, seed.op.inputs[0].op)
                self.seeds |= {op: y for op in makers if op is seed.op or op.definition is SHAPE}
        writes = [op for op in ops if op.outputs and op.outputs[0].is_assignable and op.writes]
        start = min((op.id for op in self.seeds), default=0)
        losses = ancestors(y.op for y in self.seeds.values())
        self.updates = {op for op in ancestors(writes) if op.id > start}.difference(losses) if start else set(writes)
        self._callers: dict[tuple[str, int], set[Origin]] = defaultdict(set)
        for op in ops:
            if not op.origin.caller or op.origin.caller[:2] != op.origin[:2]:  # or else it is in a comprehension
                self._callers[op.origin.file, op.origin.line].add(op.origin)
        self._statements: dict[Origin, tuple[str, str]] = {}
        self._steps: dict[BackwardStep, Section] = {}
        for whole in passes:
            self._head(whole.steps)

    def of_op(self, op: Operation) -> Section:
        """For an op that no gradient rule built."""
        place, text = self._statement(op)
        if op in self.seeds:
            return Section(f"backward from {self.names.of_value(self.seeds[op])} ({place})", True)
        scope = op.name.partition("/update_")[2]
        while scope and op in self.updates:
            scope = scope.rpartition("/")[0]
            if scope in op.graph.ops_by_name and op.graph.ops_by_name[scope].definition is VARIABLE:
                return Section(f"update {self.names.of_value(op.graph.ops_by_name[scope].outputs[0])} ({place})")
        return Section(f"{'update' if op in self.updates else 'forward'} ({place}): {text}".removesuffix(": "))

    def of_step(self, step: BackwardStep) -> Section:
        return self._steps[step]

    def _head(self, steps: list[BackwardStep]) -> None:
        """The steps through one statement come together, starting from its result."""
        section, before = Section(""), None
        for step in steps:
            y, (place, _) = output_of(step), self._statement(step.op)
            if (behind(y) is y and (place != before or self.names.is_chosen(y))) or before is None:
                section, before = Section(f"backward through {self.names.of_value(y)} ({place})", True), place
            self._steps[step] = section

    def _statement(self, op: Operation) -> tuple[str, str]:
        """Where it is, and its text. A line that several others call is told apart by its caller."""
        if op.origin not in self._statements:
            statement, alike = statement_of(op), self._callers[op.origin.file, op.origin.line]
            place, origin = str(op.origin._replace(line=statement.lines[0])), op.origin
            while len(alike) > 1 and origin.caller:
                origin, callers = origin.caller, {other.caller for other in alike if other.caller}
                place += f", called at {origin}"
                alike = {caller for caller in callers if caller[:2] == origin[:2]}
            text = statement.text[:_WIDEST_STATEMENT] + "…" * (len(statement.text) > _WIDEST_STATEMENT)
            self._statements[op.origin] = place, text
        return self._statements[op.origin]

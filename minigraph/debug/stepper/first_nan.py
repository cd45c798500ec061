"""Watching each result of a listing for a nan or an inf."""

from typing import Any

from minigraph.core.graph.graph import Operation
from minigraph.debug.listing.calls import VARIABLE, Value
from minigraph.debug.listing.file import DebugForm
from minigraph.debug.listing.listing import Listing
from minigraph.debug.rehearsal.turns import flaw
from minigraph.debug.text.values import brief

Pairs = list[tuple[Value, Any]]


class FirstNan:
    def __init__(self) -> None:
        self.form: DebugForm | None = None
        self.found: tuple[Operation, str, Pairs, Pairs] | None = None  # the op, what it did, its results and its inputs

    def check_feeds(self, form: DebugForm, arguments: list[Any]) -> None:
        self.form = form
        for value, array in zip(form.listing.arguments, arguments):
            if not self.found and value.tensor is not None and flaw(array):
                self.found = value.tensor.op, "was fed", [(value, array)], []

    def __call__(self, result: Any) -> Any:
        if self.form and not self.found and "_call" in self.form.globals:
            call, *inputs = self.form.running
            results = list(zip(call.outputs, result if call.returns_list else [result]))
            if any(flaw(array) for _, array in results):
                verb, given = ("holds", []) if call.definition is VARIABLE else ("gave", list(zip(call.inputs, inputs)))
                self.found = call.op, verb, results, given
        return result

    def report(self, listing: Listing) -> tuple[Operation, str, str]:
        """The op, whether it was a nan or an inf, and the rest of what there is to say."""
        assert self.found
        op, verb, results, inputs = self.found

        def rows(pairs: Pairs) -> list[str]:
            names = [listing.texts.get(value) or listing.named.get(value) for value, _ in pairs]
            return [f"      {f'{name} = ' if name else ''}{brief(x, 70)}" for name, (_, x) in zip(names, pairs)]

        lines = [f"  '{op.name}' ({op.type}) {verb}", *rows(results), *["  from"] * bool(inputs), *rows(inputs)]
        lines.append(f"  built {'for the gradient of the op ' if op.step else ''}at {op.origin}   {op.origin.source}")
        return op, "nan" if any(flaw(x) == "nan" for _, x in results) else "inf", "\n".join(lines)

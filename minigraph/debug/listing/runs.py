"""One request's runs in the debug form. Each set of shapes has a listing of its own."""

from typing import Any

from minigraph.core.graph.resource import Resources
from minigraph.core.ops.state import Cell
from minigraph.core.run.plan import walk
from minigraph.core.run.request import Request
from minigraph.core.run.transfers import ENCODE
from minigraph.debug.listing.file import DebugForm
from minigraph.debug.listing.listing import listing_of
from minigraph.debug.listing.unpruned import ops_in, unpruned
from minigraph.fast.inputs import split_inputs

MOST_OPS = 20_000  # in one run; Python needs too much memory to compile a longer function


class Runs:
    def __init__(self, request: Request, resources: Resources, wrapper: str = "") -> None:
        self.plain = set(ops_in(request.plan))
        if len(self.plain) > MOST_OPS:
            raise ValueError(f"This run has {len(self.plain):,} ops, and a listing can show at most {MOST_OPS:,}.")
        self.first, self.plan = split_inputs(unpruned(request, resources))
        self.wrapper = wrapper
        self._cells = [cell for cell in self.plan.constants.values() if isinstance(cell, Cell)]
        self._forms: dict[tuple[Any, ...], DebugForm] = {}

    def is_fed(self) -> bool:
        return all(step.definition is ENCODE for step in self.first.steps)

    def arguments(self, feeds: list[Any]) -> list[Any]:
        """This takes the run's elements from its datasets and queues."""
        return walk(self.first, *feeds)

    def form(self, arguments: list[Any] | None) -> DebugForm:
        """With no arguments, go by the static shapes."""
        shapes = [getattr(x, "shape", None) for x in arguments or ()]
        shapes = shapes if arguments is not None else [x.dims for x in self.plan.arguments]
        key = (*shapes, *(cell.shape for cell in self._cells))
        if key not in self._forms:
            if len(self._forms) > 32:
                self._forms.clear()
            self._forms[key] = DebugForm(listing_of(self.plan, shapes, self.plain, self.wrapper))
        return self._forms[key]

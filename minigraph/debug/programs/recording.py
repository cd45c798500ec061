"""What a program needs from one run of a script: a listing, the arrays that it starts from, and its random draws."""

from collections.abc import Sequence
from typing import Any

from minigraph.control_flow.plans import plans_of
from minigraph.core.graph.graph import Operation
from minigraph.core.graph.opdef import Array
from minigraph.core.run.plan import Plan, Step, walk
from minigraph.core.run.request import Request
from minigraph.core.run.session import Session
from minigraph.debug.listing.listing import listing_of
from minigraph.debug.listing.unpruned import ops_in
from minigraph.debug.rehearsal.runs import CopiedStates, rewired
from minigraph.fast.inputs import split_inputs
from minigraph.fast.specialise import specialise
from minigraph.ops.random.philox import Stream

_MOST_BYTES = 2**23  # of draws; those of the first step are kept whatever their size


def _draws_alone(plan: Plan, shapes: list[Any]) -> list[Step]:
    """The plan's random steps, if they need nothing from the rest of it, as for dropout."""
    steps = specialise(plan, tuple(shapes)).steps
    draws = [step for step in steps if isinstance(step.attrs.get("state"), Stream)]
    needs_more = any(map(plans_of, steps)) or any(x.known is None for step in draws for x in step.inputs)
    return [] if needs_more else draws


class Recording:
    def __init__(self, session: Session, run: Request, arrays: list[Any], fetches: Sequence[Any], steps: int) -> None:
        """The run's feeds, with other fetches. It all happens on a copy of the session's state."""
        request = Request(run.graph, fetches, run.feeds, CopiedStates(session.resources))
        first, plan = split_inputs(request.plan)
        arguments = walk(first, *arrays)
        shapes = [getattr(x, "shape", None) for x in arguments]
        self.listing = listing_of(plan, shapes, set(ops_in(plan)))
        self.feeds: dict[str, Array] = dict(zip(self.listing.parameters, arguments))
        self.variables: dict[str, Array] = {name: x.constant.read() for name, x in self.listing.variables.items()}
        self.draws: dict[Operation, list[list[Array]]] = {}
        self.steps, self._size = 1, 0
        noted = rewired(plan, self._note)
        walk(noted, *arguments)
        alone = _draws_alone(plan, shapes) if self.draws and steps > 1 else []
        while self.draws and self.steps < steps and self._size < _MOST_BYTES:
            if alone:
                for step in alone:
                    self._note(step, *[x.known for x in step.inputs], **step.attrs)
            else:
                walk(noted, *arguments)
            self.steps += 1

    def _note(self, step: Step, /, *inputs: Any, **attrs: Any) -> Any:
        result = step.kernel(*inputs, **attrs)
        if isinstance(attrs.get("state"), Stream):
            drawn = [x.copy() for x in (result if step.returns_list else [result])]
            self.draws.setdefault(step.op, []).append(drawn)
            self._size += sum(x.nbytes for x in drawn)
        return result

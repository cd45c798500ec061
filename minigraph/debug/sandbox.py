"""Looking changes nothing: gradient ops are built and taken out again, and runs use copies of a session's state."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from minigraph import autodiff
from minigraph.autodiff import BackwardStep, Gradient, as_source, listed
from minigraph.debug.dry_run import CopiedStates, Values
from minigraph.graph.block import Block
from minigraph.graph.defaults import get_default_session
from minigraph.graph.graph import Graph
from minigraph.graph.opdef import Array
from minigraph.graph.operand import Operand
from minigraph.graph.scopes import GraphKeys, graph_of
from minigraph.graph.tensor import Operation, Tensor, ancestors
from minigraph.ops.gathering import IndexedSlices, IndexedSlicesValue
from minigraph.runtime.plan import Plan
from minigraph.runtime.request import Request
from minigraph.runtime.session import Session, unpacked_feeds

MOST_OPS = 20_000  # that y depends on; every value of the run is kept


@contextmanager
def scratch(graph: Graph) -> Iterator[None]:
    """Ops built inside are gone afterwards, and so are the names and the node count that they used up."""
    owners = [op for op in graph.ops if blocks_of(op)]  # the gradient of a branch or loop gives its op more outputs
    outputs = [len(op.outputs) for op in owners]
    originals = {thing: dict(vars(thing)) for thing in (graph, *[block for op in owners for block in blocks_of(op)])}
    try:
        for thing, parts in originals.items():
            vars(thing).update({key: part.copy() for key, part in parts.items() if type(part) in (list, dict, set)})
        graph.finalized = False
        with graph.as_default(), graph.control_dependencies(None), graph.context.changed(scope="", step=None):
            yield
    finally:
        for thing, parts in originals.items():
            vars(thing).update(parts)
        for op, count in zip(owners, outputs):
            del op.outputs[count:]


def blocks_of(op: Operation) -> list[Block]:
    return [attr for attr in op.attrs.values() if isinstance(attr, Block)] if op.returns_list else []


@dataclass
class Rehearsal:
    """One backward pass, built and planned in a graph that no longer shows it."""

    ys: list[Tensor]
    xs: list[Tensor]
    forward: list[Operation]  # all that the ys depend on
    built: list[Operation]  # the gradient ops
    steps: list[BackwardStep]  # those inside branches and loops too, each after the step of its owner
    gradients: list[Gradient | None]
    plan: Plan
    feeds: dict[Tensor, Array]


def rehearse(y: Any, xs: Any, feed_dict: Mapping[Any, Any] | None, session: Session | None) -> Rehearsal:
    """With no xs, take the trainable variables that y depends on."""
    if not isinstance(session, Session | None) or not isinstance(feed_dict, Mapping | None):
        raise TypeError("The arguments are (y, xs, feed_dict, session): a dict comes third and a Session fourth.")
    graph = session.graph if session else graph_of(listed(y))
    if session is None and (default := get_default_session()) and default.graph is graph:
        session = default
    if session:
        session.check_open()
    ys = tensors_of(graph, y, "y")
    forward = ancestors(tensor.op for tensor in ys)
    if len(forward) > MOST_OPS:
        raise ValueError(
            f"'{ys[0].name}' depends on {len(forward):,} ops, and the limit for tracing or checking is {MOST_OPS:,}. "
            "Choose an earlier tensor as y, or build a smaller model."
        )
    if xs is None:
        used = set(forward)
        xs = [variable for variable in graph.get_collection(GraphKeys.TRAINABLE_VARIABLES) if variable.op in used]
    sources = tensors_of(graph, xs, "xs")
    for op in [tensor.op for tensor in (*ys, *sources)]:
        if op.block:
            raise ValueError(op.block.cannot_leave(op))
    feeds = unpacked_feeds(feed_dict or {})

    size = len(graph.ops)
    with scratch(graph):
        gradients, steps = recorded_gradients(ys, sources)
        outer = [step for step in steps if not step.op.block]
        parts = [part for s in outer for part in (*s.incoming, *s.contributions.values(), *s.sums.values())]
        fetches = dict.fromkeys(part for part in (*ys, *parts, *gradients) if part is not None)
        states = CopiedStates(session.states if session else None)
        request = Request(graph, list(fetches), list(feeds), states.__getitem__)
        built = graph.ops[size:]
    arrays = [np.array(array) for array in request.arrays(feeds.values())]  # the user may change the originals later
    request.check_shapes(tuple(array.shape for array in arrays))
    plan = request.program.checked_plan
    return Rehearsal(ys, sources, forward, built, steps, gradients, plan, dict(zip(request.feeds, arrays)))


def tensors_of(graph: Graph, given: Any, what: str) -> list[Tensor]:
    items = listed(given)
    if not items:
        raise ValueError(f"There is nothing in {what}. Give it a tensor or a variable, or a list of them.")
    for item in items:
        if not isinstance(item, Operand | str):
            hint = " Give the loss, not the training op." if isinstance(item, Operation) else ""
            raise TypeError(f"{what} must be tensors or variables, not {type(item).__name__}.{hint}")
    return [as_source(graph.as_graph_element(item)) for item in items]


def recorded_gradients(ys: list[Tensor], xs: list[Tensor]) -> tuple[list[Any], list[BackwardStep]]:
    steps: list[BackwardStep] = []

    def listen(step: BackwardStep) -> None:
        if step.op.graph is ys[0].graph:
            steps.append(step)

    autodiff.before_each_step.append(listen)
    try:
        return autodiff.gradients(ys, xs), steps
    finally:
        autodiff.before_each_step.remove(listen)


def value_of(gradient: Gradient | None, values: Values) -> Any:
    if isinstance(gradient, IndexedSlices):
        parts: list[Any] = [gradient.values, gradient.indices, gradient.dense_shape]
        return IndexedSlicesValue(*map(values.get, parts))
    return None if gradient is None else values.get(gradient)


def dense(value: Any) -> Array:
    """A sparse gradient with its zeros written out."""
    if not isinstance(value, IndexedSlicesValue):
        return value
    table = np.zeros(np.asarray(value.dense_shape), value.values.dtype)
    np.add.at(table, value.indices, value.values)
    return table

"""A backward pass, planned to run on copies of a session's state."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minigraph.control_flow.block import blocks_of
from minigraph.core import autodiff
from minigraph.core.autodiff import BackwardPass, BackwardStep, as_source, listed
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.context import get_default_session
from minigraph.core.graph.graph import Graph, Operand, Operation, Tensor, ancestors
from minigraph.core.graph.opdef import Array
from minigraph.core.graph.scopes import graph_of
from minigraph.core.ops.basic import PLACEHOLDER
from minigraph.core.run.plan import Plan
from minigraph.core.run.request import Request
from minigraph.core.run.session import Session, unpacked_feeds
from minigraph.debug.rehearsal.runs import CopiedStates, Values
from minigraph.debug.rehearsal.scratch import scratch
from minigraph.fast.user_ops import with_checks
from minigraph.ops.array.indexed_slices import Gradient, IndexedSlices, IndexedSlicesValue

MOST_OPS = 20_000  # that y depends on; every value of the run is kept


@dataclass
class Rehearsal:
    """One backward pass, planned to run on copies of a session's state."""

    ys: list[Tensor]
    xs: list[Tensor]
    forward: list[Operation]  # all that the ys depend on
    built: list[Operation]  # the gradient ops
    steps: list[BackwardStep]  # those inside branches and loops too, each after the step of its owner
    gradients: list[Gradient | None]
    plan: Plan
    feeds: dict[Tensor, Array]
    seeds: Sequence[Gradient] = ()  # dL/dy for each y; all ones if there are none
    stop: Collection[Tensor] = ()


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
    forward = _forward_ops(ys)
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
        fetches = dict.fromkeys([*ys, *_shown(steps, gradients)])
        states = CopiedStates(session.resources if session else None)
        request = Request(graph, list(fetches), list(feeds), states)
        built = graph.ops[size:]
    arrays = [np.array(array) for array in request.arrays(feeds.values())]  # the user may change the originals later
    request.check_shapes(tuple(array.shape for array in arrays))
    plan = with_checks(request.plan)
    return Rehearsal(ys, sources, forward, built, steps, gradients, plan, dict(zip(request.feeds, arrays)))


def rehearse_run(whole: BackwardPass, run: Request, arrays: Sequence[Array], session: Session) -> Rehearsal:
    """A backward pass that the user built, within a run of theirs. No op is built again, so no number can differ."""
    ys, seeds = [y for y, _ in whole.seeds], [seed for _, seed in whole.seeds]
    forward, missing = _forward_ops(ys), _out_of_reach(run)

    def in_reach(part: Gradient | None) -> bool:
        return missing.isdisjoint([part.values, part.indices] if isinstance(part, IndexedSlices) else [part])

    steps = list(_with_inner(step for step in whole.steps if all(map(in_reach, step.incoming))))
    found = [(x, gradient) for x, gradient in zip(whole.xs, whole.gradients) if in_reach(gradient)]
    xs, gradients = [x for x, _ in found], [gradient for _, gradient in found]
    shown = dict.fromkeys(filter(in_reach, [*ys, *seeds, *_shown(steps, gradients)]))
    request = Request(run.graph, [*run.fetches, *shown], run.feeds, CopiedStates(session.resources))
    request.check_shapes(tuple(array.shape for array in arrays))
    taken = set(steps)
    built = [op for op in run.graph.ops if op.step in taken]
    plan, feeds = with_checks(request.plan), dict(zip(run.feeds, arrays))
    return Rehearsal(ys, xs, forward, built, steps, gradients, plan, feeds, seeds, whole.stop)


def _out_of_reach(run: Request) -> set[Tensor]:
    """The tensors that need a placeholder that the run does not feed, or a write that it does not make."""
    ran, fed = {step.op for step in run.plan.steps}, set(run.feeds)
    missing: set[Tensor] = set()
    for op in run.graph.ops:
        needs = [*op.inputs, *[output for before in op.control_inputs for output in before.outputs]]
        if op not in ran and (op.definition is PLACEHOLDER or op.writes or not missing.isdisjoint(needs)):
            missing.update(output for output in op.outputs if output not in fed)
    return missing


def _with_inner(steps: Iterable[BackwardStep]) -> Iterator[BackwardStep]:
    for step in steps:
        yield step
        yield from _with_inner(step.inner)


def _shown(steps: list[BackwardStep], gradients: list[Gradient | None]) -> list[Gradient]:
    """The gradients whose values a trace holds."""
    outer = [step for step in steps if not step.op.block]
    parts = [part for s in outer for part in (*s.incoming, *s.contributions.values(), *s.sums.values())]
    return [part for part in (*parts, *gradients) if part is not None]


def _forward_ops(ys: list[Tensor]) -> list[Operation]:
    forward = ancestors(tensor.op for tensor in ys)
    if len(forward) > MOST_OPS:
        raise ValueError(
            f"'{ys[0].name}' depends on {len(forward):,} ops, and the limit for tracing or checking is {MOST_OPS:,}. "
            "Choose an earlier tensor as y, or build a smaller model."
        )
    return forward


def with_blocks(ops: list[Operation]) -> list[Operation]:
    """These ops, and those that the results of their branches and loops depend on, oldest first."""
    found = list(ops)
    for op in found:  # the list grows, to take in nested blocks
        for block in blocks_of(op).values():
            found += ancestors(x.op for x in (*block.parameters, *block.results) if x is not None)
    return sorted(set(found), key=lambda op: op.id)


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

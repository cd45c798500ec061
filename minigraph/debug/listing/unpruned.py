"""A run leaves out what its fetches do not need, often the loss itself. Someone stepping wants to see it anyway."""

from collections.abc import Iterator
from dataclasses import replace

from minigraph.control_flow.block import ARGUMENT, blocks_of
from minigraph.control_flow.cond import IF
from minigraph.control_flow.plans import plans_of
from minigraph.core.graph.graph import Operation, Tensor, ancestors
from minigraph.core.graph.resource import Resources
from minigraph.core.ops.state import VARIABLE
from minigraph.core.run.plan import Plan, Step
from minigraph.core.run.planner import plan_run
from minigraph.core.run.request import Request
from minigraph.debug.naming.names import passes_of
from minigraph.ops.array.basic import PLACEHOLDER_WITH_DEFAULT


def is_transfer(step: Step) -> bool:
    return step.definition is not step.op.definition


def ops_in(plan: Plan) -> Iterator[Operation]:
    """The ops behind a plan's values, and behind those of its branches and loops."""
    yield from (value.op for value in (*plan.arguments, *plan.constants) if isinstance(value, Tensor))
    for step in plan.steps:
        yield step.op
        for inner in plans_of(step).values():
            yield from ops_in(inner)


def is_harmless(op: Operation) -> bool:
    """Would running the op once more, or once less, change nothing else?"""
    if blocks := blocks_of(op).values():
        results = [result.op for block in blocks for result in block.results if result is not None]
        return all(map(is_harmless, ancestors(results)))
    return not op.definition.stateful or op.definition in (VARIABLE, ARGUMENT, PLACEHOLDER_WITH_DEFAULT)


def unpruned(request: Request, resources: Resources) -> Plan:
    """The request's plan, with as much of each loss as can be computed without an effect or another feed."""
    plan, fed = request.plan, set(request.feeds)
    ys = [y for whole in passes_of(step.op for step in plan.steps) for y, _ in whole.seeds]
    forward = ancestors(y.op for y in ys)
    done = {step.op for step in plan.steps if not is_transfer(step)}
    used = {value for step in plan.steps for value in step.inputs}
    known = fed | {value for value in used if isinstance(value, Tensor)}
    for op in forward:
        if op in done:  # a branch computes only those of its outputs that are used
            known.update(
                op.outputs if op.definition is not IF or (is_harmless(op) and known.issuperset(op.inputs)) else ()
            )
        elif known.issuperset(op.inputs) and done.issuperset(op.control_inputs) and is_harmless(op):
            known.update(op.outputs)
            done.add(op)
    wanted = dict.fromkeys([*(tensor for op in forward for tensor in op.inputs), *ys])
    extra = [tensor for tensor in wanted if tensor in known and tensor not in used and not tensor.holds_cell]
    whole = plan_run([*request.fetches, *extra], request.feeds, resources)
    return replace(whole, results=whole.results[: len(request.fetches)])

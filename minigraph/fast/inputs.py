"""What a dataset or a queue gives a run is taken first, and then treated as a feed, so that its shapes are known."""

from dataclasses import replace

from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.opdef import Spec
from minigraph.core.run.plan import Plan, Step
from minigraph.core.run.transfers import ENCODE

_ITERATORS = ("IteratorV2", "OneShotIterator", "IteratorFromStringHandleV2")
_HANDLES = (*_ITERATORS, "FIFOQueueV2", "PaddingFIFOQueueV2", "RandomShuffleQueueV2")
_TAKERS = ("IteratorGetNext", "QueueDequeueV2", "QueueDequeueManyV2", "QueueDequeueUpToV2")


def is_taker(step: Step) -> bool:
    return step.definition.type in _TAKERS


def split_inputs(plan: Plan) -> tuple[Plan, Plan]:
    """A plan that gives the feeds and the elements, and one that takes those and does all the rest."""
    ready, early = {*plan.arguments, *plan.constants}, list[Step]()
    handles = set[Spec]()
    for step in plan.steps:
        is_input = is_taker(step) or step.definition.type in _HANDLES or step.definition is ENCODE
        if is_input and ready.issuperset(step.inputs) and not step.op.control_inputs:
            early.append(step)
            ready.update(step.outputs)
            handles.update(step.outputs if step.definition.type in _HANDLES else ())
        elif not handles.isdisjoint(step.inputs):
            break  # whatever this does to the queue has to come first
    taken = set(early)
    late = [step for step in plan.steps if step not in taken]
    used = {*plan.results, *(value for step in late for value in step.inputs)}
    given = [value for value in plan.arguments if value in used or isinstance(value, Tensor)]
    given += [value for step in early for value in step.outputs if value in used]
    first = Plan(plan.arguments, plan.constants, [replace(step, last_uses=()) for step in early], given)
    return first, replace(plan, arguments=given, steps=late)

"""debug.why_none: follow the values from x to y, and see where a gradient could not come back."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from minigraph.control_flow.block import ARGUMENT, blocks_of
from minigraph.control_flow.cond import IF
from minigraph.core.autodiff import BackwardStep, carries_gradient, listed
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import not_differentiable
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import graph_of
from minigraph.debug.rehearsal.passes import recorded_gradients, tensors_of
from minigraph.debug.rehearsal.scratch import scratch
from minigraph.debug.text.values import printable
from minigraph.ops.array.basic import STOP_GRADIENT

_MOST_BLOCKERS = 5

Uses = dict[Tensor, list[Tensor]]  # a tensor -> those that are computed from it


class _Text(str):
    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """A notebook shows the lines, with no quotes or escapes."""
        printer.text(str(self))


def why_none(y: TensorLike, x: TensorLike) -> str:
    """Say what keeps a gradient from reaching x from y, if anything. This adds nothing to the graph."""
    graph = graph_of([*listed(y), *listed(x)])
    pairs = [(target, source) for target in tensors_of(graph, y, "y") for source in tensors_of(graph, x, "x")]
    return _Text(printable("\n".join(_explanation(target, source) for target, source in pairs)))


def _explanation(y: Tensor, x: Tensor) -> str:
    try:
        exists, steps = _try(y, x)
    except LookupError as error:
        return f"The gradient is not None, but an error: {error}"
    zeros = "\nThe gradient is zeros rather than None, because it comes out of a loop or a branch." * exists
    uses = _uses_toward(y)
    if x not in uses:
        apart = f"'{y.name}' does not depend on '{x.name}': no path leads from one to the other."
        return apart + _hint(y, x, uses) + zeros
    if not carries_gradient(x):
        return f"'{x.name}' is {x.dtype.name}, and only floating-point tensors have gradients."
    dropped = {(step.op, tensor) for step in steps for tensor in _dropped(step)}

    blockers: dict[Operation, str] = {}
    reached, unvisited = {x}, [x]
    while unvisited:
        tensor = unvisited.pop()
        for result in uses[tensor]:
            if reason := _obstacle(tensor, result, dropped):
                blockers.setdefault(result.op, reason)
            elif result not in reached:
                reached.add(result)
                unvisited.append(result)
    if y in reached:
        return f"Nothing blocks the gradient: '{y.name}' depends smoothly on '{x.name}'."
    first = sorted(blockers, key=lambda op: op.id)
    lines = [f"Every path from '{x.name}' to '{y.name}' is blocked:"]
    lines += [f"  '{op.name}' ({op.type}) {blockers[op]}, at {op.origin.quoted()}" for op in first[:_MOST_BLOCKERS]]
    lines += [f"  and {len(first) - _MOST_BLOCKERS} more"] * (len(first) > _MOST_BLOCKERS)
    return "\n".join(lines) + zeros


def _try(y: Tensor, x: Tensor) -> tuple[bool, list[BackwardStep]]:
    """Only by calling a rule can we learn that it gives None. Inside a branch or loop, assume that none does."""
    if y.op.block or x.op.block:
        return False, []
    with scratch(y.graph):
        (gradient,), steps = recorded_gradients([y], [x])
    return gradient is not None, steps


def _dropped(step: BackwardStep) -> set[Tensor]:
    served = {step.op.inputs[position] for position in step.contributions}
    return {tensor for tensor, wanted in zip(step.op.inputs, step.wanted) if wanted} - served


def _obstacle(tensor: Tensor, result: Tensor, dropped: set[tuple[Operation, Tensor]]) -> str | None:
    op = result.op
    if op.definition is ARGUMENT or blocks_of(op):  # the value only crosses into or out of a block
        return None
    if all(place in op.definition.shape_only for place, given in enumerate(op.inputs) if given is tensor):
        return f"uses only the shape of '{tensor.name}'"
    if not carries_gradient(result):
        return f"gives {result.dtype.name}, which has no slope"
    if op.definition is STOP_GRADIENT:
        return "stops gradients on purpose"
    if op.gradient is not_differentiable:
        return "is not differentiable"
    return f"has a gradient rule that gives None for '{tensor.name}'" if (op, tensor) in dropped else None


def _uses_toward(y: Tensor) -> Uses:
    """Each tensor that y depends on, inside branches and loops too."""
    uses: Uses = defaultdict(list, {y: []})
    unvisited = [y]
    while unvisited:
        result = unvisited.pop()
        for tensor in _sources(result):
            if tensor is not None:
                unvisited += [tensor] * (tensor not in uses)
                uses[tensor].append(result)
    return uses


def _sources(tensor: Tensor) -> Iterable[Tensor | None]:
    op, place, block = tensor.op, tensor.value_index, tensor.op.block
    if block and tensor in block.parameters and hasattr(block, "owner"):  # from the start, or from the turn before
        loop, place = block.owner, block.parameters.index(tensor)
        return [loop.inputs[place], *loop.attrs["body"].results[: loop.attrs["count"]][place : place + 1]]
    if block and op.definition is ARGUMENT:
        return [outside for outside, inside in block.captures.items() if inside is tensor]
    if op.definition is IF:
        return [
            op.inputs[0],
            *[result for block in blocks_of(op).values() for result in block.results[place : place + 1]],
        ]
    if blocks_of(op):  # suppose that the loop makes at least one turn
        return [op.attrs["body"].results[place], *(op.attrs["cond"].results if "cond" in op.attrs else [])]
    return op.inputs


def _hint(y: Tensor, x: Tensor, uses: Uses) -> str:
    """The usual ways to cut a path without noticing."""
    if x is not y and y in _uses_toward(x):
        return " It is the other way round: the order is (y, x)."
    starts = {x.graph.ops_by_name.get(f"{tensor.op.name}/Assign") for tensor in uses if tensor.holds_cell}
    for assign in sorted(filter(None, starts), key=lambda op: op.id):
        if assign.id > x.op.id and x in _uses_toward(assign.inputs[1]):
            return f" It only gives the variable '{assign.inputs[0].op.name}' its first value, at {assign.origin}."
    return ""

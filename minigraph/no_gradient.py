"""Why a gradient is None."""

from minigraph.autodiff import as_source, carries_gradient
from minigraph.graph.block import Block
from minigraph.graph.opdef import not_differentiable
from minigraph.graph.operand import TensorLike
from minigraph.graph.tensor import Operation, Tensor, ancestors


def why_none(y: TensorLike, x: TensorLike) -> str:
    """Say what keeps a gradient from reaching x from y, if anything. This adds nothing to the graph."""
    target, source = as_source(y), as_source(x)
    for tensor in (source, target):
        if not carries_gradient(tensor):
            return f"'{tensor.name}' is {tensor.dtype.name}, and only floating-point tensors have gradients."
    reached = _spread({source: []}, [target])
    if target not in reached:
        return f"'{target.name}' does not depend on '{source.name}': no path leads from one to the other."
    blockers = reached[target]
    if not blockers:
        return f"Nothing blocks the gradient: '{target.name}' depends smoothly on '{source.name}'."
    lines = [f"  '{op.name}' ({op.type}) {_reason(op)}, at {op.origin.quoted()}" for op in blockers]
    return "\n".join([f"Every path from '{source.name}' to '{target.name}' is blocked:", *lines])


def _spread(reached: dict[Tensor, list[Operation]], targets: list[Tensor]) -> dict[Tensor, list[Operation]]:
    """For each tensor that depends on the source, the first op that blocks each path: none, if any path is open."""
    for op in ancestors(target.op for target in targets):
        paths = {tensor: reached[tensor] for tensor in op.inputs if tensor in reached}
        if paths:
            for output in op.outputs:
                reached.setdefault(output, _past(op, output, paths))
    return reached


def _past(op: Operation, output: Tensor, paths: dict[Tensor, list[Operation]]) -> list[Operation]:
    if all(paths.values()):
        return _joined(list(paths.values()))
    if op.definition.gradient is not_differentiable or not carries_gradient(output):
        return [op]
    blocks = [attr for attr in op.attrs.values() if isinstance(attr, Block) and attr.results[0] is not None]
    if not blocks or any(paths.get(start) == [] for start in op.inputs[: op.attrs.get("count", 0)]):
        return []
    # Look inside a branch or loop. In a loop, any result may feed this output on a later turn.
    inside = []
    for block in blocks:
        results = (
            block.results[output.value_index :][:1] if op.type == "If" else block.results[: block.required_results]
        )
        starts = dict(zip(op.inputs, block.parameters)) | block.captures
        ends = [result for result in results if result is not None and carries_gradient(result)]
        reached = _spread({starts[tensor]: path for tensor, path in paths.items() if tensor in starts}, ends)
        inside += [reached[end] for end in ends if end in reached]
    return [] if [] in inside else _joined(inside) or [op]


def _joined(paths: list[list[Operation]]) -> list[Operation]:
    return list(dict.fromkeys(op for path in paths for op in path))[:5]


def _reason(op: Operation) -> str:
    if op.type == "StopGradient":
        return "stops gradients on purpose"
    if any(isinstance(attr, Block) for attr in op.attrs.values()):
        return "does not use it for this result"
    if not any(map(carries_gradient, op.outputs)):
        return f"gives {op.outputs[0].dtype.name}, which has no slope"
    return "is not differentiable"

"""Branches and loops in a GraphDef. The form is our own: TensorBoard draws it, but TensorFlow cannot import it.

Each node inside has an attribute `_block` that names its owner and its role there. The owner lists its blocks'
parameters and results, and waits for them, so that they stay with it when a graph is cut down.
"""

from collections.abc import Callable, Sequence
from typing import Any

from minigraph.control_flow.block import ARGUMENT, Block, blocks_of
from minigraph.control_flow.cond import IF
from minigraph.control_flow.loops import SCAN, WHILE, Rows
from minigraph.control_flow.owners import build_owner
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Spec
from minigraph.core.ops.rules import require
from minigraph.storage.graphdef.tensors import Shape

PREFIX = "Minigraph"  # TensorFlow has an If and a While, which are not these
OWNERS = {
    PREFIX + IF.type: (IF, ("then_branch", "else_branch"), ()),
    PREFIX + WHILE.type: (WHILE, ("cond", "body"), ("count",)),
    PREFIX + SCAN.type: (SCAN, ("body",), ("count", "sequences", "reverse")),
}
ARGUMENT_TYPE = PREFIX + ARGUMENT.type


def label(block: Block) -> str:
    role = next(role for role, other in blocks_of(block.owner).items() if other is block)
    return f"{block.owner.name}:{role}"


def argument_parts(op: Operation) -> tuple[list[Tensor], dict[str, Any]]:
    """Its input, if it stands for a tensor outside, and its attributes."""
    (tensor,) = op.outputs
    outside = op.block.outside.get(tensor)
    is_capture = outside is not None and outside.dtype is tensor.dtype and tensor not in op.block.parameters
    return [outside] * is_capture, {"dtype": tensor.dtype, "shape": Shape(tensor.dims)}


def owner_parts(op: Operation) -> tuple[list[Operation], dict[str, Any]]:
    """The ops inside that it waits for, and its attributes."""
    blocks = blocks_of(op)
    attrs = {key: op.attrs[key] for key in OWNERS[PREFIX + op.type][2]}
    attrs["leading"] = len(op.inputs) - sum(len(block.captures) for block in blocks.values())
    attrs["Tout"] = [tensor.dtype for tensor in op.outputs]
    attrs["row_shapes"] = [Shape(row.dims) for row in op.attrs.get("rows", ())]
    attrs["ragged"] = [isinstance(row, Rows) for row in op.attrs.get("rows", ())]
    for role, block in blocks.items():
        attrs[f"{role}_parameters"] = [tensor.name for tensor in block.parameters]
        attrs[f"{role}_results"] = [tensor.name if tensor is not None else "" for tensor in block.results]
        attrs[f"{role}_required"] = block.required_results
    inside = [x.op for block in blocks.values() for x in (*block.arguments, *block.results) if x is not None]
    return list(dict.fromkeys(inside)), attrs


def read_argument(block: Block, inputs: Sequence[Tensor], attrs: dict[str, Any]) -> Tensor:
    spec = Spec(attrs["dtype"], attrs["shape"].dims)
    argument = block.capture(inputs[0]) if inputs else block.argument(spec, "parameter")
    argument.set_shape(spec.dims)
    return argument


def read_owner(
    type: str,
    inputs: Sequence[Tensor],
    attrs: dict[str, Any],
    block_for: Callable[[str], Block],
    tensor_for: Callable[[str], Tensor],
) -> Operation:
    definition, roles, settings = OWNERS[type]
    own, blocks = {key: int(attrs[key]) for key in settings}, {role: block_for(role) for role in roles}
    for role, block in blocks.items():
        block.parameters = [tensor_for(name) for name in attrs[f"{role}_parameters"]]
        results = [tensor_for(name) if name else None for name in attrs[f"{role}_results"]]
        inside = [x for x in (*block.parameters, *results) if x is not None]
        require(all(x.op.block is block for x in inside), f"its {role} lists a node that is not inside it")
        block.finish([result for result in results if result is not None])
        block.results, block.required_results = results, int(attrs[f"{role}_required"])
        block.gives_outputs = role != "cond"
    more: dict[str, Any] = {}
    if definition is SCAN:
        rows = zip(attrs["Tout"][own["count"] :], attrs["row_shapes"], attrs["ragged"])
        more["rows"] = [(Rows if ragged else Spec)(dtype, shape.dims) for dtype, shape, ragged in rows]
    op = build_owner(definition, inputs[: attrs["leading"]], definition.type, **own, **blocks, **more)
    saved = list(enumerate(attrs["Tout"]))[len(op.outputs) :]  # for a gradient
    op.outputs += [Tensor(op, place, Spec(dtype, None)) for place, dtype in saved]
    return op

"""What branches and loops share: calling the user's function into a block, and building the op that owns it."""

from collections.abc import Iterable, Sequence
from typing import Any

from minigraph.control_flow.block import Block
from minigraph.core.graph import dtypes, nest
from minigraph.core.graph.build import build_op, convert_to_tensor
from minigraph.core.graph.graph import Operand, Operation, Tensor, ancestors
from minigraph.core.graph.opdef import OpDef, Spec
from minigraph.core.graph.operators import TensorLike
from minigraph.core.ops.basic import constant, identity
from minigraph.core.ops.state import Write
from minigraph.ops.helpers.node_counts import count_extra


def as_value(value: TensorLike, dtype: dtypes.DType | None = None) -> Tensor:
    """A tensor to pass into or out of a block. An op has no value, so it becomes a `True` that waits for it."""
    if isinstance(value, Operation):
        with value.graph.control_dependencies([value]):
            return constant(True, name="control_dependency")
    value = getattr(value, "flow", value)  # of a TensorArray
    tensor = convert_to_tensor(value, None if isinstance(value, Operand) else dtype)
    return identity(tensor) if tensor.holds_cell else tensor


def packed_like(structure: Any, tensors: Iterable[Any]) -> Any:
    """The way back from `as_value` on each leaf."""
    pairs = zip(nest.flatten(structure), tensors)
    return nest.pack(structure, [leaf.with_flow(x) if hasattr(leaf, "with_flow") else x for leaf, x in pairs])


def add_parameters(block: Block, specs: Sequence[Spec], name: str) -> list[Tensor]:
    """Parameters differ from call to call, so only their dtype and shape are known."""
    parameters = [block.argument(Spec(spec.dtype, spec.dims), name) for spec in specs]
    block.parameters += parameters
    return parameters


def build_owner(definition: OpDef, leading: Sequence[Tensor], name: str, **attrs: Any) -> Operation:
    """The op's inputs are `leading`, and then all that its blocks capture."""
    blocks = [attr for attr in attrs.values() if isinstance(attr, Block)]
    with blocks[0].graph.control_dependencies([op for block in blocks for op in block.control_inputs]):
        op = build_op(definition, [*leading, *[tensor for block in blocks for tensor in block.captures]], name, attrs)
    for block in blocks:
        block.owner = op
    inside = ancestors(result.op for block in blocks for result in block.results if result is not None)
    writes = [pair for inner in inside for pair in inner.writes.items()]
    op.writes = dict(writes) | {variable: how for variable, how in writes if how is Write.OVERWRITE}
    return op


def separate_outputs(op: Operation) -> list[Tensor]:
    """To wait for a tensor is to wait for its op. That must not run the writes behind the op's other outputs."""
    if not op.writes or len(op.outputs) == 1:
        return list(op.outputs)
    count_extra("separate_outputs", op)
    return [identity(output) for output in op.outputs]


def wanted_inputs(op: Operation) -> list[bool]:
    """Which of the op's inputs the backward pass that is under way needs gradients for."""
    wanted: list[bool] = op.graph.context.step.wanted
    return wanted

"""Find a broadcast that stretches both of its operands, as (n, 1) − (n,) does. It is seldom meant, and never fails."""

import math
from collections.abc import Callable, Iterable
from itertools import zip_longest

from minigraph.core.graph.graph import Operation, Tensor, ancestors
from minigraph.debug.rehearsal.passes import with_blocks

Shape = tuple[int, ...]

_KEEPS_AXES = ("Identity", "Cast", "StopGradient", "Transpose")


def accidental_broadcasts(
    ops: Iterable[Operation], shape_of: Callable[[Tensor], Shape | None], name_of: Callable[[Tensor], str]
) -> list[str]:
    """A message for each such op behind the loss of a backward pass that is among `ops`."""
    return list(broadcasts_by_op(ops, shape_of, name_of).values())


def broadcasts_by_op(
    ops: Iterable[Operation], shape_of: Callable[[Tensor], Shape | None], name_of: Callable[[Tensor], str]
) -> dict[Operation, str]:
    passes = {op.step.whole for op in ops if op.step}
    messages = {}
    for op in with_blocks(ancestors(y.op for whole in passes for y, _ in whole.seeds)):
        if op.definition.elementwise and len(op.inputs) == 2 and not op.step:
            a, b = map(shape_of, op.inputs)
            if a and b and (result := _stretched(a, b)) and not _is_meant(op, a, b):
                x, y = map(name_of, op.inputs)
                cure = "If you mean every pair, give each its new axis yourself, as in a[:, None] and b[None, :]."
                if math.prod(a) == math.prod(b):
                    sizes = [-1, *b[1:]] if b[0] > 1 else [*b[:-1], -1]
                    cure = f"To pair them one to one, give them the same shape: tf.reshape({x}, {sizes})."
                messages[op] = (
                    f"'{op.name}' broadcasts {x} {a} against {y} {b}, and stretches both to {result}.\n"
                    f"  built at {op.origin}   {op.origin.source}\n  {cure}"
                )
    return messages


def _stretched(a: Shape, b: Shape) -> Shape | None:
    """The shape of the result, if it is larger than both."""
    result = tuple(max(sizes) for sizes in zip_longest(a[::-1], b[::-1], fillvalue=1))[::-1]
    return result if math.prod(result) > max(math.prod(a), math.prod(b)) and 0 not in a + b else None


def _is_meant(op: Operation, a: Shape, b: Shape) -> bool:
    makers = [_axis_maker(x) if 1 in shape else None for x, shape in zip(op.inputs, (a, b))]
    scope = op.name[: op.name.rfind("/") + 1]
    return all(makers) or any(
        math.prod(a) != math.prod(b)  # they could not have been meant to pair one to one
        or maker.inputs[0] in op.inputs  # x[:, None] − x
        or (scope and maker.name.startswith(scope) and maker.origin == op.origin)  # within one library call
        for maker in makers
        if maker
    )


def _axis_maker(tensor: Tensor) -> Operation | None:
    """The op that gave the tensor an axis of size 1 on purpose, perhaps some elementwise ops ago."""
    unvisited, seen = [tensor], set()
    while unvisited:
        op = (x := unvisited.pop()).op
        if op.type in ("ExpandDims", "Reshape") or op.attrs.get("keep_dims") or op.attrs.get("new_axis_mask"):
            return op
        if x not in seen:
            seen.add(x)
            if op.block and x in op.block.source:
                unvisited.append(op.block.source[x])
            elif op.definition.elementwise or op.type in _KEEPS_AXES:
                unvisited += op.inputs
    return None

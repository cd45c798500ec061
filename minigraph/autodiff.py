"""Reverse-mode automatic differentiation.

`gradients` computes no numbers. It walks back from the loss and, for each op that it passes, adds the ops that will
compute that op's gradient. The result is more graph, which a session can run and `gradients` can differentiate again.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from minigraph.graph import dims, dtypes
from minigraph.graph.block import Block
from minigraph.graph.build import convert_to_tensor
from minigraph.graph.collector import collector_paused
from minigraph.graph.operand import Operand, TensorLike
from minigraph.graph.scopes import name_scope
from minigraph.graph.tensor import Operation, Tensor, ancestors
from minigraph.ops.basic import constant, identity
from minigraph.ops.broadcasting import undo_broadcast
from minigraph.ops.creation import fill, zeros_like
from minigraph.ops.indexed_slices import Gradient as Gradient
from minigraph.ops.indexed_slices import IndexedSlices, in_form_of, values_of
from minigraph.ops.shaping import shape
from minigraph.ops.sparse import add_sparse


@dataclass(eq=False)
class BackwardPass:
    """The record of one walk back through the graph."""

    seeds: list[tuple[Tensor, Gradient]]  # each y, with dL/dy
    xs: Sequence[Tensor]
    stop: Collection[Tensor] = ()  # held constant
    steps: list[BackwardStep] = field(default_factory=list)
    gradients: list[Gradient | None] = field(default_factory=list)  # dL/dx, for each x


@dataclass(eq=False)
class BackwardStep:
    """The record of one use of the chain rule. Each op that it builds points back to it, as `op.step`."""

    op: Operation  # the forward op
    incoming: list[Gradient | None]  # dL/d(output), for each output
    wanted: list[bool]  # for each input, whether it leads to an x
    whole: BackwardPass
    contributions: dict[int, Gradient] = field(default_factory=dict)  # by input position: this op's part of dL/d(input)
    sums: dict[int, Gradient] = field(default_factory=dict)  # all the parts of dL/d(input) so far
    inner: list[BackwardStep] = field(default_factory=list)  # the steps that its rule took, inside a branch or loop


before_each_step: list[Callable[[BackwardStep], None]] = []  # where the debugger listens


def backward(
    seeds: Iterable[tuple[Tensor, Gradient]], xs: Sequence[Tensor], stop: Collection[Tensor] = ()
) -> list[Any]:
    """Given dL/dy for some tensors y, build dL/dx for each x, or None where no gradient reaches it."""
    whole = BackwardPass(list(seeds), xs, stop)
    sums: dict[Tensor, Gradient] = {}  # dL/d(tensor), over the uses of the tensor visited so far
    for y, seed in whole.seeds:
        sums[y] = _plus(sums.get(y), seed)
    path, varying = between(xs, list(sums))

    # Youngest first, so that every use of a tensor has been visited before the op that made it.
    for op in reversed(path):
        incoming = [None if output in stop else sums.get(output) for output in op.outputs]
        if all(grad is None for grad in incoming):
            continue
        step = BackwardStep(op, incoming, [tensor in varying for tensor in op.inputs], whole)
        whole.steps.append(step)
        if outer := op.graph.context.step:
            outer.inner.append(step)
        with op.graph.context.changed(step=step, scope=op.graph.unique_name(op.name + "_grad") + "/"):
            for position, contribution in enumerate(_apply_rule(step)):
                if contribution is not None and step.wanted[position]:
                    x = op.inputs[position]
                    if op.definition.elementwise:
                        contribution = undo_broadcast(contribution, x, op)
                    step.contributions[position] = _checked(contribution, x, op)
                    step.sums[position] = sums[x] = _plus(sums.get(x), contribution)
    whole.gradients = [sums.get(x) for x in xs]
    return list(whole.gradients)


def between(xs: Iterable[Tensor], ys: Iterable[Tensor]) -> tuple[list[Operation], set[Tensor]]:
    """The ops that lead from an x to a y, oldest first, and the tensors that vary smoothly with an x."""
    varying, path = set(filter(carries_gradient, xs)), []
    for op in ancestors(y.op for y in ys):
        if not varying.isdisjoint(op.inputs):
            path.append(op)
            varying.update(filter(carries_gradient, op.outputs))
    return path, varying


def carries_gradient(tensor: Tensor) -> bool:
    """Integers, Booleans and strings do not vary smoothly."""
    return tensor.dtype.is_floating or tensor.dtype is dtypes.variant


def _apply_rule(step: BackwardStep) -> Sequence[Any]:
    op, rule = step.op, step.op.definition.gradient
    for listener in before_each_step:
        listener(step)
    if rule is None:
        raise LookupError(
            f"No gradient defined for operation '{op.name}' (op type: {op.type}).\n  built at {op.origin.quoted()}\n"
            "Give its OpDef a gradient rule, or put tf.stop_gradient after it."
        )
    as_they_are = op.definition.takes_sparse
    result = rule(op, *[grad if grad is None or as_they_are else grad.as_tensor() for grad in step.incoming])
    contributions = result if isinstance(result, list | tuple) else [result]
    are_tensors = result is not None and all(part is None or isinstance(part, Operand) for part in contributions)
    if not are_tensors or len(contributions) > len(op.inputs):
        raise TypeError(f"The gradient rule of {op.type} must return a tensor or None for each input, not {result!r}.")
    return contributions


def _checked(gradient: Gradient, x: Tensor, op: Operation) -> Gradient:
    """A gradient has the dtype and shape of its tensor."""
    if gradient.dtype is not x.dtype or not dims.compatible(gradient.dims, x.dims):
        raise ValueError(
            f"The gradient of '{x.name}' must be {x.summary()}, like the tensor, but for '{op.name}' ({op.type}) "
            f"it is {gradient.dtype.name} {gradient.shape}.\n  built at {op.origin.quoted()}"
        )
    gradient.dims = dims.merge(gradient.dims, x.dims)
    return gradient


def _plus(total: Gradient | None, part: Gradient) -> Gradient:
    if isinstance(total, IndexedSlices) and isinstance(part, IndexedSlices):
        return add_sparse(total, part)
    return part if total is None else total + part


def _seed(y: Tensor, grad_y: TensorLike) -> Gradient:
    """dL/dy. By default L is the sum of y's elements, so this is all ones."""
    if grad_y is None:
        return fill(shape(y), constant(1, y.dtype, name="grad_ys"))
    if isinstance(grad_y, Tensor | IndexedSlices) and grad_y.dtype is not y.dtype:
        raise TypeError(f"grad_ys for '{y.name}' must be {y.dtype.name}, not {grad_y.dtype.name}.")
    values = identity(convert_to_tensor(values_of(grad_y), y.dtype), "grad_ys")
    return _checked(in_form_of(grad_y, values), y, y.op)


def listed(values: Any) -> list[Any]:
    return list(values) if isinstance(values, list | tuple) else [values]


def as_source(x: TensorLike) -> Tensor:
    """For a variable, the tensor that all reads of it come from."""
    return convert_to_tensor(getattr(x, "graph_element", x))


@collector_paused()
def gradients(
    ys: TensorLike,
    xs: TensorLike,
    grad_ys: TensorLike = None,
    name: str = "gradients",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: Any = None,
    stop_gradients: TensorLike = None,
    unconnected_gradients: str = "none",
) -> list[Any]:
    """Add ops that compute d(sum of ys)/dx. Returns a tensor for each x, or None where ys do not depend on it."""
    ys = listed(ys)
    grad_ys = [None] * len(ys) if grad_ys is None else listed(grad_ys)
    if len(grad_ys) != len(ys):
        raise ValueError(f"There are {len(ys)} ys but {len(grad_ys)} grad_ys.")
    if unconnected_gradients not in ("none", "zero"):
        raise ValueError(f"unconnected_gradients must be 'none' or 'zero', not {unconnected_gradients!r}.")
    with name_scope(name, "gradients", ys):
        ys, xs = [convert_to_tensor(y) for y in ys], [as_source(x) for x in listed(xs)]
        stop = set() if stop_gradients is None else {as_source(x) for x in listed(stop_gradients)}
        for tensor in (*ys, *xs):
            ys[0].graph.as_graph_element(tensor)
        seeds: list[tuple[Tensor, Gradient]] = [(y, _seed(y, g)) for y, g in zip(ys, grad_ys) if carries_gradient(y)]
        found = _outward(seeds, xs, stop, seeds[0][0].graph.context.block if seeds else None)
        return [
            zeros_like(x) if grad is None and unconnected_gradients == "zero" else grad for x, grad in zip(xs, found)
        ]


# The rest matters only when tf.gradients is called inside a branch or loop.


def _outward(
    seeds: list[tuple[Tensor, Gradient]], xs: list[Tensor], stop: Collection[Tensor], block: Block | None
) -> list[Any]:
    """`backward` from inside a branch or loop: first to the tensors that it captures, and then on from those."""
    if block is None:
        return backward(seeds, xs, stop)
    doors = _doors(block, xs)
    inside = backward([(y, seed) for y, seed in seeds if y.op.block is block], [*xs, *doors.values()], stop)
    passed = [(outside, grad) for outside, grad in zip(doors, inside[len(xs) :]) if grad is not None]
    beyond = _outward([(y, seed) for y, seed in seeds if y.op.block is not block] + passed, xs, stop, block.parent)
    return [far if near is None else near for near, far in zip(inside, beyond)]


def _doors(block: Block | None, xs: list[Tensor]) -> dict[Tensor, Tensor]:
    """The captures through which an x enters a block."""
    if block is None:
        return {}
    _, varying = between([*xs, *_doors(block.parent, xs).values()], block.captures)
    return {outside: argument for outside, argument in block.captures.items() if outside in varying}

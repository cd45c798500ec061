"""Reverse-mode automatic differentiation.

`gradients` computes no numbers. It walks back from the loss and, for each op that it passes, adds the ops that will
compute that op's gradient. The result is more graph, which a session can run and `gradients` can differentiate again.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from .graph import dims, dtypes, hooks
from .graph.build import convert_to_tensor
from .graph.graph import Operand, Operation, Tensor, ancestors
from .graph.operators import TensorLike
from .graph.scopes import get_default_graph, name_scope
from .ops.basic import IDENTITY, constant, identity
from .ops.broadcasting import fill, undo_broadcast
from .ops.shapes import shape

Gradient: TypeAlias = Any  # a Tensor or, from outside the core, a sparse gradient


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
    op, rule = step.op, step.op.gradient
    for listener in before_each_step:
        listener(step)
    if rule is None:
        raise LookupError(
            f"No gradient defined for operation '{op.name}' (op type: {op.type}).\n  built at {op.origin.quoted()}\n"
            "Give its OpDef a gradient rule, or put tf.stop_gradient after it."
        )
    result = rule(op, *[None if grad is None else grad.for_rule(op.definition) for grad in step.incoming])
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
    return part if total is None else total.plus(part)


def _seed(y: Tensor, grad_y: TensorLike) -> Gradient:
    """dL/dy. By default L is the sum of y's elements, so this is all ones."""
    if grad_y is None:
        return fill(shape(y), constant(1, y.dtype, name="grad_ys"))
    if isinstance(grad_y, Operand) and grad_y.dtype.base_dtype is not y.dtype:
        raise TypeError(f"grad_ys for '{y.name}' must be {y.dtype.name}, not {grad_y.dtype.name}.")
    given = grad_y.for_rule(IDENTITY) if isinstance(grad_y, Operand) else convert_to_tensor(grad_y, y.dtype)
    return _checked(identity(given, "grad_ys") if isinstance(given, Tensor) else given, y, y.op)


def listed(values: Any) -> list[Any]:
    return list(values) if isinstance(values, list | tuple) else [values]


def as_source(x: TensorLike) -> Tensor:
    """For a variable, the tensor that all reads of it come from."""
    return convert_to_tensor(getattr(x, "graph_element", x))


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
    with name_scope(name, "gradients", ys), hooks.bulk_work():
        ys, xs = [convert_to_tensor(y) for y in ys], [as_source(x) for x in listed(xs)]
        stop = set() if stop_gradients is None else {as_source(x) for x in listed(stop_gradients)}
        for tensor in (*ys, *xs):
            ys[0].graph.as_graph_element(tensor)
        seeds = [(y, _seed(y, grad_y)) for y, grad_y in zip(ys, grad_ys) if carries_gradient(y)]
        block = get_default_graph().context.block
        found = block.backward(seeds, xs, stop) if block else backward(seeds, xs, stop)
        if unconnected_gradients == "zero":
            return [fill(shape(x), constant(0, x.dtype)) if grad is None else grad for x, grad in zip(xs, found)]
        return list(found)

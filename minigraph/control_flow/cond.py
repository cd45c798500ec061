"""tf.cond. Both functions are called once, to build their branches. A run then runs one branch."""

from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.autodiff import backward
from minigraph.control_flow.blocks import as_value, build_owner, wanted_inputs
from minigraph.graph import dims, nest
from minigraph.graph.block import Block
from minigraph.graph.dtypes import BOOL, MIXED
from minigraph.graph.opdef import Array, OpDef, Spec
from minigraph.graph.operand import TensorLike
from minigraph.graph.scopes import name_scope
from minigraph.graph.tensor import Operation, Tensor
from minigraph.ops.creation import zeros_like
from minigraph.ops.rules import Gradients, either_spelling, require

# Fills an output that nobody uses, or that only the other branch saves.
_NOT_COMPUTED = {dtype: np.zeros((), dtype.numpy) for dtype in MIXED.allowed}


def branch(pred: Array, *captured: Any, then_branch: Any, else_branch: Any) -> list[Any]:
    require(pred.size == 1)
    split = len(then_branch.plan.arguments)
    results = then_branch(*captured[:split]) if pred else else_branch(*captured[split:])
    others = (else_branch if pred else then_branch).plan.results
    return [_NOT_COMPUTED[other.dtype] if result is None else result for result, other in zip(results, others)]


def _branch_shapes(pred: Spec, *captured: Spec, then_branch: Block, else_branch: Block) -> list[Spec]:
    require(dims.count(pred.dims) in (1, None), "pred must be one Boolean. To choose element by element, use tf.where")
    specs = []
    for yes, no in zip(then_branch.results, else_branch.results):
        if yes is None or no is None:
            break
        require(yes.dtype is no.dtype, f"true_fn gives {yes.dtype.name} where false_fn gives {no.dtype.name}")
        specs.append(Spec(yes.dtype, dims.either(yes.dims, no.dims)))
    return specs


def cond_gradient(op: Operation, *grads: Tensor | None) -> Gradients:
    """Branch on the same predicate, and go backward through the branch that ran."""
    xs = list(dict.fromkeys(x for x, wanted in zip(op.inputs, wanted_inputs(op)) if wanted))
    blocks, found = [], []
    for forward in (op.attrs["then_branch"], op.attrs["else_branch"]):
        block = Block(op.graph, forward)
        with block.building():
            pairs = zip(forward.results, grads)
            seeds = [(y, block.capture(grad)) for y, grad in pairs if y is not None and grad is not None]
            used = [x for x in xs if x in forward.captures]
            found.append(dict(zip(used, backward(seeds, [forward.captures[x] for x in used]))))
        blocks.append(block)

    xs = [x for x in xs if any(gradients.get(x) is not None for gradients in found)]
    if not xs:
        return []
    for block, gradients in zip(blocks, found):
        with block.building():
            block.finish([zeros_like(x) if gradients.get(x) is None else gradients[x].as_tensor() for x in xs])
    result = dict(zip(xs, build_owner(IF, op.inputs[:1], "If", then_branch=blocks[0], else_branch=blocks[1]).outputs))
    return [result.pop(x, None) for x in op.inputs]  # a tensor that both branches use is listed twice


IF = OpDef(
    "If",
    branch,
    _branch_shapes,
    cond_gradient,
    {"pred": BOOL, "*captured": MIXED},
    "if {0}",
    stateful=True,
    cell_inputs=range(1, 2**31),
)


def cond(
    pred: TensorLike,
    true_fn: Callable[[], Any] | None = None,
    false_fn: Callable[[], Any] | None = None,
    strict: bool = False,
    name: str | None = None,
    fn1: Callable[[], Any] | None = None,
    fn2: Callable[[], Any] | None = None,
) -> Any:
    """true_fn() if `pred`, or else false_fn(). An op built outside the functions runs whichever way it goes."""
    functions = either_spelling("true_fn", true_fn, "fn1", fn1), either_spelling("false_fn", false_fn, "fn2", fn2)
    if not all(map(callable, functions)):
        raise TypeError("tf.cond takes functions, not tensors: write tf.cond(pred, lambda: a, lambda: b).")
    if isinstance(pred, bool):
        raise TypeError("pred is a Python bool, so use a Python `if`. Note that == on tensors is not tf.equal.")
    with name_scope(name, "cond", [pred]) as scope:
        pred = as_value(pred)
        pred.graph.skip_nodes(4)  # TensorFlow's Switch and its Identity nodes
        blocks, results = [Block(pred.graph), Block(pred.graph)], list[Any]()
        for block, function in zip(blocks, functions):
            with block.building():
                result = function()
                require(result is not None, "Both functions of tf.cond must return a value.")
                if not strict and isinstance(result, list | tuple) and len(result) == 1:
                    (result,) = result
                results.append(result)
                block.finish([as_value(leaf) for leaf in nest.flatten_like(results[0], result)])
        op = build_owner(IF, [pred], scope, then_branch=blocks[0], else_branch=blocks[1])
        pred.graph.skip_nodes(len(op.outputs) - 1)  # a Merge for each output
        return nest.pack(results[0], op.outputs)

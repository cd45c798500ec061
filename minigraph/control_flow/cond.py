"""tf.cond. Both functions are called once, to build their branches. A run then runs one branch."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from minigraph.control_flow.block import Block
from minigraph.control_flow.owners import as_value, build_owner, packed_like, separate_outputs, wanted_inputs
from minigraph.control_flow.plans import OwnerStep
from minigraph.core.autodiff import backward
from minigraph.core.graph import dims, hooks, nest
from minigraph.core.graph.dtypes import BOOL, MIXED
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.rules import require
from minigraph.ops.array.basic import cast
from minigraph.ops.array.creation import zeros_like
from minigraph.ops.array.indexed_slices import Gradient, IndexedSlices
from minigraph.ops.helpers.node_counts import count_extra
from minigraph.ops.helpers.rules import either_spelling
from minigraph.ops.helpers.traits import Traits
from minigraph.ops.indexing.sparse import as_sparse, index_dtype, joined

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


def _build_if(pred: Tensor, blocks: list[Block], results: list[list[Gradient]], name: str) -> list[Gradient]:
    """A result that is sparse in both branches stays sparse: it leaves as its values, its indices and its shape."""
    sparse = [isinstance(yes, IndexedSlices) and isinstance(no, IndexedSlices) for yes, no in zip(*results)]
    for side, block in enumerate(blocks):
        with block.building():
            tensors: list[Tensor] = []
            for pair, is_sparse in zip(zip(*results), sparse):
                tensors += _components(pair, side) if is_sparse else [pair[side].as_tensor()]
            block.finish(tensors)
    outputs = iter(separate_outputs(build_owner(IF, [pred], name, then_branch=blocks[0], else_branch=blocks[1])))
    return [
        IndexedSlices(*islice(outputs, 3 if _have_shapes(pair) else 2)) if is_sparse else next(outputs)
        for pair, is_sparse in zip(zip(*results), sparse)
    ]


def _have_shapes(pair: Sequence[IndexedSlices]) -> bool:
    return all(sparse.dense_shape is not None for sparse in pair)


def _components(pair: Sequence[IndexedSlices], side: int) -> list[Tensor]:
    own, dtype = pair[side], index_dtype(pair)
    return [own.values, cast(own.indices, dtype), *([cast(own.dense_shape, dtype)] if _have_shapes(pair) else [])]


def _captured(block: Block, grad: Gradient) -> Gradient:
    if not isinstance(grad, IndexedSlices):
        return block.capture(grad)
    whole = None if grad.dense_shape is None else block.capture(grad.dense_shape)
    return IndexedSlices(block.capture(grad.values), block.capture(grad.indices), whole)


def _rows(x: Tensor, own: IndexedSlices | None, other: IndexedSlices | None) -> IndexedSlices:
    """As in TensorFlow, a gather in the branch that did not run gives zeros for every row, so momentum moves them."""
    return joined(([] if own is None else [own]) + ([] if other is None else [as_sparse(zeros_like(x))]))


def cond_gradient(op: Operation, *grads: Gradient | None) -> list[Gradient | None]:
    """Branch on the same predicate, and go backward through the branch that ran."""
    xs = list(dict.fromkeys(x for x, wanted in zip(op.inputs, wanted_inputs(op)) if wanted))
    blocks, found = [], []
    for forward in (op.attrs["then_branch"], op.attrs["else_branch"]):
        block = Block(op.graph, forward)
        with block.building():
            pairs = zip(forward.results, grads)
            seeds = [(y, _captured(block, grad)) for y, grad in pairs if y is not None and grad is not None]
            used = [x for x in xs if x in forward.captures]
            found.append(dict(zip(used, backward(seeds, [forward.captures[x] for x in used]))))
        blocks.append(block)

    xs = [x for x in xs if any(gradients.get(x) is not None for gradients in found)]
    if not xs:
        return []
    parts = {x: [gradients.get(x) for gradients in found] for x in xs}
    sparse = {x for x in xs if not any(isinstance(part, Tensor) for part in parts[x])}
    results: list[list[Gradient]] = [[], []]
    for side, block in enumerate(blocks):
        with block.building():
            for x in xs:
                own, other = parts[x][side], parts[x][1 - side]
                if x in sparse:
                    results[side].append(_rows(x, own, other))
                else:
                    results[side].append(zeros_like(x) if own is None else own.as_tensor())
    result = dict(zip(xs, _build_if(op.inputs[0], blocks, results, "If")))
    return [result.pop(x, None) for x in op.inputs]  # a tensor that both branches use is listed twice


IF = OpDef(
    "If",
    branch,
    _branch_shapes,
    cond_gradient,
    {"pred": BOOL, "*captured": MIXED},
    "cond({0}, …)",
    traits=Traits(takes_sparse=True, noun="chosen"),
    stateful=True,
)
hooks.planners[IF] = OwnerStep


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
        count_extra("cond_start")
        blocks, results, leaves = [Block(pred.graph), Block(pred.graph)], list[Any](), list[list[Gradient]]()
        for block, function in zip(blocks, functions):
            with block.building():
                result = function()
                require(result is not None, "Both functions of tf.cond must return a value.")
                if not strict and isinstance(result, list | tuple) and len(result) == 1:
                    (result,) = result
                results.append(result)
                flat = nest.flatten_like(results[0], result)
                leaves.append([leaf if isinstance(leaf, IndexedSlices) else as_value(leaf) for leaf in flat])
        outputs = _build_if(pred, blocks, leaves, scope)
        count_extra("cond_end", blocks[0].owner)
        return packed_like(results[0], outputs)

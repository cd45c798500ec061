"""while_loop, map_fn, scan and the folds. Each calls your function once, to build the body of a loop."""

from collections.abc import Callable, Sequence
from typing import Any

from minigraph.control_flow.block import Block
from minigraph.control_flow.loops import WHILE, build_scan
from minigraph.control_flow.owners import add_parameters, as_value, build_owner, packed_like, separate_outputs
from minigraph.core.graph import dims, dtypes, nest
from minigraph.core.graph.dims import as_dims
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.opdef import Spec
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.rules import require
from minigraph.core.ops.shapes import reshape, shape
from minigraph.ops.array.basic import stop_gradient
from minigraph.ops.array.joining import concat
from minigraph.ops.helpers.node_counts import count_extra


def next_state(template: Any, returned: Any, parameters: Sequence[Tensor]) -> list[Tensor]:
    """What a body returned, checked against what it was given."""
    results = [as_value(leaf, before.dtype) for leaf, before in zip(nest.flatten_like(template, returned), parameters)]
    for place, (before, after) in enumerate(zip(parameters, results)):
        if after.dtype is not before.dtype or dims.either(before.dims, after.dims) != before.dims:
            raise (ValueError if after.dtype is before.dtype else TypeError)(
                f"Loop variable {place} enters the body as {before.summary()} but leaves it as {after.summary()}.\n"
                f"  built at {after.op.origin.quoted()}\nIt must keep its dtype and shape. To let a size vary, "
                "give tf.while_loop shape_invariants with None for that size."
            )
    return results


def _finished(structure: Any, outputs: Sequence[Tensor], back_prop: bool) -> Any:
    return packed_like(structure, outputs if back_prop else map(stop_gradient, outputs))


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
    maximum_iterations: TensorLike = None,
    return_same_structure: bool = False,
) -> Any:
    """`while cond(*loop_vars): loop_vars = body(*loop_vars)`, inside the graph."""
    if not (callable(cond) and callable(body)):
        raise TypeError("tf.while_loop takes functions for cond and body, not tensors.")
    if not isinstance(loop_vars, list | tuple):
        raise TypeError("loop_vars must be a list or a tuple, even of one variable.")
    require(loop_vars, "tf.while_loop needs at least one loop variable.")
    with name_scope(name, "while", nest.flatten(loop_vars)) as scope:
        start = [as_value(leaf) for leaf in nest.flatten(loop_vars)]
        graph, count = start[0].graph, len(start)
        specs = [Spec(tensor.dtype, tensor.dims) for tensor in start]
        if shape_invariants is not None:
            for spec, invariant in zip(specs, nest.flatten_like(loop_vars, shape_invariants)):
                sizes = None if spec.dtype is dtypes.variant else as_dims(invariant)
                require(dims.either(sizes, spec.dims) == sizes, f"{spec.summary()} breaks its invariant, {invariant}.")
                spec.dims = sizes
        if maximum_iterations is not None:  # one more variable counts the turns
            limit = as_value(maximum_iterations)
            start.append(as_value(0, limit.dtype))
            specs.append(start[-1])

        test, turn = Block(graph), Block(graph)
        with test.building():
            state = add_parameters(test, specs, "state")
            count_extra("while_test", *start)
            proceed = as_value(cond(*packed_like(loop_vars, state)))
            if proceed.dtype is not dtypes.bool:
                raise TypeError(f"A loop's cond must give a bool, not {proceed.dtype.name}.")
            dims.with_rank(proceed.dims, 0, "The result of a loop's cond")
            test.finish([proceed if maximum_iterations is None else (state[-1] < limit) & proceed])
        with turn.building():
            state = add_parameters(turn, specs, "state")
            count_extra("while_body", *start)
            returned = body(*packed_like(loop_vars, state))
            if not isinstance(returned, list | tuple) or (len(loop_vars) == 1 and len(returned) != 1):
                returned = [returned]
            turn.finish(next_state(loop_vars, returned, state) + [counter + 1 for counter in state[count:]])
        test.required_results, test.gives_outputs, turn.required_results = 1, False, len(start)
        op = build_owner(WHILE, start, scope, cond=test, body=turn, count=len(start))
        count_extra("while_end", test, turn, start, count, back_prop)

        result = _finished(loop_vars, separate_outputs(op)[:count], back_prop)
        if not hasattr(result, "_fields"):  # as in TensorFlow, the body decides between a list and a tuple
            result = list(result) if isinstance(returned, list) else tuple(result)
        return result[0] if count == 1 and not return_same_structure else result


def _sequences(elems: Any) -> tuple[list[Tensor], list[Spec]]:
    """The tensors to loop over, and what one row of each is like."""
    sequences = [as_value(leaf) for leaf in nest.flatten(elems)]
    require(
        sequences and all(sequence.dims != () for sequence in sequences),
        "elems must have rank 1 or more. A Python list counts as several inputs: pass an array or a tensor.",
    )
    return sequences, [Spec(sequence.dtype, sequence.dims and sequence.dims[1:]) for sequence in sequences]


def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
) -> Any:
    """`fn` of each row of `elems`, stacked. Give `dtype` if the results differ from the rows in dtype or structure."""
    with name_scope(name, "map", nest.flatten(elems)) as scope:
        sequences, rows = _sequences(elems)
        dtype = nest.pack(elems, [row.dtype for row in rows]) if dtype is None else dtype
        expected = [dtypes.as_dtype(leaf) for leaf in nest.flatten(dtype)]
        body = Block(sequences[0].graph)
        with body.building():
            returned = fn(nest.pack(elems, add_parameters(body, rows, "row")))
            results = list(map(as_value, nest.flatten_like(dtype, returned), expected))
        got = [result.dtype for result in results]
        require(got == expected, f"fn gives {got}, but tf.map_fn expected {expected}. Say so with its dtype argument.")
        return _finished(dtype, build_scan(body, [], sequences, results, False, scope), back_prop)


def _accumulate(
    fn: Callable[[Any, Any], Any], elems: Any, initializer: Any, reverse: bool, keep_all: bool
) -> tuple[Any, list[Tensor]]:
    """The last accumulated value, or all of them. With no initializer, the first row is the start."""
    sequences, rows = _sequences(elems)
    from_first = initializer is None
    if from_first:
        initializer = nest.pack(elems, [sequence[-1 if reverse else 0] for sequence in sequences])
        sequences = [sequence[:-1] if reverse else sequence[1:] for sequence in sequences]
    start = [as_value(leaf) for leaf in nest.flatten(initializer)]
    body = Block(start[0].graph)
    with body.building():
        state, row = add_parameters(body, start, "state"), add_parameters(body, rows, "row")
        results = next_state(initializer, fn(packed_like(initializer, state), nest.pack(elems, row)), state)
    if not keep_all:
        return initializer, build_scan(body, start, sequences, results, reverse, "Scan")
    stacks = build_scan(body, start, sequences, results + results, reverse, "Scan")[len(start) :]  # state, then rows
    if from_first:
        stacks = [_with_first(first, rest, reverse) for first, rest in zip(start, stacks)]
    return initializer, stacks


def _with_first(first: Tensor, rest: Tensor, reverse: bool) -> Tensor:
    if not dims.is_full(first.dims):  # after no turns at all, the loop cannot tell the shape of a row
        static, rest = rest.shape, reshape(rest, concat([shape(rest)[:1], shape(first)], 0))
        rest.set_shape(static)
    return concat([rest, first[None]] if reverse else [first[None], rest], 0)


def scan(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
) -> Any:
    """`total = fn(total, row)` for each row, with every total stacked."""
    with name_scope(name, "scan", nest.flatten(elems)):
        return _finished(*_accumulate(fn, elems, initializer, reverse, keep_all=True), back_prop)


def _fold(default_name: str, reverse: bool) -> Callable[..., Any]:
    def fold(
        fn: Callable[[Any, Any], Any],
        elems: Any,
        initializer: Any = None,
        parallel_iterations: int = 10,
        back_prop: bool = True,
        swap_memory: bool = False,
        name: str | None = None,
    ) -> Any:
        """`total = fn(total, row)` for each row, and the last total."""
        with name_scope(name, default_name, nest.flatten(elems)):
            return _finished(*_accumulate(fn, elems, initializer, reverse, keep_all=False), back_prop)

    return fold


foldl, foldr = _fold("foldl", reverse=False), _fold("foldr", reverse=True)

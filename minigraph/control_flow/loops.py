"""The two loop ops. While runs until a test fails. Scan runs once for each row of some sequences.

Both pass `count` values from each turn to the next. The gradient of either is a Scan in the opposite direction,
over the values that the forward loop saved.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from minigraph.control_flow import slices
from minigraph.control_flow.block import Block
from minigraph.control_flow.owners import add_parameters, build_owner, separate_outputs, wanted_inputs
from minigraph.control_flow.plans import OwnerStep
from minigraph.core.autodiff import backward, between
from minigraph.core.graph import dims, dtypes, hooks
from minigraph.core.graph.build import build
from minigraph.core.graph.dtypes import MIXED
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec
from minigraph.core.ops.rules import require
from minigraph.core.ops.shapes import reshape, shape
from minigraph.ops.array.basic import cast
from minigraph.ops.array.creation import zeros, zeros_like
from minigraph.ops.array.indexed_slices import Gradient, IndexedSlices
from minigraph.ops.array.joining import concat
from minigraph.ops.helpers.traits import Traits
from minigraph.ops.indexing.sparse import as_sparse, joined


class History(list[Any]):
    """One value from each turn of a loop."""

    shape = None


class Rows(Spec):
    """What a turn gives when that is any number of rows of a stacked output, not just one."""


def _record(histories: list[History], values: Sequence[Any]) -> None:
    for history, value in zip(histories, values):
        if value is not None:  # None: this run does not use it
            history.append(value)


def repeat(*inputs: Any, cond: Any, body: Any, count: int) -> list[Any]:
    split = len(cond.plan.arguments)
    state, for_cond, for_body = inputs[:count], inputs[count:split], inputs[split:]
    histories = [History() for _ in body.plan.results[count:]]
    while cond(*state, *for_cond)[0]:
        state = body(*state, *for_body)
        if histories:
            _record(histories, state[count:])
            state = state[:count]
    return [*state, *histories]


def _carried(*inputs: Spec, body: Block, count: int, **attrs: Any) -> list[Spec]:
    return [Spec(parameter.dtype, parameter.dims) for parameter in body.parameters[:count]]


def sweep(*inputs: Any, body: Any, count: int, sequences: int, rows: Sequence[Spec], reverse: bool) -> list[Any]:
    """The body also gives one row of each stacked output."""
    state, columns, captured = inputs[:count], inputs[count : count + sequences], inputs[count + sequences :]
    length = len(columns[0])
    require(all(len(column) == length for column in columns), "the sequences must have the same length")
    histories = [History() for _ in body.plan.results[count:]]
    for turn in reversed(range(length)) if reverse else range(length):
        items = [column[turn] if isinstance(column, History) else column[turn, ...] for column in columns]
        results = body(*state, *items, *captured)
        state = results[:count]
        _record(histories, results[count:])
    if reverse:
        for history in histories:
            history.reverse()
    state = tuple(getattr(value, "settled", value) for value in state)  # another thread may still be adding to a sum
    return [*state, *map(stacked_rows, histories, rows), *histories[len(rows) :]]


def stacked_rows(items: History, row: Spec) -> Array:
    if not items:
        sizes = [size or 0 for size in row.dims or ()]
        return np.empty([0, *(sizes[1:] if isinstance(row, Rows) else sizes)], row.dtype.numpy)
    if isinstance(row, Rows):
        return np.concatenate(items)
    return np.stack(items) if row.dtype is dtypes.string else np.array(items)


def _swept(*inputs: Spec, body: Block, count: int, sequences: int, rows: Sequence[Spec], reverse: bool) -> list[Spec]:
    length: dims.Dims = (None,)
    for sequence in inputs[count : count + sequences]:
        length = dims.merge(length, sequence.dims and sequence.dims[:1])
    stacks = []
    for row in rows:
        if isinstance(row, Rows):
            stacks.append(Spec(row.dtype, row.dims and (None, *row.dims[1:])))
        else:
            stacks.append(Spec(row.dtype, None if row.dims is None else (length or ()) + row.dims))
    return _carried(body=body, count=count) + stacks


def build_scan(
    body: Block,
    state: list[Tensor],
    sequences: list[Tensor],
    results: list[Tensor],
    reverse: bool,
    name: str,
    ragged: Sequence[Tensor] = (),
    kept: Sequence[Tensor] = (),
) -> list[Tensor]:
    """`body` has a parameter for each state and sequence. Its `results` are the next state, then the rows to stack.

    Each of `ragged` makes one more output, to which a turn adds any number of rows. Each of `kept` can be saved.
    """
    body.finish([*results, *ragged, *kept])
    del body.results[len(results) + len(ragged) :]
    body.required_results = len(body.results)
    for saved, argument in list(body.captures.items()):
        if argument in body.recalled:  # not a constant of this loop, but one more sequence
            body.parameters.append(body.captures.pop(saved))
            sequences = [*sequences, saved]
    if not sequences and body.forward:  # any saved value will do to count the turns
        add_parameters(body, body.forward.parameters[:1], "turn")
        sequences = [body.forward.save(body.forward.parameters[0])]
    rows = [Spec(row.dtype, row.dims) for row in results[len(state) :]] + [Rows(x.dtype, x.dims) for x in ragged]
    attrs = {"count": len(state), "sequences": len(sequences), "rows": rows, "reverse": reverse}
    return separate_outputs(build_owner(SCAN, [*state, *sequences], name, body=body, **attrs))


def _live_state(forward: Block, count: int, with_gradient: set[int]) -> list[int]:
    """The carried values that affect the loss: directly, or on some later turn through another one."""
    live, state = set(with_gradient), forward.parameters[:count]
    while True:
        ends: list[Any] = [forward.results[place] for place in live]
        path, varying = between(state, ends)
        used = varying & {*ends, *[tensor for op in path for tensor in op.inputs]}
        more = {place for place, parameter in enumerate(state) if parameter in used} - live
        if not more:
            return sorted(place for place in live if place < count)
        live |= more


def _refuse_second_derivative(op: Operation, wanted: list[bool]) -> None:
    """Only a loop that is itself a gradient takes saved values, or gives ragged rows."""
    count = op.attrs["count"]
    sequences = list(zip(op.inputs, wanted))[count : count + op.attrs.get("sequences", 0)]
    through_saved = any(want and x.dtype is dtypes.variant for x, want in sequences)
    if through_saved or any(isinstance(row, Rows) for row in op.attrs.get("rows", ())):
        slices.no_second_derivative(op)


def _first_row_of_zeros(like: IndexedSlices, whole: Tensor) -> IndexedSlices:
    """TensorFlow's sum over the turns starts from this, so an optimizer with momentum moves row 0 at every step."""
    return IndexedSlices(zeros(concat([[1], whole[1:]], 0), like.dtype), zeros([1], like.indices.dtype), whole)


def _add_carried(body: Block, x: Tensor, last: Gradient | None) -> Gradient:
    """The gradient of a carried value goes round sparse if it is so after the `last` turn, and otherwise dense."""
    if not isinstance(last, IndexedSlices):
        return add_parameters(body, [x], "d_state")[0]
    specs = [Spec(x.dtype, x.dims and (None, *x.dims[1:])), Spec(last.indices.dtype, (None,))]
    values, indices = add_parameters(body, specs, "d_state")
    return IndexedSlices(values, indices, shape(x))


def _to_carry(grad: Gradient | None, x: Tensor, last: Gradient | None) -> list[Tensor]:
    """What to pass for the parameters that `_add_carried` made."""
    grad = zeros_like(x) if grad is None else grad
    if not isinstance(last, IndexedSlices):
        return [grad.as_tensor()]
    sparse = as_sparse(grad)
    return [sparse.values, cast(sparse.indices, last.indices.dtype)]


def is_running_sum(tensor: Tensor) -> bool:
    """Is it the parameter in which a loop's gradient sums a captured tensor's parts?"""
    block = tensor.op.block
    is_parameter = bool(block and block.forward and tensor in block.parameters)
    return is_parameter and tensor.op.name.rpartition("/")[2].startswith("d_total")


def loop_gradient(op: Operation, *grads: Any) -> list[Gradient | None]:
    """A `place` is a position among the loop's inputs or outputs. The carried values come first in both."""
    forward, count, wanted = op.attrs["body"], op.attrs["count"], wanted_inputs(op)
    _refuse_second_derivative(op, wanted)
    with_gradient = {place for place, grad in enumerate(grads) if grad is not None}
    live, stacked = _live_state(forward, count, with_gradient), sorted(with_gradient - set(range(count)))
    # The argument inside for each input outside. While's test captures some inputs, which get no gradient.
    first_capture = len(op.inputs) - len(forward.captures)
    inside = dict(enumerate(forward.parameters)) | dict(enumerate(forward.captures.values(), first_capture))
    others = [place for place in inside if place >= count and wanted[place]]

    body = Block(op.graph, forward)
    with body.building():
        carried = [_add_carried(body, inside[place], grads[place]) for place in live]
        state = list(body.parameters)
        row_grads = add_parameters(body, [forward.results[place] for place in stacked], "d_row")
        seeds = list(zip([forward.results[place] for place in live + stacked], [*carried, *row_grads]))
        found = dict(zip(live + others, backward(seeds, [inside[place] for place in live + others])))
        # A sequence's gradient is stacked row by row. A captured tensor's is summed over the turns, unless it is
        # sparse: then the turns' rows are collected, so that no turn costs as much as the whole table.
        by_row, summed, sparse = list[int](), list[int](), list[int]()
        for place in others:
            if found[place] is not None:
                captured = sparse if isinstance(found[place], IndexedSlices) else summed
                (by_row if place < first_capture else captured).append(place)
        terms = {place: slices.terms_of(found[place]) for place in summed}
        found |= {place: rest for place, (_, rest) in terms.items()}
        summed = [place for place in summed if found[place] is not None]
        totals = add_parameters(body, [inside[place] for place in summed], "d_total")
        body.parameters = state + totals + row_grads
        results = [part for place in live for part in _to_carry(found[place], inside[place], grads[place])]
        results += [total + found[place] for total, place in zip(totals, summed)]
        results += [found[place].as_tensor() for place in by_row]
    ragged = [part for place in sparse for part in (found[place].values, found[place].indices)]
    pieces = [(place, piece) for place in terms for piece in terms[place].pieces]
    kept = [tensor for _, piece in pieces for tensor in slices.kept_of(piece)]
    if not (results or ragged or kept):
        return []

    start = [part for place in live for part in _to_carry(grads[place], op.outputs[place], grads[place])]
    start += [zeros_like(op.inputs[place]) for place in summed]
    sequences, reverse = [grads[place].as_tensor() for place in stacked], not op.attrs.get("reverse")
    outputs = iter(build_scan(body, start, sequences, results, reverse, "Scan", ragged, kept))
    result: dict[int, Gradient] = {}
    for place in live + summed:
        if place < count and isinstance(grads[place], IndexedSlices):
            result[place] = IndexedSlices(next(outputs), next(outputs), shape(op.inputs[place]))
        else:
            result[place] = next(outputs)
    for place, piece in pieces:
        saved = [body.save(tensor) for tensor in slices.kept_of(piece)]
        part = build(slices.ADD_SLICES, op.inputs[place], *saved, cut=piece.type, **piece.attrs)
        result[place] = result[place] + part if place in result else part
    # The reshapes are for a loop of no turns, which cannot tell the shape of a row.
    for place in by_row:
        result[place] = reshape(next(outputs), shape(op.inputs[place]))
    for place in sparse:
        values, indices, whole = next(outputs), next(outputs), shape(op.inputs[place])
        rows = IndexedSlices(reshape(values, concat([shape(indices), whole[1:]], 0)), indices, whole)
        result[place] = joined([_first_row_of_zeros(rows, whole), rows])
    return [result.get(place) for place in range(len(op.inputs))]


WHILE = OpDef(
    "While", repeat, _carried, loop_gradient, {"*inputs": MIXED}, traits=Traits(takes_sparse=True), stateful=True
)
SCAN = replace(WHILE, type="Scan", kernel=sweep, infer=_swept, traits=Traits(takes_sparse=True, noun="stacked"))
hooks.planners.update(dict.fromkeys([WHILE, SCAN], OwnerStep))

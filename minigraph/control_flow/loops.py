"""The two loop ops. While runs until a test fails. Scan runs once for each row of some sequences.

Both pass `count` values from each turn to the next. The gradient of either is a Scan in the opposite direction,
over the values that the forward loop saved.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from minigraph.autodiff import backward, between
from minigraph.control_flow.blocks import add_parameters, build_owner, wanted_inputs
from minigraph.graph import dims, dtypes
from minigraph.graph.block import Block
from minigraph.graph.dtypes import MIXED
from minigraph.graph.opdef import Array, OpDef, Spec
from minigraph.graph.tensor import Operation, Tensor
from minigraph.ops.creation import zeros_like
from minigraph.ops.rules import Gradients, require
from minigraph.ops.shaping import reshape, shape


class History(list[Any]):
    """One value from each turn of a loop."""

    shape = None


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
    for history in histories if reverse else ():
        history.reverse()
    return [*state, *map(stacked_rows, histories, rows), *histories[len(rows) :]]


def stacked_rows(items: History, row: Spec) -> Array:
    if not items:
        return np.empty([0, *[size or 0 for size in row.dims or ()]], row.dtype.numpy)
    return np.stack(items) if row.dtype is dtypes.string else np.array(items)


def _swept(*inputs: Spec, body: Block, count: int, sequences: int, rows: Sequence[Spec], reverse: bool) -> list[Spec]:
    length: dims.Dims = (None,)
    for sequence in inputs[count : count + sequences]:
        length = dims.merge(length, sequence.dims and sequence.dims[:1])
    stacks = [Spec(row.dtype, None if row.dims is None else (length or ()) + row.dims) for row in rows]
    return _carried(body=body, count=count) + stacks


def build_scan(
    body: Block, state: list[Tensor], sequences: list[Tensor], results: list[Tensor], reverse: bool, name: str
) -> list[Tensor]:
    """`body` has a parameter for each state and sequence. Its `results` are the next state, then the rows to stack."""
    body.finish(results)
    body.required_results = len(results)
    for saved, argument in list(body.captures.items()):
        if argument in body.recalled:  # not a constant of this loop, but one more sequence
            body.parameters.append(body.captures.pop(saved))
            sequences = [*sequences, saved]
    if not sequences and body.forward:  # any saved value will do to count the turns
        add_parameters(body, body.forward.parameters[:1], "turn")
        sequences = [body.forward.save(body.forward.parameters[0])]
    rows = [Spec(row.dtype, row.dims) for row in results[len(state) :]]
    attrs = {"count": len(state), "sequences": len(sequences), "rows": rows, "reverse": reverse}
    return list(build_owner(SCAN, [*state, *sequences], name, body=body, **attrs).outputs)


def _live_state(forward: Block, count: int, with_gradient: set[int]) -> list[int]:
    """The carried values that affect the loss: directly, or on some later turn through another one."""
    live, before = with_gradient, None
    while live != before:
        ends: list[Any] = [forward.results[place] for place in live]
        path, varying = between(forward.parameters[:count], ends)
        used = varying & {*ends, *[tensor for op in path for tensor in op.inputs]}
        live, before = live | {place for place in range(count) if forward.parameters[place] in used}, live
    return sorted(place for place in live if place < count)


def loop_gradient(op: Operation, *grads: Any) -> Gradients:
    forward, count, wanted = op.attrs["body"], op.attrs["count"], wanted_inputs(op)
    if any(want and x.dtype is dtypes.variant for x, want in zip(op.inputs, wanted)):
        raise LookupError(
            f"minigraph cannot take a second derivative through the loop at {op.origin.quoted()}\n"
            "Unroll it with a Python `for` loop."
        )
    with_gradient = {place for place, grad in enumerate(grads) if grad is not None}
    live, stacked = _live_state(forward, count, with_gradient), sorted(with_gradient - set(range(count)))
    # The argument inside for each input outside. While's test captures some inputs, which get no gradient.
    inside = dict(enumerate(forward.parameters)) | dict(
        enumerate(forward.captures.values(), len(op.inputs) - len(forward.captures))
    )
    others = [place for place in inside if place >= count and wanted[place]]

    body = Block(op.graph, forward)
    with body.building():
        carried = add_parameters(body, [inside[place] for place in live], "d_state")
        row_grads = add_parameters(body, [forward.results[place] for place in stacked], "d_row")
        seeds = list(zip([forward.results[place] for place in live + stacked], carried + row_grads))
        gradients = backward(seeds, [inside[place] for place in live + others])
        found = {place: grad.as_tensor() for place, grad in zip(live + others, gradients) if grad is not None}
        # A sequence's gradient is stacked row by row. A captured tensor's is summed over the turns.
        by_row = [place for place in others if place in found and place < len(forward.parameters)]
        summed = [place for place in others if place in found and place not in by_row]
        totals = add_parameters(body, [inside[place] for place in summed], "d_total")
        body.parameters = carried + totals + row_grads
        results = [found[place] if place in found else zeros_like(inside[place]) for place in live]
        results += [total + found[place] for total, place in zip(totals, summed)] + [found[place] for place in by_row]
    if not results:
        return []

    start = [zeros_like(op.outputs[place]) if grads[place] is None else grads[place] for place in live]
    start += [zeros_like(op.inputs[place]) for place in summed]
    outputs = build_scan(body, start, [grads[place] for place in stacked], results, not op.attrs.get("reverse"), "Scan")
    result = dict(zip(live + summed + by_row, outputs))
    for place in by_row:  # after no turns at all, the shape of a row may be unknown
        result[place] = reshape(result[place], shape(op.inputs[place]))
    return [result.get(place) for place in range(len(op.inputs))]


_ALL = range(2**31)
WHILE = OpDef("While", repeat, _carried, loop_gradient, {"*inputs": MIXED}, stateful=True, cell_inputs=_ALL)
SCAN = OpDef("Scan", sweep, _swept, loop_gradient, {"*inputs": MIXED}, stateful=True, cell_inputs=_ALL)

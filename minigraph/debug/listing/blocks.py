"""A branch becomes an `if`, and a loop a `while` or a `for`, so that one frame holds every value."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from minigraph.control_flow import cond, loops
from minigraph.control_flow.loops import History, Rows, stacked_rows
from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.dims import Dims
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.opdef import Array, OpDef
from minigraph.core.ops.rules import require
from minigraph.core.run.plan import Step
from minigraph.core.run.transfers import Transfer
from minigraph.debug.listing.calls import ALIAS, APPEND, CARRY, ELSE, FOR, IF, UNTIL, WHILE, Call, Section, Value
from minigraph.debug.listing.translation import Translation, literal


@contextmanager
def _inside(out: Translation, header: Call) -> Iterator[None]:
    out.within = header
    yield
    out.within, out.section = header.within, header.section


def _block(out: Translation, step: Step, key: str, arguments: Sequence[Value]) -> list[Value]:
    return out.body(step.attrs[key].plan, arguments, step.op)


def _is_given(value: Value) -> bool:
    """A block gives None for a result that this run has no use for."""
    return not value.is_literal or value.constant is not None


def is_true(pred: Array) -> bool:
    require(pred.size == 1)
    return bool(pred)


def translate_branch(out: Translation, step: Step, inputs: list[Value]) -> list[Value]:
    split = 1 + len(step.attrs["then_branch"].plan.arguments)
    outputs = [Value(tensor.dtype, None, tensor) for tensor in step.outputs]
    sides: list[dict[int, Value]] = []
    start = len(out.calls)
    header = first = out.add(IF, step.op, inputs[:1], [], kernel=is_true)
    for key, arguments in [("then_branch", inputs[1:split]), ("else_branch", inputs[split:])]:
        if sides:
            header = out.add(ELSE, step.op, [], [], needs=[first])
        with _inside(out, header):
            results = _block(out, step, key, arguments)
            sides.append({place: result for place, result in enumerate(results) if _is_given(result)})
            for place, output in enumerate(outputs):
                if place in sides[-1] or header.within:  # an enclosing block may pass on what the other side saved
                    out.add(ALIAS, step.op, [sides[-1].get(place) or literal(None)], [output])
    made_here: set[Call | None] = set(out.calls[start:])
    for place, output in enumerate(outputs):
        given = [side[place] for side in sides if place in side]
        if len(given) == 2:
            output.dims = dims.either(given[0].dims, given[1].dims)
        elif given and not made_here.issuperset(given[0].makers or [None]):
            outputs[place] = given[0]  # saved for the gradient, but it was there before the branch
        elif given:
            output.dims, output.item, output.named_as, given[0].needs_name = (
                given[0].dims,
                given[0].item,
                given[0],
                True,
            )
    return outputs


def turns(*sequences: Any, length: int | None, reverse: bool) -> range:
    lengths = {*map(len, sequences), length} - {None}
    require(len(lengths) == 1, "the sequences must have the same length")
    return range(lengths.pop() or 0)[:: -1 if reverse else 1]


def item_of(sequence: Any, turn: int) -> Any:
    return sequence[turn] if isinstance(sequence, History) else sequence[turn, ...]


TURN = Transfer("turn", item_of, stateful=False)
NEW_LIST = Transfer("list", History, stateful=False)
STACK = Transfer("StackRows", stacked_rows, stateful=False)


def _while_turn(out: Translation, step: Step, inputs: list[Value], state: list[Value], header: Call) -> list[Value]:
    split = len(step.attrs["cond"].plan.arguments)
    proceed = _block(out, step, "cond", state + inputs[len(state) : split])
    header.needs.append(out.add(UNTIL, step.op, proceed, [], kernel=bool))
    return _block(out, step, "body", state + inputs[split:])


def _scan_turn(out: Translation, step: Step, inputs: list[Value], state: list[Value], header: Call) -> list[Value]:
    body, split = step.op.attrs["body"], len(state) + step.attrs["sequences"]
    sequences, turn, items = inputs[len(state) : split], Value(dtypes.int32, ()), []
    turn.makers, header.outputs = [header], [turn]
    out.section = Section("this turn's values", out.section.backward)
    start = len(out.calls)
    for sequence, parameter in zip(sequences, body.parameters[len(state) :]):
        saved = sequence.item
        if saved and not saved.makers:
            items.append(saved)  # it was the same on every turn
            continue
        items.append(Value(parameter.dtype, saved.dims if saved else sequence.dims and sequence.dims[1:], parameter))
        if saved:  # it comes back under the name that it had
            items[-1].named_as, items[-1].item, items[-1].needs_name = saved, saved.item, True
        out.add(TURN, step.op, [sequence, turn], items[-1:], template="{0}[{1}]")
    out.section = header.section
    results = _block(out, step, "body", state + items + inputs[split:])

    lengths = {x.dims[0] if x.dims else None for x in sequences if not x.item}
    lengths = lengths or {x.dims[0] if x.dims else None for x in sequences}
    length = lengths.pop() if len(lengths) == 1 else None
    if length is None:  # count a sequence that is needed anyway
        used = {x for call in out.calls[start:] for x in call.inputs}
        header.inputs = [x for x in sequences if not x.item]
        header.inputs = header.inputs or [x for x, item in zip(sequences, items) if item in used][:1] or sequences[:1]
    header.kernel, header.attrs = turns, {"length": length, "reverse": step.attrs["reverse"]}
    return results


def _translate_loop(opener: OpDef, turn: Callable[..., Any], out: Translation, step: Step, inputs: list[Value]) -> Any:
    """Take each of the loop's variables to keep its first shape. If a turn changes one, translate again."""
    op, count, start = step.op, step.attrs["count"], len(out.calls)
    shapes, rows = [x.dims for x in inputs[:count]], step.attrs.get("rows", ())
    parameters: list[Tensor] = step.attrs["body"].plan.arguments
    while True:
        state = [Value(x.dtype, shape, x) for x, shape in zip(parameters, shapes)]
        for value, first in zip(state, inputs):
            out.add(ALIAS, op, [first], [value])
        lists = [Value(dtypes.variant, None, tensor) for tensor in step.outputs[count:]]
        for saved in lists:
            out.add(NEW_LIST, op, [], [saved], template="[]")
        header = out.add(opener, op, [], [])
        with _inside(out, header):
            results = turn(out, step, inputs, state, header)
            out.section = Section("on to the next turn", out.section.backward)
            for saved, result in zip(lists, results[count:]):
                saved.item, saved.dims = result, (header.attrs.get("length"),)
                if _is_given(result):
                    out.add(APPEND, op, [result], [saved], attrs={"at_start": step.attrs.get("reverse", False)})
            carried = {x: new for x, new in zip(state, results) if not (_is_sum(x) and _add_at_once(out, x, new))}
            header.needs.append(out.add(CARRY, op, list(carried.values()), list(carried)))
        wider = [dims.either(shape, result.dims) for shape, result in zip(shapes, results)]
        if wider == shapes:
            break
        shapes, out.calls[start:] = wider, []

    outputs = [out.alias(value, op, tensor) for value, tensor in zip(state, step.outputs)]
    for value, output in zip(state, outputs):
        value.named_as = output if _is_sum(value) else None
    for saved, row in zip(lists, rows):
        outputs.append(Value(row.dtype, _stacked_dims(saved, isinstance(row, Rows)), saved.tensor))
        saved.tensor = None
        template = _stacking(saved, isinstance(row, Rows))
        out.add(STACK, op, [saved], outputs[-1:], attrs={"row": row}, template=template)
    return outputs + lists[len(rows) :]


def _is_sum(value: Value) -> bool:
    """Is this loop variable a gradient that is summed over the turns?"""
    return value.tensor is not None and loops.is_running_sum(value.tensor)


def _add_at_once(out: Translation, total: Value, new: Value) -> bool:
    """Add a turn's part where it is computed, and not at the end of the turn."""
    adding = new.makers[0] if new.makers else None
    if not adding or adding.inputs[:1] != [total] or new.dims != total.dims:
        return False
    source = adding.inputs[1].makers[-1] if adding.inputs[1].makers else None
    if source and source.within is adding.within:
        out.calls.remove(adding)
        out.calls.insert(out.calls.index(source) + 1, adding)
        adding.section = source.section
    adding.outputs, total.makers = [total], [*total.makers, adding]
    return True


def _stacking(saved: Value, is_ragged: bool) -> str:
    """With no turns, or perhaps none, NumPy cannot tell the shape of a row. The kernel can."""
    assert saved.item and saved.dims
    row, (length,) = saved.item.dims, saved.dims
    if length:
        return f"np.{'concatenate' if is_ragged else 'array'}({{0}})"
    if length is None and dims.count(row) and not is_ragged and saved.item.dtype.is_floating:
        return f"np.{saved.item.dtype.name}({{0}}).reshape({', '.join(map(str, [-1, *(row or ())]))})"
    return ""


def _stacked_dims(saved: Value, is_ragged: bool) -> Dims:
    assert saved.item and saved.dims
    row, (length,) = saved.item.dims, saved.dims
    if row is None:
        return None
    return (None,) * (len(row) + (not is_ragged)) if is_ragged or not length else (length, *row)


TRANSLATORS: dict[OpDef, Callable[..., list[Value]]] = {
    cond.IF: translate_branch,
    loops.WHILE: partial(_translate_loop, WHILE, _while_turn),
    loops.SCAN: partial(_translate_loop, FOR, _scan_turn),
}

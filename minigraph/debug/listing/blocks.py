"""In generated source a branch is an `if`, and a loop a `while` or a `for`, so that one frame holds every value."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from minigraph.control_flow.cond import IF
from minigraph.control_flow.loops import SCAN, WHILE, History, stacked_rows
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.opdef import Array, Spec
from minigraph.core.ops.rules import require
from minigraph.core.run.plan import Plan, Step
from minigraph.debug.listing.lines import Lines

NOT_COMPUTED = np.zeros((), np.float32)  # in place of a value that only the other branch has


def _block(out: Lines, step: Step, key: str, arguments: Sequence[str]) -> list[str]:
    plan = step.attrs[key].plan
    out.spelling.update(zip(plan.arguments, arguments))
    return out.body(plan, step.op)


def _open(out: Lines, code: str, comment: str = "", **more: Any) -> None:
    out.write(code, comment, **more)
    out.depth += 1


def _close(out: Lines, heading: str, backward: bool) -> None:
    if next(line for line in reversed(out.lines) if line.code).code.endswith(":"):
        out.write("pass")
    out.depth -= 1
    out.heading, out.backward = heading, backward


def write_branch(out: Lines, step: Step) -> None:
    pred, *captured = inputs = [out.spelt(value) for value in step.inputs]
    plans = [step.attrs[key].plan for key in ("then_branch", "else_branch")]
    split, section = len(plans[0].arguments), (out.heading, out.backward)
    given, targets = [_given(plan) for plan in plans], {}
    for place, output in enumerate(step.outputs):
        values = [results[place] for results in given if place in results]
        if len(values) == 1 and isinstance(values[0], Tensor) and values[0].op.inputs:  # saved for the gradient
            targets[place] = out.spelling[output] = out.assigned[output] = out.names[values[0]]
        elif values:
            targets[place] = out.local(output, "unused")
    test = pred if step.op.inputs[0].dims == () else f"{out.words.word('is_true', is_true)}({pred})"
    for side, key, arguments in [(0, "then_branch", captured[:split]), (1, "else_branch", captured[split:])]:
        _open(out, "else:" if side else f"if {test}:", op=step.op, inputs=inputs)
        results = _block(out, step, key, arguments)
        for place, target in targets.items():
            if place in given[side]:
                out.assign([(target, results[place])])
        missing = [target for place, target in targets.items() if place not in given[side]]
        if missing:
            out.write(" = ".join([*missing, out.words.word("not_computed", NOT_COMPUTED)]))
        _close(out, *section)
    out.locals.update(targets.values())


def write_while(out: Lines, step: Step) -> None:
    inputs = [out.spelt(value) for value in step.inputs]
    split, section = len(step.attrs["cond"].plan.arguments), (out.heading, out.backward)
    state, histories = _start_loop(out, step, inputs)
    _open(out, "while True:")
    (proceed,) = _block(out, step, "cond", state + inputs[len(state) : split])
    _open(out, f"if not {proceed}:", op=step.op, inputs=inputs)
    out.write("break")
    _close(out, "", section[1])
    _finish_loop(out, step, state, histories, _block(out, step, "body", state + inputs[split:]), section)


def write_scan(out: Lines, step: Step) -> None:
    inputs = [out.spelt(value) for value in step.inputs]
    body, section = step.op.attrs["body"], (out.heading, out.backward)
    state, histories = _start_loop(out, step, inputs)
    split = len(state) + step.attrs["sequences"]
    # A value that the forward loop saved comes back under the name that it had there.
    items = [_recalled(out, x) if x in body.recalled else out.local(x) for x in body.parameters[len(state) :]]
    arguments = ", ".join(inputs[len(state) : split] + ["reverse=True"] * step.attrs["reverse"])
    header = f"for {', '.join(items)} in {out.words.word('turns', turns)}({arguments}):"
    _open(out, header, op=step.op, inputs=inputs, targets=items)
    _finish_loop(out, step, state, histories, _block(out, step, "body", state + items + inputs[split:]), section)


def _recalled(out: Lines, argument: Tensor) -> str:
    assert argument.op.block
    return out.assigned.get(argument.op.block.source[argument]) or out.names[argument]


def _start_loop(out: Lines, step: Step, inputs: list[str]) -> tuple[list[str], dict[int, str]]:
    """Name the loop's variables, and a list for each value that it keeps from every turn."""
    plan, count = step.attrs["body"].plan, step.attrs["count"]
    state = [out.local(parameter) for parameter in plan.arguments[:count]]
    histories = {}
    for place in _given(plan):
        if place >= count + len(step.attrs.get("rows", ())):
            histories[place] = out.local(step.outputs[place])
        elif place >= count:
            histories[place] = out.names.unique(f"each_{out.names.of_value(step.op.attrs['body'].results[place])}")
    for name, start in zip(state, inputs):
        out.write(f"{name} = {start}", op=step.op, inputs=inputs, targets=[name])
    for name in histories.values():
        out.write(f"{name} = {out.words.word('History', History)}()", op=step.op, inputs=inputs)
    return state, histories


def _finish_loop(
    out: Lines, step: Step, state: list[str], histories: dict[int, str], results: list[str], section: tuple[str, bool]
) -> None:
    out.begin("keep what is needed, and go round again", out.backward)
    for place, name in histories.items():
        out.write(f"{name}.{'insert(0, ' if step.attrs.get('reverse') else 'append('}{results[place]})")
    out.assign(list(zip(state, results)))
    _close(out, *section)
    out.skip_line()
    rows = step.attrs.get("rows", ())
    for place, output in enumerate(step.outputs):
        if place < len(state):
            if output in out.used or output in out.names.own:
                out.assign([(out.local(output, "unused"), state[place])], output.summary())
        elif place < len(state) + len(rows) and place in histories:
            stack = out.words.word("stack_rows", stacked_rows)
            row = out.words.word("row_type", rows[place - len(state)])
            code = f"{out.local(output, 'unused')} = {stack}({histories[place]}, {row})"
            out.write(code, output.summary(), op=step.op, targets=[out.spelling[output]])


def _given(plan: Plan) -> dict[int, Spec]:
    """A block's results by place, without those that this run has no use for."""
    return {place: x for place, x in enumerate(plan.results) if plan.constants.get(x, x) is not None}


WRITERS = {IF: write_branch, WHILE: write_while, SCAN: write_scan}


# What the generated code calls


def is_true(pred: Array) -> bool:
    require(pred.size == 1)
    return bool(pred)


def turns(*sequences: Any, reverse: bool = False) -> list[Any]:
    """One item of each sequence for each turn of a loop."""
    require(len(set(map(len, sequences))) == 1, "the sequences must have the same length")
    columns = [s if isinstance(s, History) else [s[turn, ...] for turn in range(len(s))] for s in sequences]
    items = list(zip(*columns)) if len(columns) > 1 else columns[0]
    return items[:: -1 if reverse else 1]

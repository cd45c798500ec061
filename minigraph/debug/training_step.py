"""Running a script as far as one of its training steps, and choosing among that step's backward passes."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

from minigraph.compat.alias.launcher import run_script
from minigraph.core.autodiff import BackwardPass
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.errors import OpError
from minigraph.core.graph.graph import ancestors
from minigraph.core.run.request import Request
from minigraph.core.run.session import Session
from minigraph.debug.naming.names import Names, passes_of


class EndScript(BaseException):
    """Not an Exception, so that the script's own `except` lets it through."""


def at_training_step(
    script: str, args: Sequence[str], number: int, verb: str, act: Callable[[Session, Request, list[Any]], None]
) -> int:
    """Call `act` in place of the script's Nth training step, and end the script. The result is an exit status."""
    steps, status = 0, 0

    def intercept(session: Session, request: Request, arrays: list[Any]) -> list[Any]:
        nonlocal steps, status
        passes = passes_of(step.op for step in request.plan.steps)
        if session.graph.get_collection(GraphKeys.TRAIN_OP):  # then a gradient by the input alone is not training
            passes = list(filter(_of_variables, passes))
        steps += bool(passes)
        if steps < number:
            return request.program(*arrays)
        Session.interceptor = None
        request.check_shapes(tuple(array.shape for array in arrays))
        try:
            act(session, request, arrays)
        except (ImportError, OSError, ValueError, OpError) as error:
            print(f"minigraph: cannot {verb} this step. {error}", file=sys.stderr)
            status = 1
        raise EndScript

    Session.interceptor = intercept
    try:
        failed = run_script(script, args)
    except EndScript:
        return status
    finally:
        Session.interceptor = None
    if steps >= number:  # the script caught even that, as unittest does
        return status
    if not failed:
        problem = f"it took only {steps:,} training steps" if steps else "none of its runs had a backward pass"
        print(f"minigraph: there is nothing to {verb} in {script}: {problem}.", file=sys.stderr)
    return failed or 1


def chosen_pass(request: Request, number: int | None, command: str) -> tuple[BackwardPass, str]:
    """One of a run's backward passes, by default the last that trains, and a remark on the others."""
    ops = [step.op for step in request.plan.steps]
    passes = passes_of(sorted(ops, key=lambda op: op.id))
    if number is None:
        written = {variable for op in ops for variable in op.writes}
        applied = passes_of(ancestors(op for op in ops if op.writes))
        ranks = [
            (whole in applied and any(x.op in written for x in whole.xs), _of_variables(whole)) for whole in passes
        ]
        _, number = max(zip(ranks, range(1, len(passes) + 1)))
    if not 1 <= number <= len(passes):
        raise ValueError(f"It has no backward pass {number}: --pass goes from 1 to {len(passes)}.")
    remark = ""
    if len(passes) > 1:
        names = Names(ancestors(y.op for whole in passes for y, _ in whole.seeds))
        starts = [" + ".join(names.of_value(y) for y, _ in whole.seeds) for whole in passes]
        others = [f"--pass {place} (from {start})" for place, start in enumerate(starts, 1) if place != number]
        remark = (
            f"This is backward pass {number} of {len(passes)} in this run. For another, give minigraph {command} "
            f"{', '.join(others[:5])}{' …' * (len(others) > 5)}."
        )
    return passes[number - 1], remark


def _of_variables(whole: BackwardPass) -> bool:
    return any(x.holds_cell for x in whole.xs)

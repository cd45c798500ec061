"""`minigraph debug` and `minigraph explain`. Each runs a script as `minigraph run` does, and watches its sessions."""

import argparse
import linecache
import os
import sys
from pathlib import Path
from typing import Any

from minigraph.compat.alias.launcher import run_script
from minigraph.core.autodiff import BackwardPass
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.context import stacks
from minigraph.core.graph.errors import OpError
from minigraph.core.graph.graph import ancestors
from minigraph.core.graph.scopes import reset_default_graph
from minigraph.core.run.request import Request
from minigraph.core.run.session import Session
from minigraph.debug.naming.names import Names, passes_of
from minigraph.debug.naming.statements import OURS
from minigraph.debug.rehearsal.passes import rehearse_run
from minigraph.debug.stepper.prompt import Restart
from minigraph.debug.stepper.stops import stepping
from minigraph.debug.text.values import printable
from minigraph.debug.tracing.trace import Trace


class _EndScript(BaseException):
    """Not an Exception, so that the script's own `except` lets it through."""


class _ScriptStepping(stepping):
    needs_backward = True  # a script's first run is its initializer
    stops_at_errors = True
    on_quit = _EndScript

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        if self._prompt:
            sys.settrace(None)  # someone has stepped off the end of the script, perhaps
        super().__exit__(kind, *exception)


def _parse(parser: argparse.ArgumentParser, argv: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """Our options come before the script, and all that follows it is the script's."""
    parser.usage = "%(prog)s [options] script [args ...]"
    parser.add_argument("script", help="the script; all that follows it is passed on")
    parser.add_argument("args", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = parser.parse_args(argv)
    before = argv[: len(argv) - len(options.args)]
    dropped = before[-2:] == [options.script, "--"]  # argparse takes a "--" that comes straight after the script
    return options, ["--"] * dropped + options.args


def debug_command(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="minigraph debug",
        description="Run a script, and stop in pdb at the start of its first backward pass.",
        allow_abbrev=False,
    )
    parser.add_argument("--at", metavar="NAME", help="stop before this op or value, such as MatMul_1, cost or d_W")
    parser.add_argument("--run", metavar="N", type=int, default=1, help="stop on the Nth run that has the place")
    parser.add_argument("--nan", action="store_true", help="stop at the first op that gives a nan or an inf")
    parser.add_argument("--build", action="store_true", help="stop inside tf.gradients, as it builds the backward ops")
    options, passed_on = _parse(parser, argv)
    script, folder, modules = options.script, Path.cwd(), set(sys.modules)
    while True:
        try:
            stops = _ScriptStepping(options.at, options.run, options.nan, options.build)
        except ValueError as error:
            parser.error(str(error))
        try:
            with stops:
                status = run_script(script, passed_on)
                stops.stopped |= status != 0  # the script's own error says more than we could
                return status
        except _EndScript:
            return 1
        except Restart as restart:
            passed_on = restart.args[0] or passed_on
            _start_afresh(folder, Path(script), modules)


def _start_afresh(folder: Path, script: Path, modules: set[str]) -> None:
    """Forget the graph, and the modules beside the script, which may have built some of it or been edited."""
    os.chdir(folder)
    stacks.graphs.clear()
    stacks.sessions.clear()
    reset_default_graph()
    for name in sys.modules.keys() - modules:
        file = Path(getattr(sys.modules[name], "__file__", None) or os.devnull)
        is_library = "site-packages" in file.parts or name.partition(".")[0] in OURS
        if file.is_relative_to(script.resolve().parent) and not is_library:
            del sys.modules[name]
    linecache.checkcache()
    print(f"minigraph: restarting {script}", file=sys.stderr)


def trace_run(session: Session, request: Request, arrays: list[Any], number: int | None = None) -> tuple[Trace, str]:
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
            f"This is backward pass {number} of {len(passes)} in this run. For another, give minigraph explain "
            f"{', '.join(others[:5])}{' …' * (len(others) > 5)}."
        )
    return Trace(rehearse_run(passes[number - 1], request, arrays, session), remark), remark


def _of_variables(whole: BackwardPass) -> bool:
    return any(x.holds_cell for x in whole.xs)


def explain_command(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="minigraph explain",
        description="Run a script as far as its first training step, and write a page that shows that step.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--out", metavar="FILE", type=Path, help="the page (default: SCRIPT_backprop.html, in this folder)"
    )
    parser.add_argument("--run", metavar="N", type=int, default=1, help="show the Nth training step")
    parser.add_argument(
        "--pass", metavar="N", type=int, dest="number", help="show its Nth backward pass (default: the one that trains)"
    )
    options, passed_on = _parse(parser, argv)
    if options.run < 1:
        parser.error("Steps are counted from 1.")
    page = options.out or Path(Path(options.script).stem + "_backprop.html")
    page = page.absolute()  # the script may change folder
    steps, status = 0, 0

    def intercept(session: Session, request: Request, arrays: list[Any]) -> list[Any]:
        nonlocal steps, status
        passes = passes_of(step.op for step in request.plan.steps)
        if session.graph.get_collection(GraphKeys.TRAIN_OP):  # then a gradient by the input alone is not training
            passes = list(filter(_of_variables, passes))
        steps += bool(passes)
        if steps < options.run:
            return request.program(*arrays)
        Session.interceptor = None
        request.check_shapes(tuple(array.shape for array in arrays))
        try:
            trace, remark = trace_run(session, request, arrays, options.number)
            trace.save(page)
            print(f"minigraph: wrote {page}. Open it in a browser, and step with the arrow keys.")
            for text in filter(None, [remark, *trace.notices]):
                print(printable(text))
        except (ImportError, OSError, ValueError, OpError) as error:
            print(f"minigraph: cannot explain this step. {error}", file=sys.stderr)
            status = 1
        raise _EndScript

    Session.interceptor = intercept
    try:
        failed = run_script(options.script, passed_on)
    except _EndScript:
        return status
    finally:
        Session.interceptor = None
    if not failed:
        problem = f"it took only {steps:,} training steps" if steps else "none of its runs had a backward pass"
        print(f"minigraph: there is nothing to explain in {options.script}: {problem}.", file=sys.stderr)
    return failed or 1

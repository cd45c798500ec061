"""`minigraph debug` and `minigraph explain`. Each runs a script as `minigraph run` does, and watches its sessions."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from minigraph import debug
from minigraph.compat.launcher import run_script
from minigraph.debug.names import passes_of
from minigraph.debug.stops import stepping
from minigraph.graph.errors import OpError
from minigraph.graph.scopes import GraphKeys
from minigraph.runtime.request import Request
from minigraph.runtime.session import Session


class _EndScript(BaseException):
    """Not an Exception, so that the script's own `except` lets it through."""


class _ScriptStepping(stepping):
    needs_backward = True  # a script's first run is its initializer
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
        description="Run a script, and stop in pdb at the first op of its first backward pass.",
        allow_abbrev=False,
    )
    parser.add_argument("--at", metavar="NAME", help="stop before this op or value, such as MatMul_1, cost or d_W")
    parser.add_argument("--run", metavar="N", type=int, default=1, help="stop on the Nth run that has the place")
    parser.add_argument("--nan", action="store_true", help="stop at the first op that gives a nan or an inf")
    parser.add_argument("--build", action="store_true", help="stop inside tf.gradients, as it builds the backward ops")
    options, passed_on = _parse(parser, argv)
    try:
        stops = _ScriptStepping(options.at, options.run, options.nan, options.build)
    except ValueError as error:
        parser.error(str(error))
    with suppress(_EndScript), stops:
        status = run_script(options.script, passed_on)
        stops.stopped |= status != 0  # the script's own error says more than we could
        return status
    return 1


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
    options, passed_on = _parse(parser, argv)
    if options.run < 1:
        parser.error("Steps are counted from 1.")
    page = options.out or Path(Path(options.script).stem + "_backprop.html")
    page = page.absolute()  # the script may change folder
    steps, status = 0, 0

    def intercept(session: Session, request: Request, arrays: list[Any]) -> list[Any]:
        nonlocal steps, status
        passes = passes_of(step.op for step in request.program.plan.steps)
        if session.graph.get_collection(GraphKeys.TRAIN_OP):  # then a gradient by the input alone is not training
            passes = [whole for whole in passes if any(x.holds_cell for x in whole.xs)]
        steps += bool(passes)
        if steps < options.run:
            return request.program(*arrays)
        Session.interceptor = None
        request.check_shapes(tuple(array.shape for array in arrays))
        whole = passes[-1]  # any before it are part of the loss, as a gradient penalty is
        ys = [y for y, _ in whole.seeds]
        try:
            feed = dict(zip(request.feeds, arrays))
            debug.trace(ys[0] if len(ys) == 1 else ys, list(whole.xs), feed, session).save(page)
            print(f"minigraph: wrote {page}. Open it in a browser, and step with the arrow keys.")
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

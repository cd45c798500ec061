"""The commands that run a script as `minigraph run` does and watch its sessions, and `minigraph grade`."""

import argparse
import json
import linecache
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from minigraph.compat.alias.launcher import run_script
from minigraph.core.autodiff import BackwardPass
from minigraph.core.graph.context import stacks
from minigraph.core.graph.scopes import reset_default_graph
from minigraph.core.run.request import Request
from minigraph.core.run.session import Session
from minigraph.debug.homework.grading import grade
from minigraph.debug.homework.sheet import write_homework
from minigraph.debug.naming.statements import OURS
from minigraph.debug.programs.export import export
from minigraph.debug.rehearsal.passes import rehearse_run
from minigraph.debug.stepper.prompt import Restart
from minigraph.debug.stepper.stops import stepping
from minigraph.debug.text.values import printable
from minigraph.debug.tracing.trace import Trace
from minigraph.debug.training_step import EndScript, at_training_step, chosen_pass


class _ScriptStepping(stepping):
    needs_backward = True  # a script's first run is its initializer
    stops_at_errors = True
    on_quit = EndScript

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
        except EndScript:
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


def _step_parser(command: str, description: str, out: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"minigraph {command}", description=description, allow_abbrev=False)
    parser.add_argument("--out", metavar="DIR" if command == "homework" else "FILE", type=Path, help=out)
    parser.add_argument("--run", metavar="N", type=int, default=1, help="take the Nth training step")
    parser.add_argument(
        "--pass", metavar="N", type=int, dest="number", help="take its Nth backward pass (default: the one that trains)"
    )
    return parser


def _write_step(
    parser: argparse.ArgumentParser, argv: list[str], verb: str, ending: str, write: Callable[..., Iterable[str]]
) -> int:
    """`write` gets the options, the backward pass and the run, and gives what to tell the user."""
    options, passed_on = _parse(parser, argv)
    if options.run < 1:
        parser.error("Steps are counted from 1.")
    options.out = (options.out or Path(Path(options.script).stem + ending)).absolute()  # the script may change folder

    def act(session: Session, request: Request, arrays: list[Any]) -> None:
        whole, options.remark = chosen_pass(request, options.number, parser.prog.split()[-1])
        first, *others = write(options, whole, session, request, arrays)
        print(printable("\n".join(filter(None, [f"minigraph: {first}", options.remark, *others]))))

    return at_training_step(options.script, passed_on, options.run, verb, act)


def explain_command(argv: list[str]) -> int:
    def write(options: Any, whole: BackwardPass, session: Session, request: Request, arrays: list[Any]) -> list[str]:
        trace = Trace(rehearse_run(whole, request, arrays, session), options.remark)
        trace.save(options.out)
        return [f"wrote {options.out}. Open it in a browser, and step with the arrow keys.", *trace.notices]

    description = "Run a script as far as its first training step, and write a page that shows that step."
    parser = _step_parser("explain", description, "the page (default: SCRIPT_backprop.html, in this folder)")
    return _write_step(parser, argv, "explain", "_backprop.html", write)


def export_command(argv: list[str]) -> int:
    def write(options: Any, *step: Any) -> list[str]:
        files = export(*step, script=options.script, out=options.out)  # type: ignore[misc]
        return [f"wrote {' and '.join(map(str, files))}. Read it, or run it with python."]

    description = "Run a script as far as its first training step, and write that step as a NumPy program."
    parser = _step_parser("export", description, "the program (default: SCRIPT_step.py, in this folder)")
    return _write_step(parser, argv, "export", "_step.py", write)


def homework_command(argv: list[str]) -> int:
    def write(options: Any, *step: Any) -> list[str]:
        choices = {name: getattr(options, name) for name in ("script", "out", "only", "seed")}
        sheet, solution, *data = write_homework(*step, **choices)
        return [f"wrote {' and '.join(map(str, [sheet, *data]))} for the student, and {solution} for you."]

    description = "Write a script's first training step as a sheet with a blank for each gradient, and its solution."
    parser = _step_parser("homework", description, "the folder (default: SCRIPT_homework, in this folder)")
    parser.add_argument("--only", metavar="NAME", action="append", default=[], help="blank only these, as in d_W d_b")
    parser.add_argument("--seed", metavar="N", type=int, help="other numbers, such as one student's own")
    return _write_step(parser, _one_name_each(argv), "set homework on", "_homework", write)


def _one_name_each(argv: list[str]) -> list[str]:
    """`--only d_W d_b model.py`: argparse could not tell where the names end and the script begins."""
    words: list[str] = []
    for place, word in enumerate(argv):
        if words[-2:-1] == ["--only"] and word.isidentifier() and not os.path.isfile(word):
            words.append("--only")
        elif word.endswith(".py"):
            return words + argv[place:]
        words.append(word)
    return words


def grade_command(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="minigraph grade",
        description="Check each gradient on a sheet from `minigraph homework`. This runs the student's code.",
    )
    parser.add_argument("sheet", type=Path, help="the student's backprop.py")
    parser.add_argument("--json", action="store_true", help="print the scores for a program to read")
    parser.add_argument("--solution", metavar="FILE", help="take the key from your own solution.py, not from the sheet")
    options = parser.parse_args(argv)
    result = grade(options.sheet / "backprop.py" if options.sheet.is_dir() else options.sheet, options.solution)
    print(json.dumps(result.as_dict(), indent=2) if options.json else result)
    return 0 if result else 1

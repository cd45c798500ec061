"""The `minigraph` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from minigraph import __version__
from minigraph.compat.alias.console import escape_what_stdout_lacks
from minigraph.compat.alias.launcher import run_script

# Each command's module, its function there, and its line of help. A command parses its own options.
_COMMANDS = {
    "tutorial": (__name__, "tutorial_command", "list the lessons, run one, or copy them out to edit"),
    "run": (__name__, "run_command", "run a TensorFlow 1 script, unchanged, on minigraph"),
    "debug": ("minigraph.debug.commands", "debug_command", "run a script and step through its backward pass in pdb"),
    "explain": (
        "minigraph.debug.commands",
        "explain_command",
        "write a page that shows a script's first training step",
    ),
    "export": ("minigraph.debug.commands", "export_command", "write a script's training step as a NumPy program"),
    "homework": ("minigraph.debug.commands", "homework_command", "write its backward pass as a sheet with blanks"),
    "grade": ("minigraph.debug.commands", "grade_command", "check a student's sheet, and name each mistake"),
    "inspect": ("minigraph.debug.inspection", "inspect_command", "print what a checkpoint or a graph file holds"),
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    escape_what_stdout_lacks()
    parser = argparse.ArgumentParser(
        prog="minigraph",
        usage="%(prog)s [-h] [--version] COMMAND ...",
        description="A miniature TensorFlow 1 on NumPy.\n\ncommands:\n"
        + "\n".join(f"  {name:<10}{summary}" for name, (_, _, summary) in _COMMANDS.items()),
        epilog="Start with: minigraph tutorial polynomial",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"minigraph {__version__}")
    parser.add_argument("command", nargs="?", choices=_COMMANDS, metavar="COMMAND", help="see minigraph COMMAND --help")
    options = parser.parse_args(words[:1])
    if options.command:
        module, function, _ = _COMMANDS[options.command]
        status: int = getattr(import_module(module), function)(words[1:])
        return status
    parser.print_help()
    return 0


def run_command(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="minigraph run",
        usage="%(prog)s [-h] script [args ...]",
        description="Run a script as python would, with `import tensorflow` giving minigraph.",
    )
    parser.add_argument("script", help="the script; all that follows it is passed on")
    split = 2 if argv[:1] == ["--"] else 1  # argparse would take a later "--" from the script's arguments
    return run_script(parser.parse_args(argv[:split]).script, argv[split:])


def tutorial_command(argv: list[str]) -> int:
    from minigraph.lessons import catalog, handout

    parser = argparse.ArgumentParser(
        prog="minigraph tutorial",
        description="List the lessons, or run one. `minigraph tutorial LESSON --help` gives a lesson's own options.",
        add_help=False,
        allow_abbrev=False,
    )
    parser.add_argument("lesson", nargs="?", metavar="LESSON", help="its number, its name, or a part of its name")
    parser.add_argument("-h", "--help", action="store_true", help="show this help and exit")
    parser.add_argument("--out", metavar="DIR", help="save figures and event files here, and open no window")
    parser.add_argument("--copy", metavar="DIR", type=Path, help="copy the lesson, or all of them, here to edit")
    parser.add_argument("--notebooks", action="store_true", help="with --copy: as notebooks for JupyterLab")
    parser.add_argument("--solutions", action="store_true", help="with --copy: with the exercises solved")
    options, passed_on = parser.parse_known_args(argv)
    if (options.notebooks or options.solutions) and not options.copy:
        parser.error("--notebooks and --solutions need --copy DIR")
    try:
        chosen = [catalog.find(options.lesson)] if options.lesson else catalog.scripts()
        if options.lesson and not options.copy:
            passed_on += [f"--out={options.out}"] * (options.out is not None) + ["--help"] * options.help
            return run_script(str(chosen[0]), passed_on)
        if passed_on:
            parser.error(f"unrecognized arguments: {' '.join(passed_on)}")
        if options.help:
            parser.print_help()
        elif options.copy:
            for script in chosen:
                print(handout.copy(script, options.copy, options.notebooks, options.solutions))
            if options.notebooks:
                print(handout.how_to_open(options.copy))
        else:
            print(catalog.listing(), "\nRun one:      minigraph tutorial polynomial [--out DIR]", sep="\n")
            print("Edit them:    minigraph tutorial --copy DIR [--notebooks]")
    except (LookupError, OSError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    return 0

"""`minigraph homework`: the listing of a backward pass, once whole and once with blanks."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from minigraph.control_flow.loops import SCAN, WHILE
from minigraph.core.autodiff import BackwardPass
from minigraph.core.graph import dims
from minigraph.core.run.request import Request
from minigraph.core.run.session import Session
from minigraph.debug.homework.key import Key
from minigraph.debug.homework.numbers import other_feeds, other_variables
from minigraph.debug.listing.listing import Line, Listing
from minigraph.debug.naming.names import values_of
from minigraph.debug.programs.export import body_of, function_text, loss_text
from minigraph.debug.programs.files import write_programs
from minigraph.debug.programs.recording import Recording
from minigraph.debug.programs.source import Source
from minigraph.debug.text.values import escaped

_SHEET = '''\
# Backprop by hand for {script}, written by `minigraph homework`.
"""The forward pass is done. Put a formula in place of each `...` in the backward pass.

d_x is dL/dx: how fast the loss L changes with x. It has the shape of x, which its comment gives. Add lines of your
own if you like. To check your work, run this file, or: minigraph grade backprop.py
"""

{preamble}


{function}


{feeds}

{variables}
'''
_END = '''
# The grader needs this. Leave it as it is.
GRADER_KEY = """
{key}
"""

if __name__ == "__main__":
    import minigraph

    print(minigraph.debug.grade(__file__))
'''


def write_homework(
    whole: BackwardPass,
    session: Session,
    run: Request,
    arrays: list[Any],
    script: str,
    out: Path,
    only: Sequence[str] = (),
    seed: int | None = None,
) -> list[Path]:
    losses = [y for y, _ in whole.seeds]
    gradients = [values_of(gradient) for gradient in whole.gradients if gradient is not None]
    recording = Recording(session, run, arrays, [*losses, *gradients], 1)
    if seed is not None:
        rng = np.random.default_rng(seed)
        recording.feeds = other_feeds(recording.feeds, rng)
        recording.variables = other_variables(recording.variables, rng)
    listing, lines = recording.listing, body_of(recording.listing)
    blanks = _chosen(list(dict.fromkeys(line.targets[0] for line in lines if _is_exercise(line))), only)
    sheet = _with_blanks(lines, blanks, listing)

    loss, results = loss_text(listing, len(losses)), {term.text: term.text for term in listing.results[len(losses) :]}
    source = Source(recording, "\n".join([loss, *results, *(line.text for line in lines)]), "data.npz")
    feeds = {name: array for name, array in recording.feeds.items() if name in source.used}
    parts = {"feeds": source.table("FEEDS", feeds), "variables": source.table("VARIABLES", recording.variables)}
    parts |= {"script": escaped(Path(script).name), "preamble": source.preamble()}
    solution, blank = (
        _SHEET.format(function=function_text("backprop", [*feeds, *recording.variables], body, loss, results), **parts)
        for body in (lines, sheet)
    )
    given = [line.text for line in sheet if line.targets and not line.text.endswith(("...", ":"))]
    end = _END.format(key=Key(solution, blanks, [ast.unparse(ast.parse(text)) for text in given]).sealed())
    programs = {out / "backprop.py": blank + end, out / "solution.py": solution + end}
    return write_programs(programs, out / source.data_file, source.stored)


def _is_exercise(line: Line) -> bool:
    """A gradient, unless the line only carries one into or round a loop."""
    is_plumbing = all(call.op.definition in (WHILE, SCAN) and not call.definition.elementwise for call in line.calls)
    return bool(line.backward and len(line.targets) == 1 and line.targets[0].startswith("d_") and not is_plumbing)


def _chosen(names: list[str], only: Sequence[str]) -> list[str]:
    if not names:
        raise ValueError("Its backward pass has no gradient to work out.")
    wanted = [name if name in names else f"d_{name}" for name in only]
    for given, name in zip(only, wanted):
        if name not in names:
            close = "".join(f" Did you mean {other}?" for other in get_close_matches(given, names, 1))
            raise ValueError(f"It has no gradient called {given}.{close} It has {', '.join(names[:40])}.")
    return [name for name in names if name in wanted or not only]


def _with_blanks(lines: list[Line], blanks: list[str], listing: Listing) -> list[Line]:
    """The working that only a blank needs goes too."""
    shapes = {name: value.dims for value, name in listing.named.items() if value.dims is not None}
    parts, seen = Counter(line.targets[0] for line in lines if _is_exercise(line)), Counter[str]()
    sheet = []
    for line in lines:
        if _is_exercise(line) and (name := line.targets[0]) in blanks:
            seen[name] += 1
            comment = dims.show(shapes[name]) if name in shapes else f"the shape of {name[2:]}"
            if line.text.startswith(f"{name} +=") or re.search(rf"= .*\b{name}\b", line.text):
                comment += ", with all of its parts so far"
            elif seen[name] < parts[name] and line.depth == 1:
                comment += ", the part that comes this way"
            line = replace(line, text=f"{name} = ...", comment=comment)
        sheet.append(line)
    read: set[str] = set()
    for line in sheet[::-1]:
        is_working = line.backward and line.targets and not line.targets[0].startswith("d_") and line.calls[-1].op.step
        is_saved = line.calls and line.calls[-1].op.definition in (WHILE, SCAN)
        if is_working and not is_saved and not line.text.endswith(":") and read.isdisjoint(line.targets):
            sheet.remove(line)
        else:
            read.update(re.findall(r"\w+", line.text))
    return sheet

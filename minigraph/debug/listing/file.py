"""The debug form of a plan: its listing as a real file, which any debugger can show, and as a function to call."""

import ast
import hashlib
import linecache
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from minigraph.core.graph import hooks
from minigraph.core.graph.build import spec_of
from minigraph.core.graph.graph import Operation
from minigraph.core.run.failures import explained
from minigraph.debug.listing.calls import Call
from minigraph.debug.listing.listing import Line, Listing
from minigraph.debug.listing.literals import array_text
from minigraph.debug.naming.names import identifier
from minigraph.debug.naming.statements import users_lines
from minigraph.debug.text.values import brief, escaped

MODULE = "minigraph.generated"  # the __name__ of generated code
_COMMENT_COLUMN = 64
_PREFACE = '''"""One sess.run. minigraph writes this file afresh each time, so edits have no effect.

d_x is dL/dx: how fast the loss L changes with x. A comment gives this run's shapes.
"""

import numpy as np
'''
_saved: dict[Path, str] = {}
_unwritten: set[str] = set()  # files that are only in linecache, as on a full disk


def rendered(line: Line, depth: int = 0) -> str:
    start = "    " * (line.depth + depth) + line.text
    if line.text and line.comment:
        start = f"{start}  ".ljust(_COMMENT_COLUMN)
    return f"{start}# {escaped(line.comment)}" if line.comment else start.rstrip()


def _is_hidden(line: Line) -> bool:
    return bool(line.code and not line.text)


class DebugForm:
    def __init__(self, listing: Listing) -> None:
        self.listing = listing
        self.globals: dict[str, Any] = {}  # of the compiled code
        self.skipped: list[Operation] = []  # the ops that failed, but were there only to be seen
        rows = _PREFACE.splitlines() + [""] * bool(listing.constants)
        for name, array in listing.constants.items():
            text = array_text(array)
            rows.append(
                f"{name} = {text}" if text else f"# {name}: {spec_of(array).summary()}, {escaped(brief(array))}"
            )
        rows += ["", "", f"def run({', '.join(listing.parameters)}):"]
        self._first = len(rows)
        for kind, named in [
            ("fed", zip(listing.parameters, listing.arguments)),
            ("variable", listing.variables.items()),
        ]:
            rows += [f"    # {kind:<9}{name:<18} {value.summary()}" for name, value in named]
        rows += [""] * (len(rows) > self._first)
        self.lines: dict[int, Line] = {}  # by line number
        for line in listing.lines:
            if not _is_hidden(line):
                rows.append(rendered(line))
                self.lines[len(rows)] = line
        self.text = "\n".join(rows) + "\n"

    @cached_property
    def arrivals(self) -> dict[int, set[tuple[str, int]]]:
        """By line number, the lines of the user's whose ops begin there: going forward, or coming back."""
        found, before = {}, set[tuple[tuple[str, int], bool]]()
        for number, line in self.lines.items():
            if line.text:
                now = {(place, line.backward) for place in users_lines(call.op for call in line.calls)}
                found[number], before = {place for place, _ in now - before}, now
        return found

    def compile(self, functions: Mapping[str, Callable[..., Any]], before: Mapping[Line, str], after: str = "") -> None:
        """The code has the text's line numbers. `before` some lines, and `after` each, it calls one of `functions`."""
        start = [(f"def run({', '.join(self.listing.parameters)}):", self._first), (" global _call", self._first)]
        rows, numbers = zip(*start, *self._code(before, after))
        tree = ast.parse("\n".join(rows))
        for node in ast.walk(tree):
            if isinstance(node, ast.stmt | ast.expr | ast.ExceptHandler | ast.arg):
                node.lineno = node.end_lineno = numbers[node.lineno - 1]
                node.col_offset = node.end_col_offset = 0
        self.globals = {**self.listing.words.values, **functions, "np": np, "_things": self.listing.things}
        self.globals |= {"_skip": self._skip, "_Error": Exception, "__name__": MODULE}
        exec(compile(tree, "<listing>", "exec", dont_inherit=True), self.globals)

    def _code(self, before: Mapping[Line, str], after: str) -> Iterator[tuple[str, int]]:
        """What the text does not show shares the number of a neighbour, so that stepping makes no stop for it."""
        numbers = {line: number for number, line in self.lines.items()}
        lines = [line for line in self.listing.lines if line.code]
        last, trying = None, 0
        for place, line in enumerate(lines):
            if trying and line.depth <= trying and not (line.depth == trying and line.text == "else:"):
                yield f"{' ' * trying}except _Error as _error: _skip(_error)", numbers[last] if last else self._first
                trying = 0
            if line in numbers:
                last = line
            elif last and last.depth + last.text.endswith(":") != line.depth:
                last = next(later for later in lines[place:] if later in numbers)
            number = numbers[last] if last else self._first
            if line.is_extra and not trying:
                trying = line.depth
                yield f"{' ' * trying}try:", number
            indent = " " * (line.depth + bool(trying))
            if line in before:
                yield f"{indent}{before[line]}()", self._first
            yield indent + line.code, number
            if after and line.targets and not line.text.endswith(":"):
                yield f"{indent}{after}()", number

    def _skip(self, error: Exception) -> None:
        if _is_the_debuggers(error):
            raise error
        if not isinstance(error, NameError):  # which only follows from an earlier one
            self.skipped.append(self.running[0].op)

    @property
    def running(self) -> tuple[Call, *tuple[Any, ...]]:
        """The call that is running or that ran last, and its inputs."""
        found: tuple[Call, *tuple[Any, ...]] = self.globals["_call"]
        return found

    def place(self, path: Path) -> None:
        """Say where the compiled code's source is, or will be once it is saved."""
        self.path, self.globals["__file__"] = path, str(path)
        self.globals["run"].__code__ = self.globals["run"].__code__.replace(co_filename=str(path))

    def save(self) -> None:
        """The file is only for reading: what runs was compiled from memory."""
        path, name = self.path, str(self.path)
        if _saved.get(path) == self.text and (name in _unwritten or path.exists()):
            return
        _saved[path] = self.text
        try:
            path.write_text(self.text, encoding="utf-8")
            linecache.cache.pop(name, None)
        except OSError as error:
            linecache.cache[name] = (len(self.text), None, self.text.splitlines(keepends=True), name)
            if name not in _unwritten:
                problem = f"cannot write {name}: {error.strerror}"
                print(f"minigraph: {problem}. pdb can still show this source, but an editor cannot.", file=sys.stderr)
            _unwritten.add(name)

    def run(self, arrays: list[Any]) -> list[Any]:
        try:
            results: list[Any] = self.globals["run"](*arrays)
            return results
        except Exception as error:
            if _is_the_debuggers(error) or "_call" not in self.globals:
                raise
            call, *inputs = self.running
            raise explained(error, call.op, inputs[: len(call.op.inputs)])  # noqa: B904, it sets the cause itself
        finally:
            self.globals.pop("_call", None)


def _is_the_debuggers(error: Exception) -> bool:
    return type(error).__module__ in ("bdb", "pdb")


def path_for(script: str, number: int = 1) -> Path:
    """The same for every run of one script, so that an editor's breakpoints last."""
    if hooks.cell_name(script):  # every cell is a file of its own
        script = os.path.join(os.path.dirname(script), "notebook")
    digest = hashlib.sha256(os.fsencode(os.path.abspath(script))).hexdigest()[:6]
    name = f"{identifier(Path(script).stem)}_{digest}{f'_{number}' * (number > 1)}.py"
    return _folder(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / name


@cache
def _folder(cache_home: str) -> Path:
    """One that only this user can write to. If the usual one cannot be made so, a temporary one."""
    try:
        folder = Path(cache_home).expanduser().absolute() / "minigraph"
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if not hasattr(os, "getuid") or folder.stat().st_uid == os.getuid():
            folder.chmod(0o700)
            return folder
    except (OSError, RuntimeError):
        pass
    try:
        return Path(tempfile.mkdtemp(prefix="minigraph-"))
    except OSError:
        return Path(os.devnull)  # nothing can be written under it, so the source stays in memory

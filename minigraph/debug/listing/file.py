"""The debug form of a plan: its listing as a real file, which any debugger can show, and as a function to call."""

import hashlib
import linecache
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path
from types import FrameType
from typing import Any

from minigraph.control_flow.plans import DRAFT
from minigraph.core.graph.errors import OpError
from minigraph.core.graph.graph import Operation
from minigraph.core.graph.resource import Resources
from minigraph.core.run.failures import explained
from minigraph.core.run.plan import Step, walk
from minigraph.core.run.request import Request
from minigraph.debug.listing.blocks import NOT_COMPUTED
from minigraph.debug.listing.lines import Line
from minigraph.debug.listing.listing import Listing
from minigraph.debug.listing.unpruned import is_harmless, is_transfer, ops_in, unpruned
from minigraph.debug.naming.names import identifier
from minigraph.debug.rehearsal.runs import rewired
from minigraph.debug.text.values import escaped

MODULE = "minigraph.generated"  # the __name__ of generated code
_COMMENT_COLUMN = 56
_PREFACE = '''"""One sess.run, an op to a line. minigraph writes this file afresh each time, so edits have no effect.

Each call is an op's NumPy kernel. d_x is dL/dx: how fast the loss L changes with x.
W_variable is where the session keeps W between runs.
"""

import numpy as np

'''
_saved: dict[Path, str] = {}
_unwritten: set[str] = set()  # files that are only in linecache, as on a full disk


class DebugForm:
    def __init__(self, request: Request, resources: Resources | None, script: str) -> None:
        """Given the session's states, it also shows the forward ops that the request leaves out."""
        self.plain = request.plan
        self.needed = set(ops_in(self.plain))
        self.shown = unpruned(request, resources) if resources is not None else self.plain
        self.listing = Listing(self.shown, self.needed)
        self.path = _path_for(script)
        self.gave_up_at: Operation | None = None
        self.lines: dict[int, Line] = {}  # by line number

    def compile(self, stop_at: Line | None, pause: Callable[[], None], check: Callable[..., None] | None) -> None:
        """With a call of `pause` before one line and, if there is a `check`, a call of it on each line's results."""
        words = self.listing.words
        pause_call = f"{words.word('pause', pause)}()  # the debugger stops here"
        rows = _PREFACE.splitlines()
        rows += [_comment(f"constant   {name:<18} {about}") for name, about in self.listing.constants.items()]
        rows += [""] * bool(self.listing.constants) + ["", f"def run({', '.join(self.listing.parameters)}):"]
        for line, text in self._rendered(words.word("check", check) if check else None):
            indent = "    " * line.depth
            if line is stop_at:
                rows.append(indent + pause_call)
            if text or not line.op:
                rows.append((indent + text).rstrip())
                self.lines[len(rows)] = line
        self.text = "\n\n\n".join(["\n".join(rows), *words.functions]) + "\n"
        self.globals = {**words.values, "__name__": MODULE, "__file__": str(self.path)}
        exec(compile(self.text, self.path, "exec", dont_inherit=True), self.globals)

    def _rendered(self, check: str | None) -> Iterator[tuple[Line, str]]:
        for line in self.listing.lines:
            code = line.code
            floats = line.op and any(tensor.dtype.is_floating for tensor in line.op.outputs)
            if check and floats and line.targets and not code.endswith(":"):
                code = f"{code}{'; ' * bool(code)}{check}({', '.join(line.targets)})"
            width = _COMMENT_COLUMN - 4 * line.depth if code else 0
            yield line, f"{code + '  ' * bool(code):<{width}}{_comment(line.comment)}" if line.comment else code

    def save(self) -> None:
        """The file is only for reading: what runs was compiled from memory."""
        name = str(self.path)
        if _saved.get(self.path) == self.text and (name in _unwritten or self.path.exists()):
            return
        _saved[self.path] = self.text
        try:
            self.path.write_text(self.text, encoding="utf-8")
            linecache.cache.pop(name, None)
        except OSError as error:
            linecache.cache[name] = (len(self.text), None, self.text.splitlines(keepends=True), name)
            if name not in _unwritten:
                problem = f"cannot write {name}: {error.strerror}"
                print(f"minigraph: {problem}. pdb can still show this source, but an editor cannot.", file=sys.stderr)
            _unwritten.add(name)

    def values(self, expressions: Any, frame: FrameType) -> list[Any]:
        return [eval(expression, self.globals, frame.f_locals) for expression in expressions]

    def run(self, arrays: list[Any]) -> list[Any]:
        try:
            results: list[Any] = self.globals["run"](*arrays)
            return results
        except Exception as error:
            inner = error.__traceback__ and error.__traceback__.tb_next
            line = inner and self.lines.get(inner.tb_lineno)
            if not (inner and line and line.op) or type(error).__name__ == "BdbQuit":
                raise
            outermost = line.op
            while outermost.block:
                outermost = outermost.block.owner
            frame = inner.tb_frame
            if not is_harmless(outermost) or (line.op in self.needed and line.op is outermost):
                if isinstance(error, OpError):
                    raise
                self.save()
                raise explained(error, line.op, self.values(line.inputs, frame))  # noqa: B904, it sets the cause itself
        return self._finish_plainly(outermost, frame.f_locals, arrays)

    def _finish_plainly(self, failed: Operation, variables: dict[str, Any], arrays: list[Any]) -> list[Any]:
        """An op that is here only to be seen must not fail the run. Go on from it with the plan of a plain run."""
        self.gave_up_at = failed
        earlier = list(takewhile(lambda step: step.op is not failed or is_transfer(step), self.shown.steps))
        ran = {_task(step): step for step in earlier if step.definition is DRAFT or not is_transfer(step)}

        def once(step: Step, /, *inputs: Any, **attrs: Any) -> Any:
            if _task(step) not in ran:
                return step.kernel(*inputs, **attrs)
            results = [variables.get(self.listing.assigned.get(x, ""), NOT_COMPUTED) for x in ran[_task(step)].outputs]
            return results if step.returns_list else results[0]

        return walk(rewired(self.plain, once, inside_blocks=False), *arrays)


def _task(step: Step) -> tuple[Any, ...]:
    """What tells a step from the others, in any plan."""
    return step.op, step.definition, step.attrs.get("variable")


def _comment(text: str) -> str:
    return f"# {escaped(text)}"


def _path_for(script: str) -> Path:
    """The same for every run of one script, so that an editor's breakpoints last."""
    digest = hashlib.sha256(os.fsencode(os.path.abspath(script))).hexdigest()[:6]
    return _folder(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / f"{identifier(Path(script).stem)}_{digest}.py"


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

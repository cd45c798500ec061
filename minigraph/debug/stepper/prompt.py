"""pdb, made to pass over the plumbing between the user's script and the generated code."""

import inspect
import linecache
import pdb
import shlex
import sys
from types import CodeType, FrameType, SimpleNamespace, TracebackType
from typing import Any

from minigraph.core.graph import hooks
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.run.session import Session
from minigraph.debug.listing.file import MODULE, DebugForm
from minigraph.debug.text.values import printable

_LAUNCHER = "minigraph.compat.alias.launcher"
_RUN = [run.__code__ for run in (Session.run, inspect.unwrap(Session.run), Operation.run, Tensor.eval)]


class Restart(BaseException):
    """Its argument is the script's new arguments, or None. Not an Exception, so that the script cannot catch it."""


class _Shown(str):
    """A value as `display` shows it. Unlike arrays, two of these can be compared."""

    __repr__ = str.__str__


class Prompt(pdb.Pdb):
    form: DebugForm | None = None  # the one that is running

    def __init__(self, on_quit: type[BaseException] | None = None) -> None:
        """`on_quit` ends the script, if we started it."""
        super().__init__(nosigint=True)  # Ctrl-C does what it does in a plain run
        self.on_quit = on_quit
        self._at_once = False
        self._awaited: CodeType | None = None

    def stop_after(self, failure: TracebackType | None) -> None:
        """In a listing that has just failed or, with none, in the script."""
        self.reset()
        self.botframe = sys._getframe()
        while self.botframe.f_back:
            self.botframe = self.botframe.f_back
        self.interaction(sys._getframe(), failure)

    def stop(self, frame: FrameType, at_once: bool = False, inside: CodeType | None = None) -> None:
        """Stop at the frame's next line, or on the line that it is on, or in the next call of some code."""
        getattr(self, "_file_mtime_table", {}).pop(frame.f_code.co_filename, None)  # we wrote it; nobody edited it
        self._awaited = inside
        self.set_trace()
        self._at_once = at_once
        return  # an event to stop on

    def set_stepinstr(self) -> None:
        """From Python 3.13, set_trace calls this to go by instructions. We go by lines."""
        self.set_step()

    def stop_here(self, frame: FrameType) -> bool:
        if self._at_once:
            return True
        if self._awaited and frame.f_code is not self._awaited:
            return False
        is_hidden = _is_listing(frame) and frame.f_lineno == frame.f_code.co_firstlineno
        return super().stop_here(frame) and not (is_hidden or _is_plumbing(frame))

    def break_anywhere(self, frame: FrameType) -> bool:
        return super().break_anywhere(frame) or (bool(self.breaks) and _is_listing(frame))

    def break_here(self, frame: FrameType) -> bool:
        """A breakpoint on a line of the model is met where the listing comes to that line's ops."""
        for file, line in self.form.arrivals.get(frame.f_lineno, ()) if self.form and _is_listing(frame) else ():
            code = SimpleNamespace(co_filename=file, co_firstlineno=0, co_name="")
            there: Any = SimpleNamespace(f_code=code, f_lineno=line, f_globals=frame.f_globals, f_locals=frame.f_locals)
            if super().break_here(there):
                return True
        return super().break_here(frame)

    def has_break_at(self, places: set[tuple[str, int]]) -> bool:
        return any(self.get_break(file, line) for file, line in places)

    def _getval_except(self, arg: str, frame: FrameType | None = None) -> Any:
        value = super()._getval_except(arg, frame)
        return _Shown(repr(value))

    def do_run(self, arg: str) -> bool:
        """run [args...]
        Start the script again, with these arguments if there are any. Breakpoints are kept. The same as `restart`."""
        if not self.on_quit:
            self.error("Only `minigraph debug` can start a script again.")
            return False
        arguments = shlex.split(arg) or None
        super().set_quit()
        raise Restart(arguments)

    do_restart = do_run

    def user_call(self, frame: FrameType, argument_list: Any) -> None:
        if not self._awaited:
            super().user_call(frame, argument_list)

    def user_line(self, frame: FrameType) -> None:
        self._at_once, self._awaited = False, None
        heading = linecache.getline(frame.f_code.co_filename, frame.f_lineno - 1).strip()
        if _is_listing(frame) and heading.startswith("#"):  # show a section's heading on the way in
            self.message(heading)
        super().user_line(frame)

    def get_stack(self, f: FrameType | None, t: TracebackType | None) -> tuple[list[tuple[FrameType, int]], int]:
        """So that `up` goes straight to the script, and `where` starts there."""
        stack, index = super().get_stack(f, t)
        index = len(stack) - 1 if t else index
        modules = [frame.f_globals.get("__name__") for frame, _ in stack]
        start = modules.index(_LAUNCHER) if _LAUNCHER in modules else 0
        shown = [place for place in range(start, len(stack)) if not _is_plumbing(stack[place][0])] or [index]
        failed = [place for place in shown if t and modules[place] == MODULE]
        shown = [place for place in shown if not failed or place <= failed[0]]
        return [stack[place] for place in shown], max(sum(place <= index for place in shown) - 1, 0)

    def format_stack_entry(self, frame_lineno: tuple[FrameType, int], *args: Any, **options: Any) -> str:
        file = frame_lineno[0].f_code.co_filename
        return super().format_stack_entry(frame_lineno, *args, **options).replace(file, hooks.cell_name(file) or file)

    def message(self, msg: str, end: str = "\n") -> None:
        print(printable(str(msg)), end=end, file=self.stdout)

    def set_quit(self) -> None:
        super().set_quit()
        if self.on_quit:
            raise self.on_quit


def _is_listing(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__") == MODULE


def _is_plumbing(frame: FrameType | None) -> bool:
    """Is this our own machinery, or something that it called other than the user's code and the generated code?

    The kernel behind an operator counts too: the listing has already said all that it does.
    """
    modules = []
    while frame:
        modules.append(str(frame.f_globals.get("__name__")))
        if modules[-1] == MODULE:
            return len(modules) > 1 and "_call" in frame.f_globals and frame.f_globals["_call"][0].is_operator
        if modules[-1] == _LAUNCHER:
            return len(modules) == 1 or modules[-2] != "__main__"
        passes_on = len(modules) > 1 and modules[-1].startswith("minigraph.debug.listing.")
        if (modules[-1].startswith(("minigraph.debug.", "minigraph.cli")) and not passes_on) or frame.f_code in _RUN:
            return True
        frame = frame.f_back
    return False

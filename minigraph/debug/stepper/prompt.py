"""pdb, made to pass over the plumbing between the user's script and the generated code."""

import inspect
import linecache
import pdb
from types import CodeType, FrameType, TracebackType
from typing import Any

from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.run.session import Session
from minigraph.debug.listing.file import MODULE
from minigraph.debug.text.values import printable

_LAUNCHER = "minigraph.compat.alias.launcher"
_RUN = [run.__code__ for run in (Session.run, inspect.unwrap(Session.run), Operation.run, Tensor.eval)]


class Prompt(pdb.Pdb):
    def __init__(self, on_quit: type[BaseException] | None = None) -> None:
        super().__init__(nosigint=True)  # Ctrl-C does what it does in a plain run
        self.on_quit = on_quit
        self._at_once = False
        self._awaited: CodeType | None = None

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
        return super().stop_here(frame) and not _is_plumbing(frame)

    def user_call(self, frame: FrameType, argument_list: Any) -> None:
        if not self._awaited:
            super().user_call(frame, argument_list)

    def user_line(self, frame: FrameType) -> None:
        self._at_once, self._awaited = False, None
        if frame.f_globals.get("__name__") == MODULE:  # show a section's heading on the way in
            above = [linecache.getline(frame.f_code.co_filename, frame.f_lineno - up).strip() for up in (1, 2)]
            heading = above[above[0].endswith("# the debugger stops here")]
            if heading.startswith("#"):
                self.message(heading)
        super().user_line(frame)

    def get_stack(self, f: FrameType | None, t: TracebackType | None) -> tuple[list[tuple[FrameType, int]], int]:
        """So that `up` goes straight to the script, and `where` starts there."""
        stack, index = super().get_stack(f, t)
        modules = [frame.f_globals.get("__name__") for frame, _ in stack]
        start = modules.index(_LAUNCHER) if _LAUNCHER in modules else 0
        shown = [place for place in range(start, len(stack)) if not _is_plumbing(stack[place][0])] or [index]
        return [stack[place] for place in shown], max(sum(place <= index for place in shown) - 1, 0)

    def message(self, msg: str, end: str = "\n") -> None:
        print(printable(str(msg)), end=end, file=self.stdout)

    def set_quit(self) -> None:
        super().set_quit()
        if self.on_quit:
            raise self.on_quit


def _is_plumbing(frame: FrameType | None) -> bool:
    """Is this our own machinery, or something that it called other than the user's code and the generated code?"""
    modules = []
    while frame:
        modules.append(str(frame.f_globals.get("__name__")))
        if modules[-1] == MODULE:
            return False
        if modules[-1] == _LAUNCHER:
            return len(modules) == 1 or modules[-2] != "__main__"
        if modules[-1].startswith(("minigraph.debug.", "minigraph.cli")) or frame.f_code in _RUN:
            return True
        frame = frame.f_back
    return False

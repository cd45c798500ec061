"""The line of the user's program that built an op, which errors and the debugger point to."""

import linecache
import os
import sys
from functools import lru_cache
from types import FrameType
from typing import NamedTuple

from . import hooks


class Origin(NamedTuple):
    file: str
    line: int
    caller: "Origin | None" = None  # of the function that the line is in

    @property
    def source(self) -> str:
        return linecache.getline(self.file, self.line).strip()

    def __str__(self) -> str:
        return self._place(os.path.basename(self.file))

    def quoted(self) -> str:
        return f"{self._place(self.file)}   {self.source}".rstrip()

    def _place(self, file: str) -> str:
        cell = hooks.cell_name(self.file)
        return f"{cell}, line {self.line}" if cell else f"{file}:{self.line}"


_NOT_THE_USER = (__name__.partition(".")[0] + ".", "optim.", "contextlib", "numpy.")  # the last two wrap our functions
_shared = lru_cache(maxsize=256)(Origin)  # a loop builds many ops from one line


def user_line(frame: FrameType | None = None, callers: int = 2) -> Origin:
    """The innermost call that is not minigraph's own. A frame would keep all of the user's locals alive."""
    frame = frame or sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_NOT_THE_USER):
        frame = frame.f_back
    is_called = callers and frame.f_back and frame.f_code.co_name != "<module>"
    return _shared(
        frame.f_code.co_filename, frame.f_lineno, user_line(frame.f_back, callers - 1) if is_called else None
    )

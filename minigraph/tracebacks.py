"""Leave minigraph's own frames out when Python or IPython shows an error that nobody caught.

Only the display changes, so a run pays nothing and the exception keeps every frame. MINIGRAPH_TRACEBACK=full shows all.
"""

import os
import sys
import threading
from collections.abc import Callable
from itertools import groupby
from opcode import opname
from types import TracebackType
from typing import Any

from minigraph.shell import ipython

_OURS = {"minigraph", "optim"}
_NOT_THE_USERS = _OURS | sys.stdlib_module_names | {"numpy", "google", "absl"}


def _shortening(show: Callable[..., Any]) -> Callable[..., Any]:
    """`show` takes what sys.excepthook takes."""

    def show_shortened(kind: Any, error: Any, traceback: Any = None, *more: Any, **options: Any) -> Any:
        if os.environ.get("MINIGRAPH_TRACEBACK") == "full" or traceback is not getattr(error, "__traceback__", ...):
            return show(kind, error, traceback, *more, **options)
        whole: dict[int, tuple[BaseException, TracebackType | None]] = {}
        link = error
        while link is not None and id(link) not in whole:
            whole[id(link)] = link, link.__traceback__
            link.__traceback__ = _shortened(link)
            link = link.__cause__ or link.__context__
        try:
            return show(kind, error, error.__traceback__, *more, **options)
        finally:
            for link, traceback in whole.values():
                link.__traceback__ = traceback

    return show_shortened


def _shortened(error: BaseException) -> TracebackType | None:
    entries, entry = [], error.__traceback__
    while entry:
        entries.append(entry)
        entry = entry.tb_next
    kept = []
    for _, group in groupby(entries, lambda entry: _package(entry) in _NOT_THE_USERS):
        stretch = list(group)
        is_crash = stretch[-1] is entries[-1] and not _is_meant(error, entries[-1])  # its frames are the only clue
        if is_crash or _OURS.isdisjoint(map(_package, stretch)):
            kept += stretch
    short = None
    for entry in reversed(kept):
        short = TracebackType(short, entry.tb_frame, entry.tb_lasti, entry.tb_lineno or 0)
    return short


def _package(entry: TracebackType) -> str:
    return str(entry.tb_frame.f_globals.get("__name__")).partition(".")[0]


def _is_meant(error: BaseException, last: TracebackType) -> bool:
    """Is it Ctrl-C, or from one of our `raise` statements, which come with a message for the user?"""
    is_raised = _package(last) in _OURS and opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    return isinstance(error, KeyboardInterrupt) or (is_raised and not isinstance(error, AssertionError))


def _in_thread(failure: Any, show: Callable[[Any], Any] = threading.excepthook) -> None:
    _shortening(lambda *error: show(threading.ExceptHookArgs([*error, failure.thread])))(*failure[:3])


sys.excepthook, threading.excepthook = _shortening(sys.excepthook), _in_thread
if shell := ipython():
    shell.InteractiveTB.structured_traceback = _shortening(shell.InteractiveTB.structured_traceback)

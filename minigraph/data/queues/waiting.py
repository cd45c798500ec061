"""Waiting for another thread, and noticing that none will ever come."""

import sys
import threading
import time
import traceback
from collections.abc import Callable
from types import FrameType

from minigraph.core.graph.resource import deadline

POLL = 0.01  # seconds
_PATIENCE = 0.5  # seconds before a thread that stands at a lock or in a join counts as stuck
# The threads that these packages start feed no queue.
_TOOLS = ("ipykernel", "IPython", "google.colab", "tqdm", "pydev", "_pydev", "debugpy", "execnet")
_LOCKERS = {"Session.run", "_between_runs", "Cell.copy"}  # in their own frames, only a variable's lock takes time

lock = threading.RLock()  # one for all queues, so that what every thread waits for can be seen at one moment
_news = threading.Condition(lock)
_asleep: dict[int | None, bool] = {}  # the threads with nothing to do since the last change -> is that for good?
_changes = 0


class Helper(threading.Thread):
    """A thread of ours. It leaves it to the script's threads to give up."""

    is_spare = False  # it will never do anything


class Hopeless(Exception):
    """Every other thread has ended, or is waiting too."""


def changed() -> None:
    """Call with the lock, after anything that a thread may be waiting for."""
    global _changes
    _changes += 1
    if _asleep:
        _asleep.clear()
        _news.notify_all()


def nothing_to_do(for_good: bool = True) -> None:
    """Call with the lock, before sleeping."""
    _asleep[threading.get_ident()] = for_good


def wait(attempt: Callable[[], object], work: Callable[[], bool] = lambda: False) -> None:
    """Call `attempt`, with the lock, until it succeeds. In between do `work`, or sleep if there is none."""
    before, since, end = None, 0.0, deadline.get()
    try:
        while True:
            with lock:
                if attempt():
                    return
                seen = _changes
            if end and time.monotonic() > end:
                raise TimeoutError
            if work():
                continue
            with lock:
                if seen == _changes:
                    nothing_to_do(for_good=not end)
                    _news.wait(POLL)
                if seen == _changes and not end and _is_mine_to_give_up():
                    standing = _standing_frames()
                    if standing is None or before != (seen, standing):
                        before, since = (seen, standing), time.monotonic()
                    elif not standing or time.monotonic() - since > _PATIENCE:
                        raise Hopeless(any(frame.f_code.co_qualname in _LOCKERS for frame in standing))
    finally:
        _asleep.pop(threading.get_ident(), None)


def _is_mine_to_give_up() -> bool:
    """An error is of most use in the main thread. Once that has ended, a daemon just goes with it."""
    me, main = threading.current_thread(), threading.main_thread()
    return me is main or not (isinstance(me, Helper) or main.ident in _asleep or (me.daemon and not main.is_alive()))


def _standing_frames() -> set[FrameType] | None:
    """Where threads stand at a lock or in a join. None if some thread may yet do something."""
    frames = sys._current_frames()
    for thread in threading.enumerate():
        has_ended = thread is threading.main_thread() and not thread.is_alive()
        if _asleep.get(thread.ident) or has_ended or getattr(thread, "is_spare", False):
            frames.pop(thread.ident or 0, None)
    others = {frame for ident, frame in frames.items() if ident == threading.main_thread().ident or not _is_tool(frame)}
    return others if all(map(_is_standing, others)) else None


def _is_tool(frame: FrameType) -> bool:
    """Judge a thread by the function that it was started with."""
    modules = [each.f_globals.get("__name__", "") for each, _ in traceback.walk_stack(frame)]
    return next((module for module in reversed(modules) if module != "threading"), "").startswith(_TOOLS)


def _is_standing(frame: FrameType) -> bool:
    joins = [each for each in (frame, frame.f_back) if each and each.f_code is threading.Thread.join.__code__]
    return frame.f_code.co_qualname in _LOCKERS or any(join.f_locals["timeout"] is None for join in joins)

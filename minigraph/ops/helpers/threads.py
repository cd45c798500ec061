"""Sharing a kernel's pieces among threads. NumPy lets go of the GIL while it computes, so they run at once.

We use as many as BLAS would. Load may decide who takes a piece, but never how work is cut, so results do not
depend on it.
"""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import cache
from queue import SimpleQueue
from time import perf_counter
from typing import Any

import numpy as np

from minigraph.ops.helpers import blas

WORTH_A_THREAD = 2**21  # multiplications, or about the 40 µs that it takes to wake one
_STALL = 1e-3  # seconds

most_threads: ContextVar[int] = ContextVar("most_threads", default=0)  # from a session's ConfigProto; 0 for no limit


@cache
def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _State(threading.local):
    is_sharing = False
    alone_until = 0.0


def thread_count() -> int:
    """Inside a piece, one."""
    return 1 if _state.is_sharing else min(blas.allowed_threads(), _cores(), most_threads.get() or _cores())


class _Worker(threading.Thread):
    is_spare = True  # to a queue that waits for a thread to feed it

    def run(self) -> None:
        np.seterr(all="ignore")
        _state.is_sharing, jobs = True, _jobs
        while True:
            jobs.get()()


_state = _State()
_jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
_workers: list[_Worker] = []


def in_background(job: Callable[[], None], threads: int = 1) -> None:
    """Each of that many workers calls `job`, when it gets the chance. The job must not raise."""
    while len(_workers) < threads:
        _workers.append(worker := _Worker(name="minigraph worker", daemon=True))
        worker.start()
    for _ in range(threads):
        _jobs.put(job)


def share(function: Callable[[Any], Any], pieces: Sequence[Any]) -> list[Any]:
    """[function(piece) for piece in pieces]. The caller takes pieces too, so it never waits for a worker to start."""
    return blas.on_one_thread(_share, function, pieces)


def _share(function: Callable[[Any], Any], pieces: Sequence[Any]) -> list[Any]:
    helpers = min(thread_count(), len(pieces)) - 1 if len(pieces) > 1 else 0
    if not helpers or (start := perf_counter()) < _state.alone_until:
        return [function(piece) for piece in pieces]
    waiting, results = deque(enumerate(pieces)), list[Any]([None] * len(pieces))
    endings: SimpleQueue[BaseException | None] = SimpleQueue()

    def work(caught: type[BaseException] = BaseException) -> None:
        while True:
            try:
                place, piece = waiting.popleft()
            except IndexError:
                return
            try:
                results[place] = blas.for_a_holder(function, piece)
                endings.put(None)
            except caught as error:
                endings.put(error)

    try:
        _state.is_sharing = True
        in_background(work, helpers)
        work(Exception)
        worked = perf_counter() - start
        errors = [endings.get() for _ in pieces]
        waited = perf_counter() - start - worked
        if waited > 2 * worked + _STALL:  # a worker lost its core in the middle of a piece
            _state.alone_until = perf_counter() + min(20 * waited, 0.1)
    finally:
        _state.is_sharing = False
        waiting.clear()  # after Ctrl-C
    for error in filter(None, errors):
        raise error
    return results


def even_runs(length: int, count: int, work: float = math.inf) -> list[slice]:
    """Given the `work`, in multiplications, the first is longer by what the caller does while the others wake."""
    count = max(min(count, length), 1)
    lead = min(int(length * WORTH_A_THREAD / work), length // 3, length - count)
    ends = [0, *(lead + (length - lead) * place // count for place in range(1, count + 1))]
    return list(map(slice, ends, ends[1:]))


def _after_fork() -> None:
    global _jobs
    _jobs, _state.alone_until = SimpleQueue(), 0.0
    _workers.clear()
    blas.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)

"""Sharing a kernel's pieces among threads. NumPy lets go of the GIL while it computes, so they run at once.

BLAS has threads of its own, but they wait by spinning, which on busy cores makes a product many times slower. So while
we work it is held to one, and we take over its number. How work is cut never depends on load, so neither do results.
"""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import cache
from queue import SimpleQueue
from typing import Any

import numpy as np

WORTH_A_THREAD = 2**21  # multiplications, or about the 40 µs that it takes to wake one

most_threads: ContextVar[int] = ContextVar("most_threads", default=0)  # from a session's ConfigProto; 0 for no limit


@cache
def blas_libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    libraries: list[Any] = ThreadpoolController().select(user_api="blas").lib_controllers
    return libraries


@cache
def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _State(threading.local):
    is_sharing = False
    depth = 0
    limited: Sequence[tuple[Any, int]] = ()  # the libraries that this thread has held to one, and what each had


class _OneBlasThread:
    """A limit may be for one thread or for all, and only the thread that set it can lift it."""

    def __init__(self) -> None:
        self.inside: set[int] = set()
        self.count = 1  # of BLAS's threads, when the first of those entered

    def __enter__(self) -> None:
        _state.depth += 1
        if _state.depth == 1:
            counts = [(library, library.num_threads or 1) for library in blas_libraries()]
            if not self.inside:
                self.count = min([count for _, count in counts], default=_cores())
            self.inside.add(threading.get_ident())
            _state.limited = [pair for pair in counts if pair[1] > 1]
            for library, _ in _state.limited:
                library.set_num_threads(1)

    def __exit__(self, *exception: object) -> None:
        _state.depth -= 1
        if not _state.depth:
            for library, count in _state.limited:
                library.set_num_threads(count)
                getattr(library, "clear_controlling_thread", int)()  # so that the user's other threads can set it
            self.inside.discard(threading.get_ident())


one_blas_thread = _OneBlasThread()


def thread_count() -> int:
    """As many as BLAS would use, which follows OPENBLAS_NUM_THREADS and the like. Inside a piece, one."""
    if _state.is_sharing:
        return 1
    with one_blas_thread:
        return min(one_blas_thread.count, _cores(), most_threads.get() or _cores())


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
    with one_blas_thread:
        helpers = min(thread_count(), len(pieces)) - 1
        if helpers < 1:
            return [function(piece) for piece in pieces]
        waiting, results = deque(enumerate(pieces)), [None] * len(pieces)
        endings: SimpleQueue[BaseException | None] = SimpleQueue()

        def work(caught: type[BaseException] = BaseException) -> None:
            while True:
                try:
                    place, piece = waiting.popleft()
                except IndexError:
                    return
                try:
                    with one_blas_thread:
                        results[place] = function(piece)
                    endings.put(None)
                except caught as error:
                    endings.put(error)

        try:
            _state.is_sharing = True
            in_background(work, helpers)
            work(Exception)
            errors = [endings.get() for _ in pieces]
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
    _jobs = SimpleQueue()
    _workers.clear()
    if one_blas_thread.inside - {threading.get_ident()}:  # those threads are not in the child, to lift their limits
        for library in blas_libraries():
            library.set_num_threads(one_blas_thread.count)
    one_blas_thread.inside &= {threading.get_ident()}


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)

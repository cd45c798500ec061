"""BLAS's own threads wait by spinning, which on busy cores makes a product many times slower. We hold it to one."""

import os
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")

THREADED = 460_800  # multiplications; it may use threads for this many, in a matrix times a vector
SMALL = 100**3  # with AVX-512, OpenBLAS multiplies up to this many where they lie, and on one thread
_WITH_SMALL_KERNELS = ("SkylakeX", "Cooperlake", "SapphireRapids")


class _Hold(threading.local):
    """A limit may be for one thread or for all, and only the thread that set it can lift it."""

    allowed = 0  # while it is on, how many threads the user's settings allow. Asking BLAS lets go of the GIL

    def __init__(self) -> None:
        self.limited: list[tuple[Any, int]] = []  # each library, and the threads that it had


_hold = _Hold()
_holders: dict[int, int] = {}  # for each thread that holds it, how many threads the user's settings allow


@cache
def _libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    libraries: list[Any] = ThreadpoolController().select(user_api="blas").lib_controllers
    return libraries


@cache
def has_small_kernels() -> bool:
    return any(getattr(library, "architecture", None) in _WITH_SMALL_KERNELS for library in _libraries())


@cache
def _is_one_pool() -> bool:
    """Whether a limit is for all threads, as in the OpenBLAS that comes with NumPy."""
    return all(each.internal_api == "openblas" and each.threading_layer == "pthreads" for each in _libraries())


def allowed_threads() -> int:
    """What BLAS would use if we left it alone, which follows OPENBLAS_NUM_THREADS and the like."""
    return _hold.allowed or _allowed([library.num_threads or 1 for library in _libraries()])


def _allowed(counts: list[int]) -> int:
    return max([*_holders.values(), min(counts, default=os.cpu_count() or 1)])


def on_one_thread(function: Callable[..., T], *arguments: Any) -> T:
    """Call the function, and then put BLAS back as it was."""
    if _hold.allowed:
        return function(*arguments)
    try:
        counts = [library.num_threads or 1 for library in _libraries()]
        _hold.allowed = _holders[threading.get_ident()] = _allowed(counts)
        for library, count in zip(_libraries(), counts):
            if count > 1:
                _hold.limited.append((library, count))
                library.set_num_threads(1)
        return function(*arguments)
    finally:
        try:
            _lift()
        finally:  # Ctrl-C may have broken that off
            _lift()


def _lift() -> None:
    _hold.allowed = 0
    while _hold.limited:
        library, count = _hold.limited[-1]
        library.set_num_threads(count)
        getattr(library, "clear_controlling_thread", int)()  # so that the user's other threads can set it
        _hold.limited.pop()
    _holders.pop(threading.get_ident(), None)


def for_a_holder(function: Callable[..., T], *arguments: Any) -> T:
    """The same, for work that is waited for inside another thread's `on_one_thread`."""
    if _hold.allowed or not _is_one_pool():
        return on_one_thread(function, *arguments)
    try:
        _hold.allowed = 1
        return function(*arguments)
    finally:
        _hold.allowed = 0


def after_fork() -> None:
    """The other threads are not in the child, to lift their limits."""
    for ident in _holders.keys() - {threading.get_ident()}:
        count = _holders.pop(ident)
        for library in _libraries():
            library.set_num_threads(count)

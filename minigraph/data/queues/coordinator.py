"""`tf.train.Coordinator`: a flag that tells threads to stop, and carries the first error to whoever joins them."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from minigraph.core.graph.errors import OutOfRangeError
from minigraph.data.queues.waiting import Hopeless, changed, lock, wait


class Coordinator:
    def __init__(self, clean_stop_exception_types: Iterable[type[BaseException]] | None = None) -> None:
        self._clean = (OutOfRangeError,) if clean_stop_exception_types is None else tuple(clean_stop_exception_types)
        self._stop = threading.Event()
        self._threads: set[threading.Thread] = set()
        self.error: BaseException | None = None
        self.joined = False

    def request_stop(self, ex: Any = None) -> None:
        """`ex` is an exception, or what sys.exc_info() gives. `join` raises it, if this is the first request."""
        error = ex[1] if isinstance(ex, tuple) else ex
        if not isinstance(error, BaseException | None):
            error = ValueError(f"request_stop takes an exception or sys.exc_info(), not {ex!r}.")
        error = None if isinstance(error, self._clean) else error
        with lock:
            if self.joined and error:  # nobody is left to raise it
                raise error
            if not self._stop.is_set():
                self.error = error
                self._stop.set()
                changed()

    def clear_stop(self) -> None:
        with lock:
            self.joined, self.error = False, None
            self._stop.clear()

    def should_stop(self) -> bool:
        return self._stop.is_set()

    def wait_for_stop(self, timeout: float | None = None) -> bool:
        return self._stop.wait(timeout)

    @contextmanager
    def stop_on_exception(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.request_stop(error)

    def register_thread(self, thread: threading.Thread) -> None:
        with lock:
            self._threads.add(thread)

    def raise_requested_exception(self) -> None:
        if self.error:
            raise self.error

    def join(
        self,
        threads: Iterable[threading.Thread] | None = None,
        stop_grace_period_secs: float = 120,
        ignore_live_threads: bool = False,
    ) -> None:
        """Wait for these threads and the registered ones. Once a stop is requested they have only so long."""
        everyone = {*self._threads, *(threads or ())}

        def alive() -> list[str]:
            return sorted(thread.name for thread in everyone if thread.is_alive())

        try:
            wait(lambda: self.should_stop() or not alive())
        except Hopeless:
            raise RuntimeError(
                f"join would wait for ever, as these threads are waiting too: {alive()}. Call request_stop() first."
            ) from None
        end = time.monotonic() + stop_grace_period_secs
        with suppress(Hopeless):
            wait(lambda: time.monotonic() > end or not alive())
        self.joined, self._threads = True, set()
        self.raise_requested_exception()
        if (late := alive()) and not ignore_live_threads:
            raise RuntimeError(
                f"Coordinator stopped with threads still running: {' '.join(late)}. If one is waiting on a queue, "
                "run queue.close(cancel_pending_enqueues=True) before join."
            )

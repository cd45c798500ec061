"""What a queue holds in one session, and how putting and taking wait."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from minigraph.core.graph import errors
from minigraph.core.graph.graph import Operation
from minigraph.core.graph.opdef import Array
from minigraph.core.graph.resource import Resource, deadline
from minigraph.data.queues.waiting import Helper, Hopeless, changed, lock, wait
from minigraph.ops.random.philox import philox

Element = tuple[Array, ...]
_MOST_AHEAD = 1000  # elements beyond min_after_dequeue that a shuffle waits for
_GRACE = 2.0  # seconds in which another thread may still start the runners
_BLOCKS = 256  # of random words, drawn at a time


class Stuck(errors.FailedPreconditionError):
    """In TensorFlow this would hang."""


class HaveRunners(set[Operation]):
    """A graph's queues for which a QueueRunner was made."""


class _Running(threading.local):
    filler: Any = None  # whose enqueue op this thread is in


running = _Running()


class QueueState(Resource):
    def __init__(self, op: Operation) -> None:
        self.op, self.capacity = op, op.attrs["capacity"] if op.attrs["capacity"] >= 0 else 2**31 - 1
        self.reserve = op.attrs.get("min_after_dequeue", 0)
        self.seeds = (op.attrs["seed"], op.attrs["seed2"]) if "seed" in op.attrs else None
        if self.seeds == (0, 0):
            self.seeds = tuple(np.random.default_rng().integers(2**31, size=2).tolist())
        self.items: deque[Element] = deque()
        self.pending: deque[deque[Element]] = deque()  # of each enqueue that waits, what has not fitted yet
        self.wanted: list[int] = []  # by each dequeue that waits; the queue stretches to hold that many
        self.fillers: list[Any] = []  # see runners.py
        self.taken = 0
        self.is_closed = self.is_cancelled = self.session_closed = False
        self.failure: BaseException | None = None  # that closed it
        self.tells_coordinator = False  # whose join raises the failure, so that a dequeue only mentions it
        self._words: tuple[int, list[int]] = -1, []

    def __repr__(self) -> str:
        return f"<queue '{self.op.name}' of {len(self.items)}>"

    def copy(self) -> "QueueState":
        return _Preview(self)

    def close(self) -> None:
        self.session_closed = True
        self.shut(cancel=True)
        for filler in self.fillers:
            filler.end()

    def shut(self, cancel: bool = False, failure: BaseException | None = None) -> None:
        with lock:
            self.failure = self.failure if self.is_closed else failure
            self.is_closed = True
            if cancel:
                self.is_cancelled = True
                self.pending.clear()
            changed()

    def size(self) -> int:
        return min(len(self.items), self.capacity)

    # Putting

    def put(self, elements: Iterable[Element]) -> None:
        mine = deque(elements)
        with lock:
            if self.is_closed:
                raise self._error(errors.CancelledError, "is closed, so nothing more can be enqueued.")
            self.pending.append(mine)
            self._admit()
        # A runner waits for room between its runs instead, where it holds the lock of no variable.
        if not mine or (running.filler and running.filler.queue is self):
            return

        def is_in() -> bool:
            if mine and self.is_cancelled:
                raise self._error(errors.CancelledError, "was closed while this enqueue waited for room.")
            return not mine

        try:
            self._wait(is_in, lambda: f"is full, at its capacity of {self.capacity}", "dequeue from it")
        finally:
            with lock:
                mine.clear()

    def _admit(self) -> None:
        room = max([self.capacity, *self.wanted])
        while self.pending:
            first = self.pending[0]
            while first and len(self.items) < room:
                self.items.append(first.popleft())
            if first:
                break
            self.pending.popleft()
        changed()

    # Taking

    def take(self, count: int, up_to: bool = False) -> list[Element]:
        """All of them at once, or none. With `up_to`, a closed queue gives what it has left."""
        found: list[Element] = []
        least = count and count + self.reserve
        # To pick among however many have come so far would make a seeded shuffle depend on timing.
        is_steady = self.seeds and self.fillers and all(filler.is_steady for filler in self.fillers)
        ideal = max(least, min(self.capacity, least + _MOST_AHEAD)) if is_steady and count else least

        def remove() -> None:
            if len(self.items) < (min(count, 1) if up_to else count):
                raise self._ran_out(count)
            among = min(len(self.items), ideal if is_steady else max(self.capacity, least))
            found.extend([self._pop(among - done) for done in range(min(count, among))])

        self.gather(least, ideal, remove)
        return found

    def gather(self, least: int, ideal: int, use: Callable[[], None]) -> None:
        """Call `use` once there are `ideal` elements, or `least` and no runner can add any, or no more will come."""
        start = time.monotonic()

        def attempt() -> bool:
            if self.pending and len(self.items) < ideal:
                self._admit()
            size = len(self.items)
            if size >= ideal or self.is_closed or (size >= least and not any(f.can_run() for f in self.fillers)):
                use()
                return True
            if self._lacks_runners() and not isinstance(threading.current_thread(), Helper):
                if deadline.get():
                    raise TimeoutError
                if time.monotonic() - start > _GRACE:
                    raise Hopeless(False)
            return False

        try:
            self.wanted.append(ideal)
            self._wait(
                attempt, lambda: f"has {len(self.items)} of the {least} elements needed", "enqueue to it", self.refill
            )
        finally:
            with lock:
                with suppress(ValueError):
                    self.wanted.remove(ideal)
                self._admit()

    def _pop(self, among: int) -> Element:
        """The oldest, or as TensorFlow shuffles: a random one, whose place goes to the last."""
        self.taken += 1
        if not self.seeds:
            return self.items.popleft()
        page, place = divmod(self.taken - 1, 4 * _BLOCKS)
        if self._words[0] != page:
            counters = np.arange(page * _BLOCKS, (page + 1) * _BLOCKS, dtype=np.uint64)
            self._words = page, philox(counters, *self.seeds).ravel().tolist()
        index = self._words[1][place] % among
        element, self.items[index] = self.items[index], self.items[among - 1]
        del self.items[among - 1]
        return element

    def refill(self, seen: tuple["QueueState", ...] = ()) -> bool:
        """Run one of the runners' ops in this thread, which is quicker than handing over to theirs.

        If a runner is itself starved, work on what it waits for: that may need a variable that this thread has locked.
        """
        for filler in self.fillers:
            starved = filler.starved_of
            if filler.step() or (starved and starved not in seen and starved.refill((*seen, self))):
                return True
        return False

    # Waiting, and the ways it can end badly

    def _wait(self, attempt: Callable[[], bool], state: Callable[[], str], cure: str, *work: Any) -> None:
        filler = running.filler

        def checked() -> bool:
            if self.session_closed or (filler and filler.is_dismissed()):
                raise self._error(errors.CancelledError, "is no longer in use: its session or its runner has ended.")
            return attempt()

        try:
            if filler:
                filler.starved_of = self
            wait(checked, *work)
        except TimeoutError:
            raise self._error(errors.DeadlineExceededError, f"{state()}, and the run has timed out.") from None
        except Hopeless as hopeless:
            problem = f"{state()}, and no other thread can {cure}. TensorFlow would wait for ever."
            if hopeless.args[0]:
                problem += " One is waiting for a variable that a waiting run changes: change it in a run of its own."
            raise self._error(Stuck if threading.main_thread().is_alive() else errors.CancelledError, problem) from None
        finally:
            if filler:
                filler.starved_of = None

    def _lacks_runners(self) -> bool:
        is_unused = not (self.fillers or self.items or self.taken or self.is_closed)
        return is_unused and self.op in self.op.graph.extra(HaveRunners)

    def _ran_out(self, count: int) -> BaseException:
        if self.failure and not self.tells_coordinator:
            return self.failure
        problem = f"is closed and has insufficient elements (requested {count}, current size {len(self.items)})."
        if self.failure:
            problem += f" It was closed because of this {type(self.failure).__name__}:\n{self.failure}"
        return self._error(errors.OutOfRangeError, problem)

    def _error(self, kind: type[errors.OpError], problem: str) -> errors.OpError:
        message = f"The queue '{self.op.name}' {problem}\n  the queue was built at {self.op.origin.quoted()}"
        if self._lacks_runners() and not self.session_closed:
            message += (
                "\nIts queue runner has not been started in this session. "
                "Call tf.train.start_queue_runners(sess) after building the whole pipeline, and before this run."
            )
        return kind(None, self.op, message)


class _Preview(QueueState):
    """Gives what a queue would give next. It has that queue gather enough, and takes from a copy."""

    def __init__(self, original: QueueState) -> None:
        super().__init__(original.op)
        self.original, self.fillers = original, original.fillers
        with lock:
            self.items, self.copied = original.items.copy(), len(original.items)
            self.seeds, self.taken, self.is_closed = original.seeds, original.taken, original.is_closed

    def close(self) -> None:
        """The runners are the original's."""

    def put(self, elements: Iterable[Element]) -> None:
        self.items.extend(elements)

    def gather(self, least: int, ideal: int, use: Callable[[], None]) -> None:
        original, gone = self.original, self.copied - len(self.items)

        def catch_up() -> None:
            self.items.extend(islice(original.items, self.copied, None))
            self.copied = len(original.items)
            self.failure, self.tells_coordinator = original.failure, original.tells_coordinator
            use()

        original.gather(least + gone, ideal + gone, catch_up)

"""Queue runners, which keep a queue full by running its enqueue ops over and over.

Python threads that take turns are slow, so a run that finds a queue short runs those ops itself (QueueState.refill).
A runner's own threads fill the queue only while nothing is being taken from it.
"""

import sys
import threading
import time
from collections import deque
from collections.abc import Iterable, Sequence
from operator import methodcaller
from typing import Any

import numpy as np

from minigraph.core.graph import errors
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.context import session_or_default
from minigraph.core.graph.graph import Operation, ancestors
from minigraph.core.graph.scopes import get_default_graph
from minigraph.core.ops.rules import require
from minigraph.core.run.request import Request
from minigraph.core.run.session import Session
from minigraph.core.run.transfers import exhaust
from minigraph.data.queues.coordinator import Coordinator
from minigraph.data.queues.ops import DEQUEUE, DEQUEUE_MANY, DEQUEUE_UP_TO, QueueBase
from minigraph.data.queues.state import HaveRunners, Stuck, running
from minigraph.data.queues.waiting import POLL, Helper, changed, lock, nothing_to_do
from minigraph.ops.effects.python import PY_FUNC
from minigraph.ops.helpers.composing import refuse

_TRY, _RELEASE = methodcaller("acquire", False), methodcaller("release")


class _Job:
    """One enqueue op in one session."""

    def __init__(self, sess: Session, fetch: Any) -> None:
        element = sess.graph.as_graph_element(fetch)
        self.sess, self.op = sess, element if isinstance(element, Operation) else element.op
        behind = ancestors([self.op])
        takers = [op for op in behind if op.definition in (DEQUEUE, DEQUEUE_MANY, DEQUEUE_UP_TO)]
        self.calls_python = any(op.definition is PY_FUNC for op in behind)
        self.sources: list[Any] = [sess.resources[op.inputs[0].op] for op in takers]
        self._request: tuple[int, Request] | None = None

    def has_input(self) -> bool:
        return all(queue.items or queue.fillers or queue.is_closed for queue in self.sources)

    def request(self) -> Request:
        """Not through Session.run, so that the debugger passes it by."""
        graph = self.sess.graph
        if not self._request or self._request[0] != graph.revision:
            self.sess.check_open()
            self._request = graph.revision, Request(graph, [self.op], [], self.sess.resources)
        return self._request[1]


class _Filler:
    """Runs some jobs in rotation, in one thread at a time, so that their order does not depend on timing."""

    def __init__(self, runner: "QueueRunner", sess: Session, coord: Coordinator | None, jobs: Sequence[_Job]) -> None:
        self.runner, self.sess, self.coord, self.jobs = runner, sess, coord, deque(jobs)
        self.queue: Any = sess.resources[runner.queue.queue_ref.op]
        self.is_steady = not any(job.calls_python for job in jobs)
        self.starved_of: Any = None  # the queue on which its job is waiting
        self.threads: list[Helper] = []
        self.ended = threading.Event()
        self._turn = threading.Lock()

    def can_run(self) -> bool:
        return not self.ended.is_set() and any(job.has_input() for job in list(self.jobs))

    def is_dismissed(self) -> bool:
        is_left_over = isinstance(threading.current_thread(), Helper) and not threading.main_thread().is_alive()
        return self.ended.is_set() or is_left_over or bool(self.coord and self.coord.should_stop())

    def step(self) -> bool:
        """Run the next job, unless that means waiting for a lock. True if anything has changed."""
        held: list[Any] = []
        releasing, outer = map(_RELEASE, held), running.filler
        try:
            held.extend(filter(_TRY, [self._turn]))
            if not held or self.ended.is_set():
                return False
            if self.coord and self.coord.should_stop():
                return self._finish(self.coord.error)
            running.filler = self
            return self._run_next(held)
        finally:
            running.filler = outer
            exhaust(releasing)

    def _run_next(self, held: list[Any]) -> bool:
        for _ in self.jobs:
            if self.jobs[0].has_input():
                break
            self.jobs.rotate(-1)
        else:
            return False
        try:
            request = self.jobs[0].request()
            held.extend(filter(_TRY, request.locks))
            if len(held) <= len(request.locks):
                return False
            request.program()
            self.jobs.rotate(-1)
        except Exception as error:
            is_lending_a_hand = threading.current_thread() not in self.threads
            if is_lending_a_hand and isinstance(error, Stuck | errors.DeadlineExceededError):
                raise  # it is that run's problem, and not the runner's
            self.jobs.popleft()
            self._give_up(error)
        return True

    def _give_up(self, error: Exception) -> None:
        is_expected = isinstance(error, self.runner.queue_closed_exception_types) or self.queue.is_closed
        if self.is_dismissed():
            self._finish(self.coord and self.coord.error)
        elif not is_expected:
            if vars(error).setdefault("runner", self.runner) is self.runner:  # and not one upstream, which has said so
                print(f"minigraph: the runner of the queue '{self.runner.name}' stopped. {error}", file=sys.stderr)
            if self.coord:
                self.coord.request_stop(error)
            else:
                self.runner.exceptions_raised.append(error)
            self._finish(error)
        elif not self.jobs:
            self._finish(cancel=False)

    def _finish(self, failure: Any = None, cancel: bool = True) -> bool:
        """The last of a runner's fillers to run out closes the queue. Any of them cancels it."""
        with lock:
            self.ended.set()
            self.queue.tells_coordinator = bool(self.coord)
            is_last = all(other.ended.is_set() for other in self.queue.fillers if other.runner is self.runner)
            if is_last or cancel:
                self.queue.shut(cancel, failure)
            changed()
        return True

    def serve(self) -> None:
        """A thread's life. One that calls a py_func does not hold back, as that may wait for a disk or a clock."""
        queue, taken = self.queue, self.queue.taken
        with np.errstate(all="ignore"):
            while not self.ended.wait(POLL) and threading.main_thread().is_alive():
                is_locked_out = False
                while self._has_work() and (not self.is_steady or (taken == queue.taken and not queue.wanted)):
                    if is_locked_out := not self.step():
                        break
                    with lock:
                        changed()  # its turn is over
                    time.sleep(0)  # or else the script would wait 5 ms for the interpreter after each NumPy call
                with lock:
                    if is_locked_out or not self._has_work():
                        nothing_to_do()
                taken = queue.taken

    def _has_work(self) -> bool:
        if not threading.main_thread().is_alive():
            return False
        return self.is_dismissed() or (not self.queue.pending and self.can_run())

    def end(self) -> None:
        self.ended.set()
        for thread in self.threads:
            if thread.is_alive() and thread is not threading.current_thread():
                thread.join(1)


class _Thread(Helper):
    """The first of a filler's threads does all that is left to threads. Scripts expect to be given the others too."""

    def __init__(self, filler: _Filler, name: str, daemon: bool) -> None:
        super().__init__(name=f"QueueRunnerThread-{filler.runner.name}-{name}", daemon=daemon)
        self.filler, self.is_spare = filler, bool(filler.threads)
        filler.threads.append(self)

    def start(self) -> None:
        with lock:
            if not self.is_spare:
                self.filler.queue.fillers.append(self.filler)
            changed()
        super().start()

    def run(self) -> None:
        if not self.is_spare:
            self.filler.serve()
        while not self.filler.ended.wait(10 * POLL) and threading.main_thread().is_alive():
            pass


class QueueRunner:
    """Runs each of `enqueue_ops` until it raises OutOfRangeError, and then closes the queue."""

    def __init__(
        self,
        queue: Any = None,
        enqueue_ops: Iterable[Any] | None = None,
        close_op: None = None,
        cancel_op: None = None,
        queue_closed_exception_types: tuple[type[Exception], ...] | None = None,
        queue_runner_def: None = None,
        import_scope: str | None = None,
    ) -> None:
        refuse("QueueRunner", close_op=close_op, cancel_op=cancel_op, queue_runner_def=queue_runner_def)
        require(isinstance(queue, QueueBase) and enqueue_ops, "Must provide queue and enqueue_ops.")
        self.queue, self.name, self.enqueue_ops = queue, queue.name, list(enqueue_ops or ())
        self.close_op, self.cancel_op = queue.close(), queue.close(cancel_pending_enqueues=True)
        self.queue_closed_exception_types = queue_closed_exception_types or (errors.OutOfRangeError,)
        self.exceptions_raised: list[Exception] = []  # with no coordinator to tell
        queue.queue_ref.graph.extra(HaveRunners).add(queue.queue_ref.op)

    def create_threads(
        self, sess: Session, coord: Coordinator | None = None, daemon: bool = False, start: bool = False
    ) -> list[threading.Thread]:
        """A thread for each op, and one more with a coordinator. None if they are running in this session already."""
        sess.check_open()
        jobs = [_Job(sess, op) for op in self.enqueue_ops]
        shared = _Filler(self, sess, coord, jobs)
        if any(filler.runner is self and not filler.ended.is_set() for filler in shared.queue.fillers):
            return []
        fillers = [shared if shared.is_steady else _Filler(self, sess, coord, [job]) for job in jobs]
        threads: list[threading.Thread] = [_Thread(each, job.op.name, daemon) for each, job in zip(fillers, jobs)]
        if coord:
            threads.append(_Thread(fillers[0], "close_on_stop", daemon))
        for thread in threads:
            if coord:
                coord.register_thread(thread)
            if start:
                thread.start()
        return threads


def add_queue_runner(qr: QueueRunner, collection: str = GraphKeys.QUEUE_RUNNERS) -> None:
    get_default_graph().add_to_collection(collection, qr)


def start_queue_runners(
    sess: Session | None = None,
    coord: Coordinator | None = None,
    daemon: bool = True,
    start: bool = True,
    collection: str = GraphKeys.QUEUE_RUNNERS,
) -> list[threading.Thread]:
    """Start all the runners that the graph has by now, and return their threads."""
    session = session_or_default(sess)
    if hasattr(session, "should_stop") and hasattr(session, "run"):  # a monitored session has started them
        return []
    if not isinstance(session, Session):
        raise TypeError(f"sess must be a tf.Session, not {session!r}. Did you mean coord=...?")
    runners = session.graph.get_collection(collection)
    threads = [thread for runner in runners for thread in runner.create_threads(session, coord, daemon)]
    for thread in threads if start else ():
        thread.start()
    return threads

"""Event files, which TensorBoard reads: tf.summary.FileWriter and tf.train.summary_iterator."""

import contextlib
import io
import os
import platform
import threading
import time
import warnings
from collections.abc import Iterator
from typing import Any, Self

from minigraph.core.graph import errors
from minigraph.core.graph.graph import Graph
from minigraph.storage import files, records
from minigraph.storage.graphdef import writing
from minigraph.storage.protos import DecodeError, Event, GraphDef, Summary
from minigraph.variables.global_step import step_number


class FileWriter:
    """Writes summaries and graphs to a new event file in `logdir`.

    Each event goes to the operating system at once, so nothing is lost if the script is killed or never calls
    `close()`. That leaves nothing for `max_queue`, `flush_secs` and `flush()` to do.
    """

    _file: io.FileIO | None = None

    def __init__(
        self,
        logdir: files.Path,
        graph: Any = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        graph_def: Any = None,
        filename_suffix: str | None = None,
        session: Any = None,
    ) -> None:
        self._lock = threading.Lock()
        self._logdir, self._suffix = os.fsdecode(logdir), filename_suffix or ""
        self.reopen()
        if graph is not None or graph_def is not None:
            self.add_graph(graph, graph_def=graph_def)

    def reopen(self) -> None:
        """Start a new file, if the writer is closed."""
        if self._file is not None:
            return
        try:
            self._file = _create(self._logdir, self._suffix)
        except OSError as error:
            raise files.failure(error, f"create an event file in {self._logdir!r}") from None
        self._write(Event(file_version="brain.Event:2"))

    def get_logdir(self) -> str:
        return self._logdir

    def add_summary(self, summary: Any, global_step: Any = None) -> None:
        """Write what running a summary op gave, or a `Summary`."""
        if not isinstance(summary, Summary) and type(summary).__name__ == "Summary":  # another library's class
            summary = summary.SerializeToString()
        if isinstance(summary, bytes):
            try:
                summary = Summary.FromString(summary)
            except DecodeError:
                raise DecodeError("These bytes are not the result of a summary op.") from None
        elif not isinstance(summary, Summary):
            raise TypeError(
                f"add_summary takes the result of sess.run(summary_op), or a tf.Summary, not {type(summary).__name__}."
            )
        self._write(Event(summary=summary), global_step)

    def add_graph(self, graph: Any, global_step: Any = None, graph_def: Any = None) -> None:
        """Write a Graph or a GraphDef, for TensorBoard's Graphs tab."""
        if graph is not None and graph_def is not None:
            raise ValueError("Pass only graph or graph_def, not both.")
        given = graph_def if graph is None else graph
        if isinstance(given, Graph):
            given = writing.graph_def(given, add_shapes=True)
        if not isinstance(given, GraphDef):
            raise TypeError(f"The graph must be a Graph or a GraphDef, such as sess.graph, not {type(given).__name__}.")
        self._write(Event(graph_def=given.SerializeToString()), global_step)

    def add_session_log(self, session_log: Any, global_step: Any = None) -> None:
        """Write a `SessionLog`. One with the status START hides the later steps of a run that crashed."""
        self._write(Event(session_log=session_log), global_step)

    def add_run_metadata(self, run_metadata: Any, tag: str, global_step: Any = None) -> None:
        """Record that a run was traced. minigraph does not profile, so TensorBoard has no timings to show for it."""
        self._write(Event(tagged_run_metadata={"tag": tag}), global_step)

    def add_event(self, event: Any) -> None:
        record = records.frame(event.SerializeToString())
        with self._lock:
            if self._file is None:
                warnings.warn("This FileWriter is closed, so the event is dropped. Call reopen() first.", stacklevel=4)
                return
            written = 0
            try:
                while written < len(record):  # a nearly full disk takes only part
                    written += self._file.write(record[written:])
            except OSError as error:
                self._file.truncate(self._file.seek(-written, os.SEEK_CUR))  # half a record would hide all later ones
                raise files.failure(error, f"write to {self._file.name!r}") from None

    def _write(self, event: Any, step: Any = None) -> None:
        event.wall_time = time.time()
        if step is not None:
            event.step = step_number(step)
        self.add_event(event)

    def flush(self) -> None:
        """Every event has been written already."""

    def close(self) -> None:
        with self._lock:
            if self._file is not None:
                self._file.close()
                self._file = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        if self._file is not None:  # many scripts never close their writer, and need no ResourceWarning
            self._file.close()


def _create(logdir: str, suffix: str) -> io.FileIO:
    os.makedirs(logdir or ".", exist_ok=True)
    stem = os.path.join(logdir, f"events.out.tfevents.{int(time.time())}.{platform.node()}")
    number = 0  # counts the writers that began in this second; TensorBoard reads files in name order
    while True:
        with contextlib.suppress(FileExistsError):
            return io.FileIO(f"{stem}.{number:04d}{suffix}", "x")
        number += 1


def summary_iterator(path: files.Path) -> Iterator[Any]:
    """The `Event` messages in an event file."""
    try:
        with open(path, "rb") as file:
            yield from map(Event.FromString, records.read(file, os.path.getsize(path)))
    except OSError as error:
        raise files.failure(error, f"read {os.fsdecode(path)!r}") from None
    except (ValueError, DecodeError) as error:
        raise errors.DataLossError(None, None, f"The event file {os.fsdecode(path)!r} is damaged: {error}") from None

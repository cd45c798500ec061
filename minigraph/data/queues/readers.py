"""Readers: each takes file names from a queue, and gives the records in those files one at a time."""

import copy
import threading
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from minigraph.core.graph.build import build, build_op, convert_to_tensor
from minigraph.core.graph.dtypes import ANY, INDEX, int64, string
from minigraph.core.graph.errors import NotFoundError
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, Spec
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.resource import Resource
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.rules import require
from minigraph.data import files
from minigraph.data.queues.ops import QueueBase, handle_op, nothing, stateful_op
from minigraph.data.queues.state import QueueState

Keyed = tuple[bytes, bytes]


class ReaderState(Resource):
    def __init__(self, op: Operation) -> None:
        self.op, self.lock = op, threading.Lock()
        self.close()

    def __repr__(self) -> str:
        return f"<reader '{self.op.name}'>"

    def close(self) -> None:
        self.names: deque[bytes] = deque()  # the file being read, and any that other threads took meanwhile
        self.records: Iterator[Keyed] | None = None  # None: open the file, and skip to the position
        self.position = self.produced = self.completed = 0

    def copy(self) -> "ReaderState":
        with self.lock:
            twin = copy.copy(self)
            twin.names, twin.records = self.names.copy(), None
        return twin

    def read(self, queue: QueueState) -> Keyed:
        while not (found := self.next_in_file()):
            if not self.names:
                element, *_ = queue.take(1)  # which may wait, so not with the lock
                require(len(element) == 1 and isinstance(element[0], bytes), "its queue must hold single file names")
                self.names.append(element[0])
        return found

    def next_in_file(self) -> Keyed | None:
        with self.lock:
            if not self.names:
                return None
            # A generator that Ctrl-C interrupts is spent, so it is put back only if it has given a record.
            records, self.records = self.records or islice(self._open(self.names[0]), self.position, None), None
            try:
                found = next(records, None)
            except NotFoundError:  # as in TensorFlow, the next read goes on to the next file
                self.names.popleft()
                raise
            if found:
                self.records, self.position, self.produced = records, self.position + 1, self.produced + 1
            else:
                self.names.popleft()
                self.position, self.completed = 0, self.completed + 1
            return found

    def _open(self, name: bytes) -> Iterator[Keyed]:
        attrs = self.op.attrs
        if self.op.definition is WHOLE_FILE:
            with files.opened(name) as file:
                yield name, file.read()
        elif self.op.definition is FIXED_LENGTH:
            sizes = attrs["record_bytes"], attrs["header_bytes"], attrs["footer_bytes"], attrs["hop_bytes"]
            for index, record in enumerate(files.fixed_length_records(name, *sizes, attrs["encoding"])):
                yield b"%s:%d" % (name, index), record
        else:
            records = files.lines if self.op.definition is TEXT_LINE else files.tf_records
            for record in records(name, *attrs.values()):
                yield b"%s:%d" % (name, record.place[2]), record


def read(reader: Array, queue: Array) -> list[Array]:
    key, value = reader[()].read(queue[()])
    return [np.array(key, object), np.array(value, object)]


def read_up_to(reader: Array, queue: Array, count: Array) -> list[Array]:
    """Fewer at the end of a file."""
    found = [reader[()].read(queue[()])] if count > 0 else []
    found += islice(iter(reader[()].next_in_file, None), max(int(count) - 1, 0))
    return list(np.array(found, object).reshape(-1, 2).T)


def reset(reader: Array) -> list[Array]:
    with reader[()].lock:
        reader[()].close()
    return []


def _count(reader: Spec) -> Spec:
    return Spec(int64, ())


TEXT_LINE = handle_op("TextLineReaderV2", ReaderState)
WHOLE_FILE = handle_op("WholeFileReaderV2", ReaderState)
FIXED_LENGTH = handle_op("FixedLengthRecordReaderV2", ReaderState)
TF_RECORD = handle_op("TFRecordReaderV2", ReaderState)
READ = stateful_op("ReaderReadV2", read, lambda *inputs: [Spec(string, ())] * 2, "read({0}, {1})", {"queue": ANY})
READ_UP_TO = stateful_op(
    "ReaderReadUpToV2",
    read_up_to,
    lambda *inputs: [Spec(string, (None,))] * 2,
    "read({0}, {1}, ≤ {2})",
    {"queue": ANY, "num_records": INDEX},
)
RESET = stateful_op("ReaderResetV2", reset, nothing, "reset({0})")
PRODUCED = stateful_op("ReaderNumRecordsProducedV2", lambda x: np.int64(x[()].produced), _count, "records({0})")
COMPLETED = stateful_op("ReaderNumWorkUnitsCompletedV2", lambda x: np.int64(x[()].completed), _count, "files({0})")


class ReaderReadV2(NamedTuple):
    key: Tensor
    value: Tensor


class ReaderReadUpToV2(NamedTuple):
    keys: Tensor
    values: Tensor


def _handle_of(queue: Any) -> Any:
    if not isinstance(queue, QueueBase | Tensor):
        raise TypeError(f"A reader takes a queue of file names, not {queue!r}. Use tf.train.string_input_producer.")
    return getattr(queue, "queue_ref", queue)


class ReaderBase:
    reader_ref: Tensor

    def read(self, queue: Any, name: str | None = None) -> ReaderReadV2:
        """The next record, and a key that says where it came from."""
        return ReaderReadV2(*build_op(READ, [self.reader_ref, _handle_of(queue)], name).outputs)

    def read_up_to(self, queue: Any, num_records: TensorLike, name: str | None = None) -> ReaderReadUpToV2:
        with name_scope(name, READ_UP_TO.type, [self.reader_ref]) as scope:
            inputs = [self.reader_ref, _handle_of(queue), convert_to_tensor(num_records, int64, "num_records")]
            return ReaderReadUpToV2(*build_op(READ_UP_TO, inputs, scope).outputs)

    def num_records_produced(self, name: str | None = None) -> Tensor:
        return build(PRODUCED, self.reader_ref, name=name)

    def num_work_units_completed(self, name: str | None = None) -> Tensor:
        return build(COMPLETED, self.reader_ref, name=name)

    def reset(self, name: str | None = None) -> Operation:
        return build_op(RESET, [self.reader_ref], name)


def _sizes(**given: int | None) -> dict[str, Any]:
    for key, size in given.items():
        require((size or 0) >= 0, f"{key} cannot be {size}.")
    return {key: int(size or 0) for key, size in given.items()}


class TextLineReader(ReaderBase):
    def __init__(self, skip_header_lines: int | None = None, name: str | None = None) -> None:
        self.reader_ref = build(TEXT_LINE, name=name, **_sizes(skip_header_lines=skip_header_lines))


class WholeFileReader(ReaderBase):
    def __init__(self, name: str | None = None) -> None:
        self.reader_ref = build(WHOLE_FILE, name=name)


class FixedLengthRecordReader(ReaderBase):
    def __init__(
        self,
        record_bytes: int,
        header_bytes: int | None = None,
        footer_bytes: int | None = None,
        hop_bytes: int | None = None,
        name: str | None = None,
        encoding: str | None = None,
    ) -> None:
        require(record_bytes > 0, f"record_bytes cannot be {record_bytes}.")
        ends = _sizes(header_bytes=header_bytes, footer_bytes=footer_bytes)
        sizes = _sizes(record_bytes=record_bytes, hop_bytes=hop_bytes)
        self.reader_ref = build(FIXED_LENGTH, name=name, encoding=files.checked_compression(encoding), **ends, **sizes)


class TFRecordReader(ReaderBase):
    def __init__(self, name: str | None = None, options: Any = None) -> None:
        self.reader_ref = build(TF_RECORD, name=name, compression_type=files.checked_compression(options))

"""The records in a file: lines of text, TFRecords, or pieces of one length. Each remembers where it came from."""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

from minigraph.core.graph import errors
from minigraph.core.ops.rules import require
from minigraph.storage import records
from minigraph.storage.files import Path, failure


class Record(bytes):
    """Bytes that know their place. Arrays of strings hold references, so it survives batches and queues.

    NumPy takes a subclass of bytes for a number unless told `dtype=object`, so users only ever get plain bytes.
    """

    place: tuple[str, str, int]  # such as ("iris.csv", "line", 7)


def _placed(data: bytes, *place: Any) -> Record:
    record = Record(data)
    record.place = place
    return record


def place_of(record: bytes, index: int) -> str:
    """For an error about the record at `index` in an op's input."""
    return "{1} {2} of {0!r}".format(*record.place) if isinstance(record, Record) else f"record {index}"


def checked_compression(compression: Any) -> str:
    """From its name, a TFRecordCompressionType or TFRecordOptions."""
    given = getattr(compression, "compression_type", compression)
    name = os.fsdecode({1: "ZLIB", 2: "GZIP"}.get(given, given) or "")
    if name not in ("", "GZIP", "ZLIB"):
        raise ValueError(f"The compression must be '', 'GZIP' or 'ZLIB', not {name!r}.")
    return name


@contextmanager
def opened(path: Path, compression: str | bytes | None = None) -> Iterator[Any]:
    """A file to read bytes from. Inside, a ValueError means that it is damaged."""
    name, compression = os.fsdecode(path), checked_compression(compression)
    try:
        with (gzip.open if compression == "GZIP" else open)(name, "rb") as file:
            yield io.BytesIO(zlib.decompress(file.read())) if compression == "ZLIB" else file
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        message = f"The file {name!r} is damaged, or is not of the kind or compression expected: {error}."
        raise errors.DataLossError(None, None, message) from None
    except OSError as error:
        raise failure(error, f"read {name!r}") from None


def lines(path: Path, skip_header: int = 0, compression: str | bytes | None = None) -> Iterator[Record]:
    """As in TensorFlow, carriage returns are dropped. So is the byte order mark that spreadsheets write."""
    name = os.fsdecode(path)
    with opened(name, compression) as file:
        first = file.readline().removeprefix(codecs.BOM_UTF8)
        if not first.endswith(b"\n"):  # an old Mac's file, which TensorFlow would take for one line
            first = first.replace(b"\r", b"\n")
        for number, line in islice(enumerate(chain(io.BytesIO(first), file), 1), skip_header, None):
            if line := line.replace(b"\r", b""):
                yield _placed(line.removesuffix(b"\n"), name, "line", number)


def tf_records(path: Path, compression: str | bytes | None = None) -> Iterator[Record]:
    name, start = os.fsdecode(path), 0
    with opened(name, compression) as file:
        for data in records.read(file, sys.maxsize if compression else os.path.getsize(name)):
            end = file.tell()
            yield _placed(data, name, "the record at byte", start)
            start = end
        if file.tell() != start:
            raise ValueError(f"the record at byte {start} is cut short")


def fixed_length_records(
    path: Path,
    record_bytes: int,
    header_bytes: int = 0,
    footer_bytes: int = 0,
    hop_bytes: int = 0,
    compression: str | bytes | None = None,
    exact: bool = False,
) -> Iterator[Record]:
    """Records start `hop_bytes` apart, or else end to end. Bytes left over are ignored, unless `exact`."""
    name = os.fsdecode(path)
    require(record_bytes > 0 and min(header_bytes, footer_bytes) >= 0, "a record needs a byte, and no size is negative")
    with opened(name, compression) as file:
        end = file.seek(0, os.SEEK_END) - footer_bytes
        if exact and (spare := (end - header_bytes) % record_bytes):
            problem = f"The file {name!r} ends in part of a record: {spare} of {record_bytes} bytes, at byte"
            raise errors.InvalidArgumentError(None, None, f"{problem} {end - spare}.")
        for start in range(header_bytes, end - record_bytes + 1, hop_bytes or record_bytes):
            file.seek(start)
            yield _placed(file.read(record_bytes), name, "the record at byte", start)

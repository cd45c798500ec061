"""`tf.python_io`: write and read TFRecord files, with no graph."""

import zlib
from collections.abc import Iterator
from typing import Any, Self

from minigraph.core.graph import errors
from minigraph.core.graph.arrays import as_bytes
from minigraph.data.files import checked_compression, tf_records
from minigraph.gfile import GFile
from minigraph.namespace import publish
from minigraph.storage.files import Path
from minigraph.storage.records import frame

__all__ = ["TFRecordCompressionType", "TFRecordOptions", "TFRecordWriter", "tf_record_iterator"]


class TFRecordCompressionType:
    NONE, ZLIB, GZIP = range(3)


class TFRecordOptions:
    def __init__(self, compression_type: Any = None) -> None:
        """TensorFlow's other options tune zlib, and minigraph does not have them."""
        self.compression_type = compression_type


class TFRecordWriter:
    def __init__(self, path: Path, options: Any = None) -> None:
        window_bits = {"ZLIB": 15, "GZIP": 31}.get(checked_compression(options))
        self._compressor = zlib.compressobj(wbits=window_bits) if window_bits else None
        file = GFile(path, "wb")
        file.write(b"")  # so that the file is there, or the error comes, at once
        self._file: GFile | None = file

    def _open_file(self) -> GFile:
        if not self._file:
            raise errors.FailedPreconditionError(None, None, "The TFRecordWriter is closed.")
        return self._file

    def write(self, record: bytes | str) -> None:
        if not isinstance(record, bytes | str):
            raise TypeError(f"A record is bytes, not {type(record).__name__}. Write example.SerializeToString().")
        file, framed = self._open_file(), frame(as_bytes(record))
        file.write(self._compressor.compress(framed) if self._compressor else framed)

    def flush(self) -> None:
        file = self._open_file()
        file.write(self._compressor.flush(zlib.Z_SYNC_FLUSH) if self._compressor else b"")
        file.flush()

    def close(self) -> None:
        if file := vars(self).get("_file"):
            self._file = None
            with file:
                file.write(self._compressor.flush() if self._compressor else b"")

    __del__ = close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def tf_record_iterator(path: Path, options: Any = None) -> Iterator[bytes]:
    """Each record in the file."""
    return (bytes(record) for record in tf_records(path, checked_compression(options)))


publish(__name__)

"""TensorFlow's V2 checkpoint, our format 2: the values' bytes in shard files, and an index that says where each is."""

import contextlib
import functools
import io
import math
import os
from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from minigraph.core.graph import errors
from minigraph.core.graph.dtypes import as_dtype
from minigraph.core.graph.opdef import Array
from minigraph.storage import files, protos
from minigraph.storage.checkpoint import table
from minigraph.storage.checksum import masked_crc
from minigraph.storage.graphdef.tensors import DTYPES, number_of

INDEX = ".index"
DRAFT = ".unfinished-checkpoint-"
_MOST_AXES = 64  # in NumPy
_VERSION = 1  # TensorFlow's own number for the layout of a V2 checkpoint


class Entry(NamedTuple):
    """What the index says of one value."""

    dtype: int  # a DataType, which minigraph may lack
    shape: tuple[int, ...]
    partitioned: bool = False
    shard: int = 0
    offset: int = 0
    size: int = 0
    checksum: int = 0

    @property
    def type_name(self) -> str:
        return str(protos.DataType.Name(self.dtype)) if self.dtype in protos.DataType.values() else f"DT_{self.dtype}"


def shard_path(prefix: str, shard: int, count: int) -> str:
    return f"{prefix}.data-{shard:05d}-of-{count:05d}"


def shard_count(prefix: str) -> int:
    """How many shards the index names, or 0 if it is missing or makes no sense."""
    try:
        with files.open_regular(prefix + INDEX) as file:
            return int(protos.BundleHeaderProto.FromString(next(table.decode(file.read()))[1]).num_shards)
    except (FileNotFoundError, ValueError, IndexError, StopIteration, protos.DecodeError):
        return 0


def write(prefix: str, values: Mapping[str, Array]) -> None:
    """Save so that at every moment the index and the shards that it names are a whole checkpoint, old or new.

    So the shard in use cannot be replaced. But its name includes the number of shards, which is in the index. To
    overwrite, go by way of a checkpoint of two shards, the second unused. The caller deletes the shards left behind.
    """
    final, interim = shard_path(prefix, 0, 1), shard_path(prefix, 0, 2)
    if shard_count(prefix) == 1:
        rows = _write_shard(interim, values)
        _write_index(prefix, rows, 2)
        try:
            os.remove(final)
            os.link(interim, final)
        except OSError:  # some file systems have no links
            _write_shard(final, values)
    else:
        rows = _write_shard(final, values)
    _write_index(prefix, rows, 1)


def _write_shard(path: str, values: Mapping[str, Array]) -> list[table.Row]:
    rows, offset = [], 0
    with files.replacing(path, DRAFT) as file:
        for name, value in sorted(values.items()):
            if value.dtype == object:
                lengths, text = [len(item) for item in value.flat], b"".join(value.flat)
                check, checksum = _string_checksums(lengths, text)
                size = file.write(b"".join(map(table.varint, lengths)) + check) + file.write(text)
            else:
                data = np.ascontiguousarray(value, value.dtype.newbyteorder("<"))
                size, checksum = file.write(data.data), masked_crc(data)
            entry = protos.BundleEntryProto(
                dtype=number_of(as_dtype(value.dtype)),
                shape={"dim": [{"size": length} for length in value.shape]},
                offset=offset,
                size=size,
                crc32c=checksum,
            )
            rows.append((name.encode(), entry.SerializeToString()))
            offset += size
    return rows


def _write_index(prefix: str, rows: list[table.Row], shards: int) -> None:
    header = protos.BundleHeaderProto(num_shards=shards, version={"producer": _VERSION})
    with files.replacing(prefix + INDEX, DRAFT) as file:
        file.write(table.encode([(b"", header.SerializeToString()), *rows]))


def _string_checksums(lengths: list[int], text: bytes) -> tuple[bytes, int]:
    """Strings are stored as their lengths, a check on those, and their text. Give that check, and one on the whole."""
    words = np.array(lengths, "<u4")
    check = masked_crc(words).to_bytes(4, "little")
    return check, masked_crc(words, check, text)


class Bundle:
    """An open checkpoint. Its files stay open, so a later save or deletion does not change what it reads."""

    def __init__(self, prefix: str, keep_open: Callable[[str], BinaryIO]) -> None:
        self._prefix, self._keep_open = prefix, keep_open
        for _ in range(20):
            with files.reading(prefix + INDEX), files.open_regular(prefix + INDEX) as index:
                self._count, self.entries = _parse_index(index.read(), prefix)
                self._shards: dict[int, tuple[BinaryIO, int]] = {}
                for shard in {entry.shard for entry in self.entries.values()}:
                    with contextlib.suppress(OSError):  # the index can be listed on its own
                        self._open(shard)
                if files.is_at(index, prefix + INDEX):
                    break  # or else a save came in between, and these may be its shards

    def _path(self, shard: int) -> str:
        return shard_path(self._prefix, shard, self._count)

    def _open(self, shard: int) -> tuple[BinaryIO, int]:
        file = self._keep_open(self._path(shard))
        return self._shards.setdefault(shard, (file, file.seek(0, os.SEEK_END)))

    def read(self, name: str) -> Array:
        entry = self.entries[name]
        try:
            return self._read(entry)
        except (OSError, ValueError, IndexError) as error:
            raise files.read_failure(error, self._path(entry.shard), f"reading {name}: ") from None

    def _read(self, entry: Entry) -> Array:
        dtype, (file, file_size) = DTYPES[entry.dtype].numpy, self._shards.get(entry.shard) or self._open(entry.shard)
        if entry.offset + entry.size > file_size:
            raise ValueError("it ends too soon")
        file.seek(entry.offset)
        if dtype.hasobject:
            value, checksum = _parse_strings(file.read(entry.size), entry.shape)
        else:
            value = np.empty(entry.shape, dtype)
            file.readinto(value)  # type: ignore[attr-defined]
            checksum = masked_crc(value)
        if checksum != entry.checksum or (dtype.kind == "b" and value.view(np.uint8).max(initial=0) > 1):
            raise ValueError("the value fails its checksum")
        return value if np.little_endian else value.byteswap(inplace=True)


def _parse_strings(data: bytes, shape: tuple[int, ...]) -> tuple[Array, int]:
    lengths, place = table.read_varints(data, 0, math.prod(shape))
    text = data[place + 4 :]
    if sum(lengths) != len(text):
        raise ValueError("the lengths of its strings do not add up")
    check, checksum = _string_checksums(lengths, text)
    if check != data[place : place + 4]:
        raise ValueError("the lengths of its strings fail their checksum")
    return np.array(list(map(io.BytesIO(text).read, lengths)), object).reshape(shape), checksum


def _parse_index(index: bytes, prefix: str) -> tuple[int, dict[str, Entry]]:
    rows = table.decode(index)
    key, value = next(rows, (None, b""))
    if key != b"":
        raise ValueError("it has no header")
    try:
        header = protos.BundleHeaderProto.FromString(value)
        if header.endianness:
            raise errors.UnimplementedError(None, None, f"{prefix!r} is big-endian, which minigraph cannot read.")
        if header.version.min_consumer > _VERSION or _VERSION in header.version.bad_consumers:
            raise errors.UnimplementedError(None, None, f"{prefix!r} has a newer format than this minigraph can read.")
        entries = {key.decode("utf-8", "backslashreplace"): _parse_entry(value) for key, value in rows}
    except protos.DecodeError as error:
        raise ValueError(error) from None
    if any(entry.partitioned for entry in entries.values()):  # the parts have keys of their own, which are not names
        entries = {name: entry for name, entry in entries.items() if name[0] != "\0"}
    last_shard, end = 0, 0
    for entry in sorted(entries.values(), key=attrgetter("shard", "offset", "size")):
        if entry.shard != last_shard:
            last_shard, end = entry.shard, 0
        # With no overlap, reading all the values takes no more memory than the shards' size.
        if not 0 <= entry.shard < header.num_shards or entry.offset < (end if entry.size else 0):
            raise ValueError("its values overlap, or lie outside the shards")
        end = max(end, entry.offset + entry.size)
    return header.num_shards, entries


def _parse_entry(data: bytes) -> Entry:
    entry: Any = protos.BundleEntryProto.FromString(data)
    dtype, size, partitioned = entry.dtype, entry.size, bool(entry.slices)
    shape = _checked_shape(entry.shape.SerializeToString(), 0 if partitioned else dtype, size)
    return Entry(dtype, shape, partitioned, entry.shard_id, entry.offset, size, entry.crc32c)


@functools.lru_cache  # a model's shapes repeat
def _checked_shape(data: bytes, dtype_number: int, size: int) -> tuple[int, ...]:
    """The shape, if that many elements can take `size` bytes."""
    dims = protos.TensorShapeProto.FromString(data).dim
    shape = tuple(dim.size for dim in dims[: _MOST_AXES + 1])
    count, dtype = math.prod(shape), DTYPES.get(dtype_number)
    if len(shape) > _MOST_AXES or min((size, *shape)) < 0 or (not count and math.prod(filter(None, shape)) > 2**32):
        raise ValueError(f"no value has the shape {shape} and {size} bytes")
    if dtype and (count > size if dtype.numpy.hasobject else count * dtype.size != size):
        raise ValueError(f"{dtype.name} of shape {shape} does not take {size} bytes")
    return shape

"""One checkpoint on disk: named arrays in a versioned npz, beside the marker files that scripts look for.

docs/checkpoints.md specifies the format.
"""

import contextlib
import functools
import io
import math
import os
import zipfile
from collections.abc import Collection, Iterator, Mapping
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from minigraph.core.graph import errors
from minigraph.core.graph.dtypes import as_dtype
from minigraph.core.graph.opdef import Array
from minigraph.storage import files

VERSION = 1
DATA, INDEX = ".data.npz", ".index"  # not plain ".npz", which could be a file of the user's own
_MARKER = b"This is a minigraph checkpoint. Its values are in the .data.npz file beside this one.\n"
_LONGEST_HEADER = 10 + 0xFFFF
_TENSORFLOW_MAGIC = bytes.fromhex("57fb808b247547db")  # ends a real .index file, and a checkpoint from before 0.12


def write(prefix: str, values: Mapping[str, Array], markers: Collection[str]) -> None:
    """Write the values, then a marker file for each suffix. All values are in one file, so one rename commits them."""
    members: dict[str, Any] = {}
    for name, value in values.items():
        if value.dtype == object:  # NumPy would pickle these, and its own byte strings drop trailing zeros
            members[f"string/{quote(name)}"] = np.frombuffer(b"".join(value.flat), np.uint8)
            members[f"length/{quote(name)}"] = np.fromiter(map(len, value.flat), np.int64).reshape(value.shape)
        else:
            members[f"value/{quote(name)}"] = value
    members = {"version": np.array(VERSION, np.int64), "members": np.array(list(members), np.bytes_), **members}
    # This is np.savez, which in NumPy 2.0 leaves the zip open after an error.
    with files.replacing(prefix + DATA) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in members.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    for suffix in markers:
        if _tail(prefix + suffix, len(_MARKER)) != _MARKER:
            with files.replacing(prefix + suffix, sync=False) as file:
                file.write(_MARKER)


def exists(prefix: str) -> bool:
    return os.path.isfile(prefix + DATA) or os.path.isfile(prefix + INDEX)


def remove(prefix: str, markers: Collection[str]) -> None:
    for suffix in (*markers, DATA):  # the data last, so that no marker promises what is gone
        with contextlib.suppress(FileNotFoundError):
            os.remove(prefix + suffix)


def is_tensorflows(prefix: str) -> bool:
    return _tail(prefix + INDEX if exists(prefix) else prefix, len(_TENSORFLOW_MAGIC)) == _TENSORFLOW_MAGIC


def _tail(path: str, size: int) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(-size, os.SEEK_END)
            return file.read()
    except OSError:
        return b""


def read(prefix: str, names: Collection[str] | None = None) -> dict[str, Array]:
    """The values with these names, or else all. The arrays may be read-only."""
    with _opened(prefix) as (archive, members):
        if missing := [name for name in names or () if name not in members]:
            raise not_found(prefix, missing, members)
        return {name: _read_value(archive, members[name]) for name in (members if names is None else names)}


def shapes(prefix: str) -> dict[str, list[int]]:
    """The shape of every value, without reading the values."""
    with _opened(prefix) as (archive, members):
        return {name: list(_read_array(archive, member, only_shape=True).shape) for name, member in members.items()}


@contextlib.contextmanager
def _opened(prefix: str) -> Iterator[tuple[zipfile.ZipFile, dict[str, str]]]:
    """The data file, and for each saved name the member that has its shape. What goes wrong inside counts as damage."""
    if is_tensorflows(prefix):
        message = (
            f"{prefix!r} was saved by real TensorFlow, whose checkpoints minigraph cannot read. Train again here, or "
            "read the values there with tf.train.load_variable and set them here with variable.load(value, session)."
        )
        raise errors.DataLossError(None, None, message)
    path = prefix + DATA
    try:
        file = open(path, "rb")  # noqa: SIM115 - failing to open the file is not damage
    except OSError as error:
        raise files.failure(error, f"read the checkpoint's values from {path!r}") from None
    try:
        with file, zipfile.ZipFile(file) as archive:
            # Reading takes no more memory than the file's size: members neither overlap nor are compressed.
            if sum(member.compress_size for member in archive.infolist()) > os.fstat(file.fileno()).st_size:
                raise ValueError("it is shorter than its contents")
            _check_version(_read_array(archive, "version").item(), prefix)
            members = [member.decode() for member in _read_array(archive, "members")]
            if {f"{member}.npy" for member in (*members, "version", "members")} != set(archive.namelist()):
                raise ValueError("its contents differ from its list of members")
            yield archive, {unquote(each.split("/", 1)[1]): each for each in members if not each.startswith("string/")}
    except (errors.OpError, MemoryError):
        raise
    except Exception as error:  # zipfile and NumPy's header parser answer bad bytes with a dozen exception types
        message = f"The checkpoint file {path!r} is damaged ({error}). Restore an earlier checkpoint, or a backup."
        raise errors.DataLossError(None, None, message) from None


def _check_version(version: int, prefix: str) -> None:
    if version > VERSION:
        message = f"{prefix!r} has format {version}, newer than this minigraph's {VERSION}. Upgrade minigraph."
        raise errors.UnimplementedError(None, None, message)
    if version != VERSION:
        raise ValueError(f"there never was a format {version}")


def _read_value(archive: zipfile.ZipFile, member: str) -> Array:
    array = _read_array(archive, member)
    if member.startswith("value/"):
        return array.astype(as_dtype(array.dtype).numpy, copy=False)  # in this machine's byte order
    text, lengths = _read_array(archive, member.replace("length", "string", 1)).tobytes(), array.ravel().tolist()
    if min(lengths, default=0) < 0 or sum(lengths) != len(text):
        raise ValueError(f"{member} does not add up")
    return np.array(list(map(io.BytesIO(text).read, lengths)), object).reshape(array.shape)


def _read_array(archive: zipfile.ZipFile, name: str, only_shape: bool = False) -> Array:
    """Unlike np.load, check the CRC before parsing, and allocate nothing on a header's word."""
    member = archive.getinfo(f"{name}.npy")
    if member.compress_type != zipfile.ZIP_STORED:
        raise ValueError(f"{name} is compressed")
    with archive.open(member) as file:
        data = file.read(_LONGEST_HEADER if only_shape else -1)
    start = 10 + int.from_bytes(data[8:10], "little")  # after 6 bytes of magic and 2 of version, the header's length
    shape, fortran_order, dtype = _parse_header(data[8:start])
    if not dtype.itemsize or math.prod(shape) * dtype.itemsize != member.file_size - start:
        raise ValueError(f"{name} is not as long as its shape says")
    if only_shape:
        return np.broadcast_to(0, shape)
    return np.frombuffer(data, dtype, offset=start).reshape(shape, order="F" if fortran_order else "C")


@functools.lru_cache  # parsing costs more than reading a small array, and a model's shapes repeat
def _parse_header(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    return np.lib.format.read_array_header_1_0(io.BytesIO(header))


def not_found(prefix: str, missing: list[str], saved: Collection[str]) -> errors.NotFoundError:
    message = (
        f"Key {some(missing)} not found in checkpoint {prefix!r}, which holds {some(sorted(saved))}. Variables are "
        "matched by name. If the model was built twice, call tf.reset_default_graph() first; to restore part of it, "
        "give the Saver a var_list."
    )
    return errors.NotFoundError(None, None, message)


def some(names: list[str]) -> str:
    return (", ".join(names[:10]) or "none") + (f" and {len(names) - 10} more" if len(names) > 10 else "")

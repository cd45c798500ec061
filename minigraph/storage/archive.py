"""One checkpoint on disk: named arrays in a versioned npz, beside the marker files that scripts look for.

docs/checkpoints.md specifies the format.
"""

import contextlib
import io
import math
import os
import zipfile
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from minigraph.graph import errors
from minigraph.graph.opdef import Array
from minigraph.storage import files

VERSION = 1
DATA, INDEX = ".data.npz", ".index"  # not plain ".npz", which could be a file of the user's own
_MARKER = b"This is a minigraph checkpoint. Its values are in the .data.npz file beside this one.\n"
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
    with files.replacing(prefix + DATA) as file:
        np.savez(file, version=np.int64(VERSION), members=np.array(list(members), np.bytes_), **members)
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
    """The values with these names, or else all. The arrays are read-only."""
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
            return _read_values(archive, prefix, names)
    except (errors.OpError, MemoryError):
        raise
    except Exception as error:  # zipfile and NumPy's header parser answer bad bytes with a dozen exception types
        message = f"The checkpoint file {path!r} is damaged ({error}). Restore an earlier checkpoint, or a backup."
        raise errors.DataLossError(None, None, message) from None


def _read_values(archive: zipfile.ZipFile, prefix: str, names: Collection[str] | None) -> dict[str, Array]:
    version = _read_array(archive, "version").item()
    if version > VERSION:
        message = (
            f"{prefix!r} has checkpoint format {version}, newer than this minigraph's {VERSION}. Upgrade minigraph."
        )
        raise errors.UnimplementedError(None, None, message)
    if version != VERSION:
        raise ValueError(f"there never was a format {version}")
    # Reading allocates no more than the file holds: nothing is compressed, and members cannot share their bytes.
    if sum(member.compress_size for member in archive.infolist()) > os.path.getsize(prefix + DATA):
        raise ValueError("it is shorter than its contents")
    members = {member.decode() for member in _read_array(archive, "members")}
    if {f"{member}.npy" for member in (*members, "version", "members")} != set(archive.namelist()):
        raise ValueError("its contents differ from its list of members")
    split = (member.split("/", 1) for member in sorted(members))
    saved = {unquote(key): (kind, key) for kind, key in split if kind != "length"}
    if missing := [name for name in names or () if name not in saved]:
        raise not_found(prefix, missing, saved)
    return {name: _read_value(archive, *saved[name]) for name in (saved if names is None else names)}


def _read_value(archive: zipfile.ZipFile, kind: str, key: str) -> Array:
    if kind != "string":
        value = _read_array(archive, f"value/{key}")
        if value.dtype.kind not in "biufc":
            raise ValueError(f"{key} does not hold numbers")
        return value.astype(value.dtype.newbyteorder("="), copy=False)
    text, lengths = _read_array(archive, f"string/{key}").tobytes(), _read_array(archive, f"length/{key}")
    sizes = lengths.ravel().tolist()
    if min(sizes, default=0) < 0 or sum(sizes) != len(text):
        raise ValueError(f"the lengths of the strings in {key} are wrong")
    return np.array(list(map(io.BytesIO(text).read, sizes)), object).reshape(lengths.shape)


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    """Unlike np.load, check the CRC first, and allocate nothing on a header's word."""
    member = archive.getinfo(f"{name}.npy")
    if member.compress_type != zipfile.ZIP_STORED or member.compress_size > os.path.getsize(str(archive.filename)):
        raise ValueError(f"{name} is compressed, or longer than the file")
    data = archive.read(member)
    header = io.BytesIO(data)
    np.lib.format.read_magic(header)
    shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(header)
    if not dtype.itemsize or math.prod(shape) * dtype.itemsize != len(data) - header.tell():
        raise ValueError(f"{name} is not as long as its shape says")
    return np.frombuffer(data, dtype, offset=header.tell()).reshape(shape, order="F" if fortran_order else "C")


def not_found(prefix: str, missing: list[str], saved: Collection[str]) -> errors.NotFoundError:
    message = (
        f"Key {some(missing)} not found in checkpoint {prefix!r}, which holds {some(sorted(saved))}. Variables are "
        "matched by name. If the model was built twice, call tf.reset_default_graph() first; to restore part of it, "
        "give the Saver a var_list."
    )
    return errors.NotFoundError(None, None, message)


def some(names: list[str]) -> str:
    return (", ".join(names[:10]) or "none") + (f" and {len(names) - 10} more" if len(names) > 10 else "")

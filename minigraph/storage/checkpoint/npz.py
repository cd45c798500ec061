"""Read format 1, which minigraph 0.1 wrote: an uncompressed zip of .npy arrays, with a line of text for an index."""

import contextlib
import io
import math
import os
import zipfile
from collections.abc import Callable, Iterator
from typing import BinaryIO
from urllib.parse import unquote

import numpy as np

from minigraph.core.graph.dtypes import as_dtype, string
from minigraph.core.graph.opdef import Array
from minigraph.storage import files
from minigraph.storage.checkpoint.bundle import INDEX, Entry
from minigraph.storage.graphdef.tensors import number_of

DATA = ".data.npz"
_MARKER = b"This is a minigraph checkpoint."


def is_current(prefix: str) -> bool:
    """Whether the prefix has format 1. A real index means a later save, even if that left the old values behind."""
    if not os.path.isfile(prefix + INDEX):
        return os.path.isfile(prefix + DATA)
    with files.reading(prefix + INDEX), open(prefix + INDEX, "rb") as file:
        start = file.read(len(_MARKER))
    return start == _MARKER or (not start and os.path.isfile(prefix + DATA))  # a power cut could leave it empty


class Archive:
    """An open checkpoint. A value is in "value/NAME", or if it has strings in "length/NAME" and "string/NAME"."""

    def __init__(self, prefix: str, keep_open: Callable[[str], BinaryIO]) -> None:
        self._path = prefix + DATA
        with self._reading():
            file = keep_open(self._path)
            self._zip = zipfile.ZipFile(file)
            if sum(member.compress_size for member in self._zip.infolist()) > file.seek(0, os.SEEK_END):
                raise ValueError("it is shorter than its contents")
            members = [member.decode() for member in self._array("members")]
            listed = {f"{member}.npy" for member in (*members, "version", "members")}
            if self._array("version") != 1 or listed != set(self._zip.namelist()):
                raise ValueError("its contents differ from its list of members")
            self._members = {unquote(each.split("/", 1)[1]): each for each in members if not each.startswith("string/")}
            self.entries = {}
            for name, member in self._members.items():
                array = self._array(member, only_header=True)
                dtype = as_dtype(array.dtype.name) if member.startswith("value/") else string
                self.entries[name] = Entry(number_of(dtype), array.shape)

    def read(self, name: str) -> Array:
        member = self._members[name]
        with self._reading():
            array = self._array(member)
            if member.startswith("value/"):
                return array.astype(array.dtype.name, order="C")
            text, lengths = self._array(member.replace("length", "string", 1)).tobytes(), array.ravel().tolist()
            if min(lengths, default=0) < 0 or sum(lengths) != len(text):
                raise ValueError(f"{member} does not add up")
            return np.array(list(map(io.BytesIO(text).read, lengths)), object).reshape(array.shape)

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        with files.reading(self._path):
            try:
                yield
            except (FileNotFoundError, PermissionError, MemoryError):
                raise
            except Exception as error:  # zipfile and NumPy answer bad bytes with a dozen exception types
                raise ValueError(error) from None

    def _array(self, name: str, only_header: bool = False) -> Array:
        """Unlike np.load, allocate nothing on a header's word."""
        member = self._zip.getinfo(f"{name}.npy")
        if member.compress_type != zipfile.ZIP_STORED:
            raise ValueError(f"{name} is compressed")
        with self._zip.open(member) as file:
            data = file.read(10 + 0xFFFF if only_header else -1)
        start = 10 + int.from_bytes(data[8:10], "little")  # the header's length follows the magic and the version
        shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(io.BytesIO(data[8:start]))
        if not dtype.itemsize or math.prod(shape) * dtype.itemsize != member.file_size - start:
            raise ValueError(f"{name} is not as long as its shape says")
        if only_header:
            return np.broadcast_to(np.zeros((), dtype.name), shape)
        return np.frombuffer(data, dtype, offset=start).reshape(shape, order="F" if fortran_order else "C")

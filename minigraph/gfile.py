"""`tf.gfile`: TensorFlow's file functions, for local files. They raise its errors in place of OSError."""

import contextlib
import glob
import os
import re
import shutil
import stat
from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple, Self

from minigraph.core.graph import errors
from minigraph.namespace import publish
from minigraph.storage.files import Path, failure

__all__ = [
    "Copy", "DeleteRecursively", "Exists", "FastGFile", "GFile", "Glob", "IsDirectory", "ListDirectory", "MakeDirs",
    "MkDir", "Open", "Remove", "Rename", "Stat", "Walk",
]  # fmt: skip


def _local(path: Path) -> str:
    name = os.fsdecode(path).removeprefix("file://")
    if re.match(r"[A-Za-z]\w+://", name):
        raise errors.UnimplementedError(None, None, f"minigraph has only local files, so download {name!r} first.")
    return name


@contextlib.contextmanager
def _trying(action: str, path: Path) -> Iterator[str]:
    try:
        yield _local(path)
    except OSError as error:
        raise failure(error, f"{action} {os.fsdecode(path)!r}") from None


class GFile:
    """A file that opens on first use. Reading and writing each have their own position, and sizes count bytes.

    Without "b" in the mode, what is read is decoded as UTF-8. Unless it has "a", the first write empties the file.
    """

    def __init__(self, name: Path, mode: str = "r") -> None:
        if mode.replace("b", "") not in ("r", "w", "a", "r+", "w+", "a+"):
            raise errors.InvalidArgumentError(None, None, f"The mode must be r, w, a, r+, w+ or a+, not {mode!r}.")
        self.name, self.mode = name, mode
        self._open: dict[str, IO[bytes]] = {}

    @contextlib.contextmanager
    def _file(self, action: str) -> Iterator[IO[bytes]]:
        if "+" not in self.mode and ("r" in self.mode) != (action == "read"):
            raise errors.PermissionDeniedError(None, None, f"Cannot {action} {self.name!r} in mode {self.mode!r}.")
        with _trying(action, self.name) as path:
            if action not in self._open:
                mode = "rb" if action == "read" else "ab" if "a" in self.mode else "wb"
                self._open[action] = open(path, mode)  # noqa: SIM115 - close() closes it
            yield self._open[action]

    def _decoded(self, data: bytes) -> Any:
        return data if "b" in self.mode else data.decode()

    def read(self, n: int = -1) -> Any:
        with self._file("read") as file:
            return self._decoded(file.read(n))

    def readline(self) -> Any:
        """As in TensorFlow, this drops carriage returns, even in binary mode."""
        with self._file("read") as file:
            return self._decoded(file.readline().replace(b"\r", b""))

    def readlines(self) -> list[Any]:
        return list(self)

    def write(self, file_content: str | bytes) -> None:
        with self._file("write") as file:
            file.write(file_content.encode() if isinstance(file_content, str) else file_content)

    def seek(self, offset: int | None = None, whence: int = 0, position: int | None = None) -> None:
        """`position` is the old name of `offset`."""
        if (offset is None) == (position is None):
            raise TypeError("seek() takes one of offset and position.")
        with self._file("read") as file:
            size = self.size()
            start = {os.SEEK_SET: 0, os.SEEK_CUR: file.tell(), os.SEEK_END: size}.get(whence)
            if start is None or (place := start + (offset or position or 0)) < 0:
                raise errors.InvalidArgumentError(None, None, f"Cannot seek to {offset or position} from {whence=}.")
            if file.seek(min(place, size)) < place:
                raise errors.OutOfRangeError(None, None, f"{self.name!r} ends before byte {place}.")

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        with self._file("read" if "r" in self.mode or "+" in self.mode else "write") as file:
            return file.tell()

    def size(self) -> int:
        return Stat(self.name).length

    def flush(self) -> None:
        if "write" in self._open:
            with self._file("write") as file:
                file.flush()

    def close(self) -> None:
        with _trying("close", self.name), contextlib.ExitStack() as closing:
            while self._open:
                closing.enter_context(self._open.popitem()[1])

    def __next__(self) -> Any:
        if line := self.readline():
            return line
        raise StopIteration

    next = __next__

    def __iter__(self) -> Self:
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        for file in getattr(self, "_open", {}).values():  # scripts write GFile(path).read() and never close it
            file.close()


Open = FastGFile = GFile


class FileStatistics(NamedTuple):
    length: int
    mtime_nsec: int
    is_directory: bool


def Stat(filename: Path) -> FileStatistics:
    with _trying("find", filename) as path:
        status = os.stat(path)
    return FileStatistics(status.st_size, status.st_mtime_ns, stat.S_ISDIR(status.st_mode))


def Exists(filename: Path) -> bool:
    return os.path.exists(_local(filename))


def IsDirectory(dirname: Path) -> bool:
    return os.path.isdir(_local(dirname))


def MkDir(dirname: Path) -> None:
    with _trying("make", dirname) as path, contextlib.suppress(FileExistsError):
        os.mkdir(path or ".")


def MakeDirs(dirname: Path) -> None:
    with _trying("make", dirname) as path, contextlib.suppress(FileExistsError):
        os.makedirs(path or ".")


def ListDirectory(dirname: Path) -> list[str]:
    if not IsDirectory(dirname):
        raise errors.NotFoundError(None, None, f"There is no folder {os.fsdecode(dirname)!r}.")
    with _trying("list", dirname) as path:
        return os.listdir(path)


def Glob(filename: Path | Iterable[Path]) -> list[str]:
    """The paths that match a pattern, or any of several. The folder before the first wildcard must exist."""
    if not isinstance(filename, str | bytes | os.PathLike):
        return [path for pattern in filename for path in Glob(pattern)]
    pattern = _local(filename)
    folder = os.path.dirname(re.split(r"[*?[]", pattern)[0])
    Stat(folder or ".")
    if pattern and not folder:
        pattern = os.path.join(".", pattern)  # as TensorFlow spells the results
    return sorted(glob.glob(pattern.replace("[^", "[!"), include_hidden=True))


def Walk(top: Path, in_order: bool = True) -> Iterator[tuple[str, list[str], list[str]]]:
    return os.walk(_local(top), topdown=in_order, followlinks=True)


def Remove(filename: Path) -> None:
    with _trying("delete", filename) as path:
        os.remove(path)


def DeleteRecursively(dirname: Path) -> None:
    with _trying("delete", dirname) as path:
        shutil.rmtree(path)


def Rename(oldname: Path, newname: Path, overwrite: bool = False) -> None:
    with _trying("rename", oldname) as path:
        os.replace(path, _destination(newname, overwrite))


def Copy(oldpath: Path, newpath: Path, overwrite: bool = False) -> None:
    if IsDirectory(oldpath):
        raise errors.InvalidArgumentError(None, None, f"Copy takes a file, but {os.fsdecode(oldpath)!r} is a folder.")
    with _trying("copy", oldpath) as path, contextlib.suppress(shutil.SameFileError):
        shutil.copyfile(path, _destination(newpath, overwrite))


def _destination(path: Path, overwrite: bool) -> str:
    if not overwrite and Exists(path):
        raise errors.AlreadyExistsError(None, None, f"{os.fsdecode(path)!r} exists. overwrite=True replaces it.")
    return _local(path)


publish(__name__)

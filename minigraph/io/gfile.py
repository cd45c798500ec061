"""`tf.io.gfile`: the functions of `tf.gfile` in their later spelling."""

from collections.abc import Iterable, Iterator
from typing import Any

from minigraph import gfile
from minigraph.gfile import GFile
from minigraph.namespace import publish
from minigraph.ops.helpers.composing import refuse
from minigraph.storage.files import Path

__all__ = [
    "GFile", "copy", "exists", "glob", "isdir", "listdir", "makedirs", "mkdir", "remove", "rename", "rmtree", "stat",
    "walk",
]  # fmt: skip


def copy(src: Path, dst: Path, overwrite: bool = False) -> None:
    gfile.Copy(src, dst, overwrite)


def exists(path: Path) -> bool:
    return gfile.Exists(path)


def glob(pattern: Path | Iterable[Path]) -> list[str]:
    return gfile.Glob(pattern)


def isdir(path: Path) -> bool:
    return gfile.IsDirectory(path)


def listdir(path: Path) -> list[str]:
    return gfile.ListDirectory(path)


def makedirs(path: Path) -> None:
    gfile.MakeDirs(path)


def mkdir(path: Path) -> None:
    gfile.MkDir(path)


def remove(path: Path) -> None:
    gfile.Remove(path)


def rename(src: Path, dst: Path, overwrite: bool = False) -> None:
    gfile.Rename(src, dst, overwrite)


def rmtree(path: Path) -> None:
    gfile.DeleteRecursively(path)


def stat(path: Path) -> gfile.FileStatistics:
    return gfile.Stat(path)


def walk(top: Path, topdown: bool = True, onerror: Any = None) -> Iterator[tuple[str, list[str], list[str]]]:
    refuse("io.gfile.walk", onerror=onerror)
    return gfile.Walk(top, topdown)


publish(__name__)

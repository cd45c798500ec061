"""The files that make up each checkpoint in a folder, and clearing away what an interrupted save leaves there."""

import contextlib
import json
import os
import re
import warnings
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from minigraph.storage import files
from minigraph.storage.checkpoint import bundle, npz, table

JOURNAL = ".unfinished-save"
_DATA = re.compile(r"(.*)\.data(?:\.npz|-\d{5,}-of-(\d{5,}))", re.DOTALL)


def exists(prefix: str) -> bool:
    return os.path.isfile(prefix + bundle.INDEX) or os.path.isfile(prefix + npz.DATA)


def is_tensorflows_v1(prefix: str) -> bool:
    """That format is a table in a file with no ending, or in several, which the prefix numbers with question marks."""
    try:
        with files.open_regular(prefix.replace("-?????-of-", "-00000-of-")) as file:
            file.seek(-len(table.MAGIC), os.SEEK_END)
            return not prefix.endswith(bundle.INDEX) and not exists(prefix) and file.read() == table.MAGIC
    except (OSError, ValueError):
        return False


def names(folder: str) -> list[str]:
    return sorted({match[1] for match in map(_DATA.fullmatch, os.listdir(folder)) if match})


def remove(prefix: str, meta_suffix: str) -> None:
    with _tidying(prefix):
        for suffix in (f".{meta_suffix}", bundle.INDEX, npz.DATA):  # the shards last, so no index names what is gone
            with contextlib.suppress(FileNotFoundError):
                os.remove(prefix + suffix)
        _remove_unused_data(prefix)


def _remove_unused_data(prefix: str) -> None:
    folder, name = os.path.split(prefix)
    count = bundle.shard_count(prefix)
    if (count or not exists(prefix)) and os.path.isdir(folder):
        for match in map(_DATA.fullmatch, os.listdir(folder)):
            if match and match[1] == name and int(match[2] or -1) != count:
                os.remove(os.path.join(folder, match[0]))


@contextlib.contextmanager
def _tidying(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:  # no value is lost, so training may go on
        warnings.warn(f"Could not delete the old files of {what!r}: {error}", stacklevel=2)


@contextlib.contextmanager
def saving(prefix: str, meta_suffix: str) -> Iterator[BinaryIO | None]:
    """Take turns with the folder's other savers. Clear up after the last, if it was killed, and after this one."""
    folder = os.path.dirname(prefix)
    try:
        with files.locked(os.path.join(folder, JOURNAL)) as journal:
            try:
                if journal:
                    _settle(folder, journal, meta_suffix)
                yield journal
            finally:
                with _tidying(prefix):
                    _settle(folder, journal, meta_suffix) if journal else _remove_unused_data(prefix)
    except OSError as error:
        raise files.failure(error, f"write {prefix!r}") from None


def announce(journal: BinaryIO | None, prefix: str, state_file: str, state: bytes | None, retiring: list[str]) -> None:
    """Note what to delete afterwards: `retiring` if the state file comes to hold `state`, or else a new `prefix`."""
    folder, name = os.path.split(prefix)
    doomed = {}
    if state is not None:
        doomed[_fingerprint(state_file)] = [] if exists(prefix) else [name]
        doomed[str(zlib.crc32(state))] = [os.path.basename(old) for old in retiring if os.path.dirname(old) == folder]
    if journal:
        journal.write(json.dumps([name, os.path.basename(state_file), doomed]).encode())


def _settle(folder: str, journal: BinaryIO, meta_suffix: str) -> None:
    """Carry out the journal. It may be cut short, or a stranger's, so it can only choose among the folder's files."""
    journal.seek(0)
    if not (notes := journal.read()):
        return
    with _tidying(folder), contextlib.suppress(ValueError, TypeError, AttributeError, RecursionError):
        name, state_name, doomed = json.loads(notes)
        for draft in os.listdir(folder):
            if draft.startswith(bundle.DRAFT):
                os.remove(os.path.join(folder, draft))
        unwanted = doomed.get(_fingerprint(os.path.join(folder, os.path.basename(state_name))), [])
        for each in names(folder):
            if each in unwanted:
                remove(os.path.join(folder, each), meta_suffix)
            elif each == name:
                _remove_unused_data(os.path.join(folder, each))
    journal.truncate(0)


def _fingerprint(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        return str(zlib.crc32(file.read()))

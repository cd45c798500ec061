"""Read and write files so that a failure loses nothing, and report failures with TensorFlow's exception types."""

import contextlib
import errno
import os
import stat
import sys
import threading
from collections.abc import Iterator
from typing import BinaryIO

from minigraph.core.graph import errors

Path = str | bytes | os.PathLike[str]

_ERRORS = {
    errno.ENOENT: errors.NotFoundError,
    errno.EEXIST: errors.AlreadyExistsError,
    errno.EACCES: errors.PermissionDeniedError,
    errno.EPERM: errors.PermissionDeniedError,
    errno.EROFS: errors.PermissionDeniedError,
    errno.ENOSPC: errors.ResourceExhaustedError,
    errno.EDQUOT: errors.ResourceExhaustedError,
    errno.EFBIG: errors.ResourceExhaustedError,
}
_ONE_THREAD = threading.RLock()  # the system's locks only keep out other processes
_held: set[str] = set()


def failure(error: OSError, action: str) -> errors.OpError:
    """What TensorFlow raises in place of an OSError."""
    kind = _ERRORS.get(error.errno or 0, errors.FailedPreconditionError)
    return kind(None, None, f"Could not {action}: {error.strerror or error}")


def open_regular(path: str) -> BinaryIO:
    """Open a stranger's file. A pipe or a device in its place could make reading last for ever."""
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise OSError(errno.EINVAL, "It is not a regular file")
    return open(path, "rb")


@contextlib.contextmanager
def reading(path: str) -> Iterator[None]:
    """Inside, a ValueError or an IndexError means that the file is damaged."""
    try:
        yield
    except (OSError, ValueError, IndexError) as error:
        raise read_failure(error, path) from None


def read_failure(error: Exception, path: str, where: str = "") -> errors.OpError:
    if isinstance(error, OSError):
        return failure(error, f"read {path!r}")
    cause = "it ends too soon" if isinstance(error, IndexError) else error
    message = f"The file {path!r} is damaged ({where}{cause}). Use an earlier one, or a backup."
    return errors.DataLossError(None, None, message)


@contextlib.contextmanager
def replacing(path: str, draft_name: str = ".unfinished-") -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete. So `path` is always old or new, never a mix."""
    draft = os.path.join(os.path.dirname(path), draft_name + os.urandom(6).hex())
    try:
        with open(draft, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # some file systems report a full disk only now
        os.replace(draft, path)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.remove(draft)
        if isinstance(error, OSError):
            raise failure(error, f"write {path!r}") from None
        raise


@contextlib.contextmanager
def locked(path: str) -> Iterator[BinaryIO | None]:
    """Wait for sole use of a file, which is made if need be, and deleted if it is left empty.

    Gives None if the file system has no locks, or to a signal handler that interrupts the holder.
    """
    with _ONE_THREAD:
        if path in _held:
            yield None
            return
        try:
            _held.add(path)
            for tries_left in reversed(range(1000)):
                with open(path, "a+b", buffering=0, opener=_open_unless_link) as file:
                    is_locked = tries_left and _lock(file.fileno())
                    if is_locked and not is_at(file, path):
                        continue  # the last holder deleted it
                    try:
                        yield file if is_locked else None
                    finally:
                        if not file.seek(0, os.SEEK_END):
                            if sys.platform == "win32":  # which deletes a file only if nobody has it open
                                file.close()
                            with contextlib.suppress(OSError):
                                os.remove(path)
                    return
        finally:
            _held.discard(path)


def is_at(file: BinaryIO, path: str) -> bool:
    """Whether the open file has been neither replaced nor deleted."""
    try:
        return os.path.samestat(os.fstat(file.fileno()), os.stat(path))
    except FileNotFoundError:
        return False


def _open_unless_link(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0), 0o666)


def _lock(descriptor: int) -> bool:
    """The lock ends when the file is closed, or the process dies."""
    os.lseek(descriptor, 0, os.SEEK_SET)
    while True:
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)
            else:
                os.lockf(descriptor, os.F_LOCK, 0)
            return True
        except OSError as error:
            if error.errno != errno.EDEADLK:  # which is how Windows gives up after ten seconds
                return False

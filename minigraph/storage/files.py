"""Write files so that a failure loses nothing, and report failures with TensorFlow's exception types."""

import contextlib
import errno
import os
from collections.abc import Iterator
from typing import BinaryIO

from minigraph.core.graph import errors

Path = str | bytes | os.PathLike[str]

_ERRORS = {
    errno.ENOENT: errors.NotFoundError,
    errno.EACCES: errors.PermissionDeniedError,
    errno.EPERM: errors.PermissionDeniedError,
    errno.EROFS: errors.PermissionDeniedError,
    errno.ENOSPC: errors.ResourceExhaustedError,
    errno.EDQUOT: errors.ResourceExhaustedError,
    errno.EFBIG: errors.ResourceExhaustedError,
}


def failure(error: OSError, action: str) -> errors.OpError:
    """What TensorFlow raises in place of an OSError."""
    kind = _ERRORS.get(error.errno or 0, errors.FailedPreconditionError)
    return kind(None, None, f"Could not {action}: {error.strerror or error}")


@contextlib.contextmanager
def replacing(path: str, sync: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete. So `path` is always old or new, never a mix."""
    draft = os.path.join(os.path.dirname(path), f".unfinished-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb") as file:
            yield file
            if sync:  # some file systems report a full disk only now
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.remove(draft)
        if isinstance(error, OSError):
            raise failure(error, f"write {path!r}") from None
        raise

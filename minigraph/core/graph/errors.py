"""TensorFlow's errors for a run that fails (`tf.errors`). Mistakes in building a graph raise Python's own."""

from typing import Any

__all__ = [
    "AlreadyExistsError",
    "CancelledError",
    "DataLossError",
    "DeadlineExceededError",
    "FailedPreconditionError",
    "InternalError",
    "InvalidArgumentError",
    "NotFoundError",
    "OpError",
    "OutOfRangeError",
    "PermissionDeniedError",
    "ResourceExhaustedError",
    "UnimplementedError",
    "UnknownError",
]


class OpError(Exception):
    """An op failed while running. `op` is that op, if there is one."""

    def __init__(self, node_def: Any, op: Any, message: str) -> None:
        super().__init__(node_def, op, message)
        self.node_def, self.op, self.message = node_def, op, message

    def __str__(self) -> str:
        return self.message


class InvalidArgumentError(OpError):
    """An op got values that it cannot work with, or a placeholder got none."""


class FailedPreconditionError(OpError):
    """A variable was used before it had a value."""


class NotFoundError(OpError):
    """A file, or a name in a checkpoint, does not exist."""


class AlreadyExistsError(OpError):
    """A file is in the way."""


class PermissionDeniedError(OpError):
    """A file may not be read or written."""


class DataLossError(OpError):
    """A file is damaged."""


class OutOfRangeError(OpError):
    """An input has run out."""


class ResourceExhaustedError(OpError):
    """Memory or disk space has run out."""


class UnimplementedError(OpError):
    """TensorFlow could do this, but minigraph cannot."""


class CancelledError(OpError):
    """A queue or a session was closed."""


class DeadlineExceededError(OpError):
    """A run waited for longer than its timeout."""


class InternalError(OpError):
    """Scripts catch this; minigraph never raises it."""


class UnknownError(OpError):
    """A Python function that an op called raised something else."""

"""State that lasts from one run to the next: a variable's value, a random stream, a queue."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass

from .graph import Operation
from .opdef import OpDef

deadline: ContextVar[float | None] = ContextVar("deadline", default=None)  # when the run's waits must end


class Resource:
    """One op's state in one session, which makes it on first use."""

    def copy(self) -> "Resource":
        """One in the same state, for a trace to use up while this one stays untouched."""
        raise NotImplementedError

    def close(self) -> None:
        """The session is closing: end any wait, and let go of any file."""


@dataclass(eq=False, kw_only=True)
class ResourceDef(OpDef):
    """A type of op with a resource. Its kernel gets that as `state`, in place of the attributes."""

    resource: Callable[[Operation], Resource]
    stateful: bool = True


class Resources(dict[Operation, Resource]):
    threads = 0  # the most that one op may use; 0 for no limit

    def __missing__(self, op: Operation) -> Resource:
        assert isinstance(op.definition, ResourceDef)
        return self.setdefault(op, op.definition.resource(op))

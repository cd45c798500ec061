"""What the `with` blocks around the running code mean. Each thread has its own."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


class Context(threading.local):
    """For the next op of one graph."""

    scope = ""  # the prefix of its name
    control_inputs: list[Any] = []  # noqa: RUF012, replaced and never changed, so ops share it
    device = ""
    gradient_rules: dict[str, Any] = {}  # noqa: RUF012, by op type: rules to use in place of the OpDef's
    step: Any = None  # the BackwardStep that is building it
    block: Any = None  # the Block of the branch or loop that it is in
    variable_scope: Any = None

    @contextmanager
    def changed(self, **changes: Any) -> Iterator[None]:
        before = {key: getattr(self, key) for key in changes}
        vars(self).update(changes)
        try:
            yield
        finally:
            vars(self).update(before)


class _Defaults(threading.local):
    """The last of each is used when none is named."""

    def __init__(self) -> None:
        self.graphs: list[Any] = []
        self.sessions: list[Any] = []


stacks = _Defaults()


@contextmanager
def pushed(stack: list[T], item: T) -> Iterator[T]:
    stack.append(item)
    try:
        yield item
    finally:
        # Not always the top: an InteractiveSession opened meanwhile stays until it is closed.
        del stack[-1 - stack[::-1].index(item)]


def get_default_session() -> Any:
    return stacks.sessions[-1] if stacks.sessions else None


def session_or_default(session: Any) -> Any:
    session = session or get_default_session()
    if session is None:
        raise ValueError(
            "There is no default session. Do this inside `with tf.Session():` or `with sess.as_default():`, "
            "or pass session=sess."
        )
    return session

"""The graph and the session that are used when none is named. Each thread has its own."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from minigraph.graph.graph import Graph
    from minigraph.runtime.session import Session

T = TypeVar("T")


class _Stacks(threading.local):
    def __init__(self) -> None:
        self.graphs: list[Graph] = []
        self.sessions: list[Session] = []


stacks = _Stacks()


@contextmanager
def pushed(stack: list[T], item: T) -> Iterator[T]:
    stack.append(item)
    try:
        yield item
    finally:
        # Not always the top: an InteractiveSession opened meanwhile stays until it is closed.
        del stack[-1 - stack[::-1].index(item)]


def get_default_session() -> Session | None:
    return stacks.sessions[-1] if stacks.sessions else None


def session_or_default(session: Session | None) -> Session:
    session = session or get_default_session()
    if session is None:
        raise ValueError(
            "There is no default session. Do this inside `with tf.Session():` or `with sess.as_default():`, "
            "or pass session=sess."
        )
    return session

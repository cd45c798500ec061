"""The Session: it holds the values of a graph's variables, and runs the parts of the graph that you ask for."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from contextvars import copy_context
from functools import lru_cache, partial
from typing import Any, ClassVar, Self

import numpy as np

from ..graph import nest
from ..graph.context import pushed, stacks
from ..graph.graph import Graph
from ..graph.origin import user_line
from ..graph.resource import Resources, deadline
from ..graph.scopes import get_default_graph
from .request import Request, check_fetchable
from .transfers import exhaust

MOST_PLANS = 256  # per session; the least recently used one is dropped
_Lock: Any = type(threading.RLock())


class Session:
    # The debugger puts a function here to take runs over: interceptor(session, request, arrays) -> results.
    interceptor: ClassVar[Callable[[Session, Request, list[Any]], list[Any]] | None] = None

    def __init__(self, target: str = "", graph: Graph | None = None, config: Any = None) -> None:
        if not isinstance(target, str | bytes | None):
            raise TypeError(f"The first argument is a server's address, not {target!r}. Did you mean graph=...?")
        if target:
            raise NotImplementedError("minigraph does not have clusters. Leave `target` empty.")
        if not isinstance(graph, Graph | None):
            raise TypeError(f"graph must be a tf.Graph, not {graph!r}.")
        self.graph = graph or get_default_graph()
        self.resources = Resources()
        self.resources.threads = getattr(config, "intra_op_parallelism_threads", 0)
        self._timeout = getattr(config, "operation_timeout_in_ms", 0)
        self._closed = ""  # or else, how it came to be
        self._request = lru_cache(MOST_PLANS)(partial(_new_request, self.graph, self.resources))
        self._entered = ExitStack()

    @np.errstate(all="ignore")  # overflow gives inf and nan quietly, as it does in TensorFlow
    def run(
        self, fetches: Any, feed_dict: Mapping[Any, Any] | None = None, options: Any = None, run_metadata: Any = None
    ) -> Any:
        """Compute `fetches`, taking the tensors in `feed_dict` as given. The result is nested as `fetches` is."""
        self.check_open()
        if (timeout := getattr(options, "timeout_in_ms", 0) or self._timeout) > 0 and not deadline.get():
            timed = copy_context()
            timed.run(deadline.set, time.monotonic() + timeout / 1000)
            return timed.run(Session.run, self, fetches, feed_dict)
        leaves, feeds = nest.flatten(fetches), feed_dict or {}
        try:
            request = self._request(self.graph.revision, len(leaves), *leaves, *feeds)
        except TypeError:
            check_fetchable(leaves)  # an array cannot even be looked up in the cache
            if any(isinstance(key, tuple) for key in feeds):
                return self.run(fetches, unpacked_feeds(feeds))
            raise
        arrays = request.arrays(feeds.values())

        held: list[Any] = []
        releasing = map(_Lock.release, held)  # locks are taken and released inside C, where Ctrl-C cannot lose one
        try:
            held.extend(filter(_Lock.acquire, request.locks))
            results = Session.interceptor(self, request, arrays) if Session.interceptor else request.program(*arrays)
        finally:
            exhaust(releasing)

        if request.has_parts:
            results = nest.pack(request.layout, results)
        is_flat_list = type(fetches) is list and fetches == leaves  # the commonest case needs no packing
        return results if is_flat_list else nest.pack(fetches, results)

    def make_callable(
        self, fetches: Any, feed_list: Sequence[Any] | None = None, accept_options: bool = False
    ) -> Callable[..., Any]:
        """A function that runs `fetches`, and takes a value for each of `feed_list`."""
        if not isinstance(feed_list, list | tuple | None):
            raise TypeError("`feed_list` must be a list or tuple.")
        check_fetchable(nest.flatten(fetches))
        feeds = [self.graph.as_graph_element(key) for key in feed_list or ()]

        def call(*values: Any, **options: Any) -> Any:
            if len(values) != len(feeds) or (options and not accept_options):
                raise TypeError(f"This callable takes {len(feeds)} values, and options only with accept_options=True.")
            return self.run(fetches, dict(zip(feeds, values)), **options)

        return call

    @property
    def graph_def(self) -> Any:
        return self.graph.as_graph_def()

    def as_default(self) -> AbstractContextManager[Session]:
        """Inside, `tensor.eval()` and `op.run()` use this session."""
        return pushed(stacks.sessions, self)

    def close(self) -> None:
        self._closed = self._closed or f"close() was called at {user_line()}."
        self._request.cache_clear()
        while self.resources:
            self.resources.popitem()[1].close()

    def check_open(self) -> None:
        if self._closed:
            raise RuntimeError(f"Attempted to use a closed Session. {self._closed}")

    def __enter__(self) -> Self:
        self._entered.enter_context(self.graph.as_default())
        self._entered.enter_context(self.as_default())
        return self

    def __exit__(self, *exception: object) -> None:
        self._entered.close()
        self._closed = self._closed or "It closed at the end of its `with` block."
        self.close()


def _new_request(graph: Graph, resources: Resources, revision: int, fetch_count: int, *keys: Any) -> Request:
    """`revision` is here to be part of the cache's key."""
    return Request(graph, keys[:fetch_count], keys[fetch_count:], resources)


def unpacked_feeds(feeds: Mapping[Any, Any]) -> dict[Any, Any]:
    """A key may be a tuple of tensors, with a value for each."""
    pairs = (zip(key, value, strict=True) if isinstance(key, tuple) else [(key, value)] for key, value in feeds.items())
    return {key: value for group in pairs for key, value in group}

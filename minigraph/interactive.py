"""`tf.InteractiveSession`, for notebooks."""

from typing import Any

from minigraph.core.graph.context import stacks
from minigraph.core.graph.graph import Graph
from minigraph.core.run.session import Session


class InteractiveSession(Session):
    """A session that is the default from the start, until it is closed."""

    def __init__(self, target: str = "", graph: Graph | None = None, config: Any = None) -> None:
        super().__init__(target, graph, config)
        # Plain entries, not open `with` blocks, so that they stay even if the script keeps no reference to us.
        self._defaults: list[tuple[list[Any], Any]] = [(stacks.sessions, self)]
        if graph:
            self._defaults.append((stacks.graphs, graph))
        for stack, item in self._defaults:
            stack.append(item)

    def close(self) -> None:
        super().close()
        while self._defaults:
            stack, item = self._defaults.pop()
            stack.remove(item)

"""One combination of fetches and feeds, checked and planned once, and then run many times."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import repeat
from operator import attrgetter
from typing import Any

import numpy as np

from minigraph.graph import dims, nest
from minigraph.graph.graph import Graph
from minigraph.graph.operand import Operand
from minigraph.graph.tensor import Operation, Tensor
from minigraph.ops.gathering import IndexedSlices, IndexedSlicesValue
from minigraph.ops.state import Cell
from minigraph.runtime import failures
from minigraph.runtime.plan import Plan
from minigraph.runtime.planner import StateOf, plan_run
from minigraph.runtime.program import Program, Shapes

_ROW_MAJOR: Any = repeat("C")  # so that the order of a sum never depends on how a fed array is laid out


class Request:
    def __init__(self, graph: Graph, fetches: Sequence[Any], feeds: Sequence[Any], state_of: StateOf) -> None:
        self.graph = graph
        self.feeds = [self._feed(key) for key in feeds]
        self.feed_types = [tensor.dtype.numpy for tensor in self.feeds]
        self.layout = [self._fetch(fetch) for fetch in fetches]
        self.fetches: list[Tensor | Operation] = nest.flatten(self.layout)
        self.has_sparse = len(self.fetches) != len(fetches)
        self.check_shapes = partial(_check_shapes, self.feeds)  # a method would make a cycle, which is freed late
        self.program = Program(plan_run(self.fetches, self.feeds, state_of), self.check_shapes)
        self.locks = [cell.lock for cell in _guarded_cells(self.program.plan, graph)]

    def _element(self, obj: Any) -> Tensor | Operation:
        try:
            element = self.graph.as_graph_element(obj)
        except KeyError as error:
            raise ValueError(error.args[0]) from None
        op = element if isinstance(element, Operation) else element.op
        if op.block:
            raise ValueError(op.block.cannot_leave(op))
        return element

    def _fetch(self, fetch: Any) -> Any:
        check_fetchable([fetch])
        if isinstance(fetch, IndexedSlices):
            parts: list[Any] = [fetch.values, fetch.indices, fetch.dense_shape]
            return IndexedSlicesValue(*[self._element(fetch.op if part is None else part) for part in parts])
        return self._element(fetch)

    def _feed(self, key: Any) -> Tensor:
        try:
            tensor = self._element(key)
        except (TypeError, ValueError) as error:
            raise TypeError(f"Cannot use {key!r} as a key of feed_dict. {error}") from None
        if isinstance(tensor, Operation):
            raise TypeError(f"Cannot feed the op '{tensor.name}'. Feed its output, '{tensor.name}:0'.")
        if tensor in self.graph.unfeedable:
            raise failures.already_used(tensor)
        return tensor

    def arrays(self, values: Collection[Any]) -> list[Any]:
        """The fed values, each as an array of its tensor's dtype."""
        arrays: list[Any] = []
        try:
            arrays += map(np.asarray, values, self.feed_types, _ROW_MAJOR)
        except (TypeError, ValueError, OverflowError) as error:
            raise failures.unfeedable(self.feeds[len(arrays)], list(values)[len(arrays)], error) from None
        return arrays


def _guarded_cells(plan: Plan, graph: Graph) -> list[Cell]:
    """Those that the run changes, and those that another run may change in place. Oldest first, to avoid deadlock."""
    written = {variable for step in plan.steps for variable in step.op.writes}
    cells = [cell for cell in plan.constants.values() if isinstance(cell, Cell)]
    return sorted((cell for cell in cells if cell.op in written or cell.op in graph.scattered), key=attrgetter("op.id"))


def _check_shapes(feeds: Sequence[Tensor], shapes: Shapes) -> None:
    for tensor, shape in zip(feeds, shapes):
        if not dims.compatible(tensor.dims, shape):
            raise failures.wrong_shape(tensor, shape)


def check_fetchable(fetches: Sequence[Any]) -> None:
    for fetch in fetches:
        if not isinstance(fetch, Operand | Operation | str):
            raise failures.unfetchable(fetch) from None

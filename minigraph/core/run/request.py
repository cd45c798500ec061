"""One combination of fetches and feeds, checked and planned once, and then run many times."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from itertools import repeat
from operator import attrgetter
from typing import Any

import numpy as np

from ..graph import dims, hooks, nest
from ..graph.graph import Graph, Operand, Operation, Tensor
from ..graph.resource import Resources
from ..ops.state import Cell
from . import failures
from .plan import Plan, walk
from .planner import plan_run

_ROW_MAJOR: Any = repeat("C")  # so that the order of a sum never depends on how a fed array is laid out


class Request:
    def __init__(self, graph: Graph, fetches: Sequence[Any], feeds: Sequence[Any], resources: Resources) -> None:
        check_fetchable(fetches)
        self.graph = graph
        self.feeds = [self._feed(key) for key in feeds]
        self.feed_types = [tensor.dtype.numpy for tensor in self.feeds]
        self.layout = [fetch.parts() if isinstance(fetch, Operand) else fetch for fetch in fetches]
        self.fetches = [self._element(part) for part in nest.flatten(self.layout)]
        self.has_parts = len(self.fetches) != len(fetches)
        with graph.lock, hooks.bulk_work():
            self.plan = plan_run(self.fetches, self.feeds, resources)
        self.locks = [cell.lock for cell in _guarded_cells(self.plan)]
        self.check_shapes = partial(_check_shapes, self.feeds)  # a method would make a cycle, which is freed late
        self.program = (hooks.speed_up or _walking)(self.plan, self.check_shapes, resources.threads)

    def _element(self, obj: Any) -> Tensor | Operation:
        try:
            element = self.graph.as_graph_element(obj)
        except KeyError as error:
            raise ValueError(error.args[0]) from None
        op = element if isinstance(element, Operation) else element.op
        if op.block:
            raise ValueError(op.block.cannot_leave(op))
        return element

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


def _walking(plan: Plan, check_shapes: Callable[..., None], threads: int) -> Callable[..., list[Any]]:
    def run(*arrays: Any) -> list[Any]:
        check_shapes(array.shape for array in arrays)
        return walk(plan, *arrays)

    return run


def _guarded_cells(plan: Plan) -> list[Cell]:
    """Those whose locks the run must hold. Every run takes them oldest first, so that two cannot deadlock."""
    written = {variable for step in plan.steps for variable in step.op.writes}
    cells = sorted((cell for cell in plan.constants.values() if isinstance(cell, Cell)), key=attrgetter("op.id"))
    return [cell for cell in cells if cell.op in written or hooks.changes_in_place(cell.op)]


def _check_shapes(feeds: Sequence[Tensor], shapes: Iterable[dims.Dims]) -> None:
    for tensor, shape in zip(feeds, shapes):
        if not dims.compatible(tensor.dims, shape):
            raise failures.wrong_shape(tensor, shape)


def check_fetchable(fetches: Sequence[Any]) -> None:
    for fetch in fetches:
        if not isinstance(fetch, Operand | Operation | str):
            raise failures.unfetchable(fetch) from None

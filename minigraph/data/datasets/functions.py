"""The user's functions in a pipeline. Those of `map`, `filter` and `flat_map` are called once, to build a Block."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from minigraph.control_flow.block import ARGUMENT, Block, blocks_of
from minigraph.control_flow.owners import add_parameters
from minigraph.core.graph import dims, dtypes, errors
from minigraph.core.graph.arrays import to_strings
from minigraph.core.graph.graph import Operation, Tensor, ancestors
from minigraph.core.graph.opdef import Array, Spec
from minigraph.core.graph.resource import Resources
from minigraph.core.graph.scopes import get_default_graph, name_scope
from minigraph.core.ops.rules import require
from minigraph.core.run.plan import Plan, walk
from minigraph.core.run.planner import Planner
from minigraph.core.run.transfers import export
from minigraph.data.datasets import structure
from minigraph.data.datasets.sources import Element, Source
from minigraph.fast.program import Program
from minigraph.ops.helpers.node_counts import count_extra, counted_as, node_count


def plan_for(arguments: Sequence[Tensor], results: Sequence[Tensor]) -> Plan:
    """With resources of its own, so that its random ops start afresh."""
    planner = Planner(arguments, Resources())
    planner.add_all(results)
    return planner.finish([planner.value(result) for result in results])


class Function:
    def __init__(self, name: str, python: Callable[..., Any], specs: Any, convert: Callable[[Any], Any]) -> None:
        """`convert` takes what `python` returns, and gives the Specs of the new elements and the block's results."""
        graph = get_default_graph()
        self.block = block = Block(graph)
        with name_scope(f"Dataset_{name}"), block.building(), counted_as("dataset_function"):
            count_extra("dataset_function_start", node_count(graph))
            block.scope = graph.context.scope
            element = structure.pack(specs, add_parameters(block, structure.flatten(specs), "arg"))
            returned = python(*element) if type(element) is tuple else python(element)
            if returned is None:
                raise TypeError(f"The function given to Dataset.{name} returned nothing.")
            self.specs, results = convert(tuple(returned) if isinstance(returned, list) else returned)
            self.results = [block.capture(result) for result in results]
            block.finish(self.results)
        self.ops = [op for op in ancestors(x.op for x in self.results) if op.definition is not ARGUMENT]
        if any(op.writes for op in self.ops):
            raise TypeError(f"The function given to Dataset.{name} may read a variable, but may not change one.")
        self.is_pure = not any(op.definition.stateful or blocks_of(op) for op in self.ops)
        self._program = Program(plan_for(block.arguments, self.results))
        self.batch_plan = self._plan_for_batches() if self.is_pure else None

    def bound(self, captured: Sequence[Any], resources: Resources, batches: bool = False) -> Callable[[Element], Any]:
        """A function from element to element. It reads each variable that it captured when it is called."""
        run: Any = self._program if self.is_pure else Program(plan_for(self.block.arguments, self.results))
        run = partial(walk, self.batch_plan) if batches and self.batch_plan else run
        cells: list[Any] = [x.variable and not x.op.writes and resources[x.variable] for x in self.block.captures]
        if any(cells):
            return lambda element: run(*element, *[c.read().copy() if c else x for c, x in zip(cells, captured)])
        return lambda element: run(*element, *captured)

    def _plan_for_batches(self) -> Plan | None:
        """The same calls on a whole batch, if each op would treat its rows just as it treats one element."""
        plan, steps = self._program.plan, []
        stacked: set[Spec] = set(self.block.parameters)
        for step in plan.steps:
            if not stacked.isdisjoint(step.inputs):
                kernel = _batch_kernel(step.op, step.kernel, [x in stacked for x in step.inputs])
                if not kernel:
                    return None
                step = replace(step, kernel=kernel)
                stacked.update(step.outputs)
            steps.append(step)
        return replace(plan, steps=steps) if stacked.issuperset(plan.results) else None


_ANY_LEADING_AXES = ("Cast", "Identity", "DecodeCSV", "DecodeRaw", "ParseExample", "StringToNumber", "OneHot")


def _batch_kernel(op: Operation, kernel: Callable[..., Any], stacked: list[bool]) -> Callable[..., Any] | None:
    if op.definition.elementwise:  # the batch axes line up only if no element is broadcast to a higher rank
        ranks = {None if x.dims is None else len(x.dims) for x, rows in zip(op.inputs, stacked) if rows}
        result = op.outputs[0].dims
        return kernel if result is not None and ranks == {len(result)} else None
    if op.type == "Pack" and all(stacked):
        return lambda *values, axis: kernel(*values, axis=axis + (axis >= 0))
    if any(stacked[1:]):
        return None
    if op.type == "Reshape":
        return lambda x, shape: x.reshape(len(x), *shape.tolist())
    return kernel if op.type in _ANY_LEADING_AXES and op.attrs.get("axis", -1) == -1 else None


def _each(function: Callable[[Any], Any], keys: Iterator[Any]) -> Iterator[Any]:
    for key in keys:
        try:
            yield function(key)
        except errors.OpError as error:
            yield error


def mapped(source: Source, *captured: Any, function: Function, resources: Resources) -> Source:
    call, call_on_batch = function.bound(captured, resources), function.bound(captured, resources, batches=True)
    if not function.is_pure:  # it must run once for each element, in order
        return Source(lambda: _each(lambda key: call(source.one(key)), source.keys()))
    by_rows = Source(source.keys, lambda key: call(source.one(key)), is_cheap=source.is_cheap)

    def many(keys: list[Any]) -> Element:
        with suppress(errors.OpError, ValueError):  # then the rows differ in shape, or one is bad and will say so
            return call_on_batch(source.batch(keys))  # type: ignore[no-any-return]
        return by_rows.batch(keys)

    return replace(by_rows, many=many) if function.batch_plan else by_rows


def filtered(source: Source, *captured: Any, function: Function, resources: Resources) -> Source:
    test = function.bound(captured, resources)

    def kept(key: Any) -> Element | None:
        element = source.one(key)
        (verdict,) = test(element)
        require(verdict.ndim == 0, "the predicate of filter must give a scalar")
        return element if verdict else None

    return Source(lambda: filter(None, _each(kept, source.keys())))


def flat_mapped(source: Source, *captured: Any, function: Function, resources: Resources) -> Source:
    call = function.bound(captured, resources)
    return Source(lambda: chain.from_iterable(call(element)[0].start().elements() for element in source.elements()))


def generated(*arguments: Array, generator: Callable[..., Any], specs: Any) -> Source:
    def elements() -> Iterator[Element]:
        try:
            for item in generator(*map(export, arguments)):
                yield [*map(_converted, structure.flatten_like(specs, item), flat_specs)]
        except Exception as error:
            kind = errors.InvalidArgumentError if isinstance(error, TypeError | ValueError) else errors.UnknownError
            raise kind(None, None, f"The dataset's generator failed. {type(error).__name__}: {error}") from error

    flat_specs = structure.flatten(specs)
    return Source(elements)


def _converted(value: Any, spec: Spec) -> Array:
    array = to_strings(value) if spec.dtype is dtypes.string else np.array(value, spec.dtype.numpy)
    if not dims.compatible(array.shape, spec.dims):
        raise ValueError(f"it yielded the shape {array.shape}, but output_shapes says {dims.show(spec.dims)}")
    return array

"""An iterator is a resource: each session has its own place in the dataset, and each run of `get_next` moves it on."""

from __future__ import annotations

import threading
from collections import deque
from typing import Any

import numpy as np

from minigraph.core.graph import dims, dtypes, errors, hooks
from minigraph.core.graph.build import build, build_op, convert_to_tensor
from minigraph.core.graph.dtypes import ANY, MIXED
from minigraph.core.graph.graph import Operation, Tensor, ancestors
from minigraph.core.graph.opdef import Array, OpDef, Spec, not_differentiable
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.resource import Resource, ResourceDef, Resources
from minigraph.core.graph.scopes import get_default_graph
from minigraph.core.ops.basic import PLACEHOLDER
from minigraph.core.ops.rules import require
from minigraph.core.run.plan import walk
from minigraph.data.datasets import structure
from minigraph.data.datasets.functions import plan_for
from minigraph.data.datasets.sources import Element, Source
from minigraph.data.datasets.stages import Recipe, WithResources, opaque
from minigraph.data.decoding import STRING
from minigraph.ops.helpers.composing import refuse
from minigraph.ops.helpers.node_counts import count_extra
from minigraph.ops.helpers.traits import OWN_FORM
from minigraph.storage.graphdef.tensors import Shape

_END = object()


class Cursor:
    """A place in a dataset, and the keys beyond it that a trace has looked at."""

    def __init__(self, source: Source) -> None:
        self.source, self.keys, self.ahead = source, source.keys(), deque[Any]()
        self.failure: BaseException | None = None
        self.lock = threading.RLock()

    def key(self, distance: int | None) -> Any:
        """The key that is `distance` ahead. With None, the next one, which is used up."""
        with self.lock:
            if len(self.ahead) <= (distance or 0):
                if self.failure:  # a generator that raised cannot go on, and that must not pass for the end
                    raise self.failure
                try:
                    self.ahead.append(next(self.keys, _END))
                except BaseException as error:
                    stopped = "The iterator was interrupted, and has lost its place. Initialise it again."
                    is_error = isinstance(error, Exception)
                    self.failure = error if is_error else errors.FailedPreconditionError(None, None, stopped)
                    raise
            return self.ahead.popleft() if distance is None else self.ahead[distance]


class IteratorState(Resource):
    shape = ()

    def __init__(self, op: Operation, cursor: Cursor | None = None, distance: int | None = None) -> None:
        self.op, self.cursor = op, cursor
        self.distance = distance  # for a copy, how far it is ahead of the session's own
        self.lock = threading.Lock()

    def started(self) -> Cursor | None:
        with self.lock:
            if not self.cursor and "dataset" in self.op.attrs:  # a one-shot iterator initialises itself
                (recipe,) = walk(plan_for([], [self.op.attrs["dataset"]]))
                self.cursor = Cursor(recipe.start())
        return self.cursor

    def copy(self) -> IteratorState:
        return IteratorState(self.op, self.started(), self.distance or 0)

    def close(self) -> None:
        if self.cursor and self.distance is None:
            self.cursor.keys = iter(())  # Python closes the generators that it drops, and they close their files

    def __repr__(self) -> str:
        return f"<iterator '{self.op.name}'>"


def initialise(dataset: Recipe, iterator: IteratorState) -> list[Array]:
    iterator.cursor, iterator.distance = Cursor(dataset.start()), None
    return []


def next_element(iterator: IteratorState, **declared: Any) -> Element:
    cursor, op = iterator.cursor or iterator.started(), iterator.op
    if not cursor:
        message = f"The iterator '{op.name}' has not been initialized.\n  built at {op.origin.quoted()}\n"
        cure = "Run iterator.initializer, or an op from iterator.make_initializer, before taking an element."
        raise errors.FailedPreconditionError(None, op, message + cure)
    key = cursor.key(iterator.distance)
    if iterator.distance is not None:
        iterator.distance += 1
    if key is _END:
        message = f"End of sequence: the iterator '{op.name}' has no more elements.\n  built at {op.origin.quoted()}\n"
        cure = "Catch tf.errors.OutOfRangeError to end an epoch, or use dataset.repeat()."
        raise errors.OutOfRangeError(None, op, message + cure)
    return cursor.source.one(key)


def _element_specs(iterator: Spec, output_types: list[dtypes.DType], output_shapes: list[Any]) -> list[Spec]:
    return [Spec(dtype, shape.dims) for dtype, shape in zip(output_types, output_shapes)]


def _mismatch(wanted: list[Spec], given: list[Spec]) -> str | None:
    fits = (a.dtype is b.dtype and dims.compatible(a.dims, b.dims) for a, b in zip(wanted, given))
    if len(wanted) == len(given) and all(fits):
        return None
    return f"The iterator's elements are {[x.summary() for x in wanted]}, not {[x.summary() for x in given]}."


def handle_of(iterator: IteratorState) -> Array:
    return np.array(iterator.op.name.encode(), object)


def with_handle(handle: Array, specs: list[Spec], graph: Any, resources: Resources) -> Resource:
    op = graph.ops_by_name.get(handle.item().decode(errors="replace"))
    require(op and op.definition in (ITERATOR, ONE_SHOT), "feed it the result of running iterator.string_handle()")
    if problem := _mismatch(specs, op.attrs["specs"]):
        raise ValueError(problem)
    return resources[op]


def _op(type: str, kernel: Any, infer: Any, formula: str, /, **inputs: dtypes.Kind) -> OpDef:
    return OpDef(type, kernel, infer, not_differentiable, inputs, formula, stateful=True, traits=OWN_FORM)


ITERATOR, ONE_SHOT = (
    ResourceDef(type, lambda state: state, opaque, not_differentiable, {}, traits=OWN_FORM, resource=IteratorState)
    for type in ("IteratorV2", "OneShotIterator")
)
MAKE_ITERATOR = _op("MakeIterator", initialise, lambda *inputs: [], "", dataset=ANY, iterator=MIXED)
GET_NEXT = _op("IteratorGetNext", next_element, _element_specs, "next({0})", iterator=ANY)
TO_HANDLE = _op("IteratorToStringHandle", handle_of, lambda iterator: Spec(dtypes.string, ()), "", iterator=ANY)
FROM_HANDLE = _op("IteratorFromStringHandleV2", with_handle, opaque, "", string_handle=STRING)
hooks.planners[FROM_HANDLE] = WithResources


class Iterator(structure.Structured):
    """Hands out a dataset's elements, one to a run."""

    def __init__(self, resource: Tensor, specs: Any) -> None:
        self._resource, self.specs = resource, specs
        self._initializer: Operation | None = None
        self._handle = build(TO_HANDLE, resource)

    @staticmethod
    def from_structure(
        output_types: Any, output_shapes: Any = None, shared_name: str | None = None, output_classes: Any = None
    ) -> Iterator:
        """An iterator for any dataset with such elements. `make_initializer` points it at one."""
        refuse("Iterator", shared_name=shared_name or None)
        specs = structure.declared(output_types, output_shapes)
        return Iterator(build(ITERATOR, specs=structure.flatten(specs)), specs)

    @staticmethod
    def from_string_handle(
        string_handle: TensorLike, output_types: Any, output_shapes: Any = None, output_classes: Any = None
    ) -> Iterator:
        """Stands for whichever iterator's `string_handle` is fed."""
        specs, handle = structure.declared(output_types, output_shapes), convert_to_tensor(string_handle)
        return Iterator(build(FROM_HANDLE, handle, specs=structure.flatten(specs), graph=handle.graph), specs)

    @property
    def initializer(self) -> Operation:
        if self._initializer is None:
            raise ValueError("This iterator has no initializer. Use make_initializable_iterator or make_initializer.")
        return self._initializer

    def make_initializer(self, dataset: Any, name: str | None = None) -> Operation:
        """An op that starts this iterator at the beginning of `dataset`."""
        if problem := _mismatch(structure.flatten(self.specs), structure.flatten_like(self.specs, dataset.specs)):
            raise TypeError(problem)
        return build_op(MAKE_ITERATOR, [dataset.tensor, self._resource], name or "make_initializer")

    def get_next(self, name: str | None = None) -> Any:
        """Tensors, nested as the elements are. A run that needs any of them takes one element."""
        specs = structure.flatten(self.specs)
        attrs = {"output_types": [x.dtype for x in specs], "output_shapes": [Shape(x.dims) for x in specs]}
        return structure.pack(self.specs, build_op(GET_NEXT, [self._resource], name, attrs).outputs)

    def string_handle(self, name: str | None = None) -> Tensor:
        return build(TO_HANDLE, self._resource, name=name) if name else self._handle


def make_initializable_iterator(dataset: Any, shared_name: str | None = None) -> Iterator:
    """Running its `initializer` evaluates the dataset's tensors, so that is when placeholders are fed."""
    count_extra("initializable_iterator")
    iterator = Iterator.from_structure(dataset.output_types, dataset.output_shapes, shared_name)
    iterator._initializer = iterator.make_initializer(dataset, MAKE_ITERATOR.type)
    return iterator


def make_one_shot_iterator(dataset: Any) -> Iterator:
    """It needs no initializer and cannot start again, so its dataset must be the same in every session."""
    if dataset.tensor.graph is not get_default_graph():
        raise ValueError("The dataset belongs to another graph. Was it made before tf.reset_default_graph()?")
    for op in ancestors([dataset.tensor.op]):
        if op.definition is PLACEHOLDER or isinstance(op.definition, ResourceDef) or op.type == "PyFunc":
            raise ValueError(
                f"A one-shot iterator cannot capture '{op.name}' ({op.type}), which is fed or has state.\n"
                f"  built at {op.origin.quoted()}\nUse make_initializable_iterator, and run its initializer."
            )
    return Iterator(build(ONE_SHOT, dataset=dataset.tensor, specs=structure.flatten(dataset.specs)), dataset.specs)

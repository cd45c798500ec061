"""`tf.FIFOQueue` and its kin, and the ops that their methods build. Attributes have TensorFlow's names."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from minigraph.core.graph import dims
from minigraph.core.graph.build import build, build_op, convert_to_tensor
from minigraph.core.graph.dtypes import ANY, INDEX, MIXED, DType, as_dtype, int32, variant
from minigraph.core.graph.dtypes import bool as boolean
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec, not_differentiable
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.resource import Resource, ResourceDef
from minigraph.core.graph.scopes import get_default_graph, name_scope
from minigraph.core.ops.rules import require
from minigraph.data.queues.state import QueueState
from minigraph.ops.helpers.rules import known_int
from minigraph.ops.helpers.tensor_shape import Dimension, TensorShape
from minigraph.ops.random.drawing import op_seeds
from minigraph.storage.graphdef.tensors import Shape


def handle(state: Resource) -> Array:
    """Other ops reach a queue or a reader through this, their first input."""
    return np.array(state, object)


def handle_op(type: str, resource: Any) -> OpDef:
    return ResourceDef(type, handle, lambda **attrs: Spec(variant, ()), not_differentiable, {}, resource=resource)


def stateful_op(type: str, kernel: Any, infer: Any, formula: str, inputs: Mapping[str, Any] | None = None) -> OpDef:
    return OpDef(type, kernel, infer, not_differentiable, {"handle": ANY, **(inputs or {})}, formula, stateful=True)


def _check_shapes(queue: QueueState, components: Sequence[Array], skip: int) -> None:
    for place, (x, (shape,)) in enumerate(zip(components, queue.op.attrs["shapes"])):
        if x.shape[skip:] != shape and not dims.compatible(x.shape[skip:], shape):
            raise ValueError(f"component {place} has shape {x.shape[skip:]}, but the queue holds {dims.show(shape)}")


def enqueue(queue: Array, *components: Array, **attrs: Any) -> list[Array]:
    _check_shapes(queue[()], components, 0)
    queue[()].put([tuple([x.copy() if x.ndim else x[()] for x in components])])  # the user may change a fed array
    return []


def enqueue_many(queue: Array, *components: Array, **attrs: Any) -> list[Array]:
    lengths = {x.shape[:1] for x in components}
    require(len(lengths) == 1 and () not in lengths, "all components must have the same number of rows")
    _check_shapes(queue[()], components, 1)
    queue[()].put(zip(*[x.copy() for x in components]))
    return []


def dequeue(queue: Array, component_types: Sequence[DType], **attrs: Any) -> list[Array]:
    (element,) = queue[()].take(1)
    return [np.asarray(x, dtype.numpy) for x, dtype in zip(element, component_types)]


def dequeue_many(queue: Array, n: Array, up_to: bool = False, **attrs: Any) -> list[Array]:
    shapes = queue[()].op.attrs["shapes"]
    require(shapes, "to dequeue several elements at once, the queue needs `shapes`")
    require(n >= 0, f"it cannot dequeue {n} elements")
    columns = list(zip(*queue[()].take(int(n), up_to))) or [()] * len(shapes)
    return list(map(_stacked, columns, attrs["component_types"], shapes))


def dequeue_up_to(queue: Array, n: Array, **attrs: Any) -> list[Array]:
    return dequeue_many(queue, n, True, **attrs)


def _stacked(rows: Sequence[Array], dtype: DType, shape: Shape) -> Array:
    """Where a size may vary, the shorter rows are padded."""
    if rows and dims.is_full(shape.dims):
        return np.array(rows, dtype.numpy)
    sizes = np.max([[size or 0 for size in shape.dims or ()], *map(np.shape, rows)], 0).astype(int)
    batch: Array = np.full((len(rows), *sizes), b"" if dtype.numpy.kind == "O" else 0, dtype.numpy)
    for place, row in enumerate(rows):
        batch[(place, *map(slice, row.shape))] = row
    return batch


def close(queue: Array, cancel_pending_enqueues: bool) -> list[Array]:
    queue[()].shut(cancel_pending_enqueues)
    return []


def nothing(*inputs: Spec, **attrs: Any) -> list[Spec]:
    return []


def _element(queue: Spec, *batch: Any, component_types: Sequence[DType], _shapes: Sequence[Shape]) -> list[Spec]:
    sizes = [shape.dims for shape in _shapes] or [None] * len(component_types)
    return [Spec(dtype, None if size is None else (*batch, *size)) for dtype, size in zip(component_types, sizes)]


def _batch(queue: Spec, n: Spec, **attrs: Any) -> list[Spec]:
    return _element(queue, known_int(n, "n"), **attrs)


def _last_batch(queue: Spec, n: Spec, **attrs: Any) -> list[Spec]:
    return _element(queue, None, **attrs)


FIFO = handle_op("FIFOQueueV2", QueueState)
PADDING = handle_op("PaddingFIFOQueueV2", QueueState)
SHUFFLING = handle_op("RandomShuffleQueueV2", QueueState)
ENQUEUE = stateful_op("QueueEnqueueV2", enqueue, nothing, "enqueue({0})", {"*component": MIXED})
ENQUEUE_MANY = stateful_op("QueueEnqueueManyV2", enqueue_many, nothing, "enqueue_many({0})", {"*component": MIXED})
DEQUEUE = stateful_op("QueueDequeueV2", dequeue, _element, "dequeue({0})")
DEQUEUE_MANY = stateful_op("QueueDequeueManyV2", dequeue_many, _batch, "dequeue({0}, {1})", {"n": INDEX})
DEQUEUE_UP_TO = stateful_op("QueueDequeueUpToV2", dequeue_up_to, _last_batch, "dequeue({0}, ≤ {1})", {"n": INDEX})
CLOSE = stateful_op("QueueCloseV2", close, nothing, "close({0})")
SIZE = stateful_op("QueueSizeV2", lambda queue: np.int32(queue[()].size()), lambda queue: Spec(int32, ()), "size({0})")
IS_CLOSED = stateful_op(
    "QueueIsClosedV2", lambda queue: np.bool_(queue[()].is_closed), lambda queue: Spec(boolean, ()), "is_closed({0})"
)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


class QueueBase:
    """A queue lives in a session, like a variable. Its methods build ops, which do nothing until they are run."""

    def _build(self, definition: OpDef, dtypes: Any, shapes: Any, names: Any, name: str, **attrs: Any) -> None:
        self.dtypes = [as_dtype(dtype) for dtype in _listed(dtypes)]
        self.names = None if names is None else _listed(names)
        is_one_shape = all(isinstance(size, int | np.integer | Dimension | None) for size in _listed(shapes))
        if shapes is not None and is_one_shape:
            shapes = [shapes]
        sizes = [] if shapes is None else [dims.as_dims(shape) for shape in _listed(shapes)]
        for shape in sizes:
            fits = shape is not None if definition is PADDING else dims.is_full(shape)
            require(fits, f"All shapes must be fully defined, but one is {dims.show(shape)}. Use set_shape or reshape.")
        for what, given in [("shapes", sizes), ("names", self.names)]:
            require(not given or len(given) == len(self.dtypes), f"A queue needs as many {what} as dtypes.")
        self.shapes = [TensorShape(shape) for shape in sizes or [None] * len(self.dtypes)]
        self._types: dict[str, Any] = {"component_types": tuple(self.dtypes), "_shapes": tuple(map(Shape, sizes))}
        attrs.update(capacity=int(attrs["capacity"]), shared_name=attrs["shared_name"] or "")
        attrs.update(component_types=self._types["component_types"], shapes=self._types["_shapes"])

        graph, shared = get_default_graph(), attrs["shared_name"]
        same = [op for op in graph.ops if op.attrs.get("shared_name") == shared] if shared else []
        require(not same or same[0].attrs == attrs, f"Another kind of queue has the shared_name {shared!r}.")
        self.queue_ref = same[0].outputs[0] if same else build(definition, name=name, **attrs)
        self.name = self.queue_ref.op.name
        self._name = self.name.rpartition("/")[2]

    def enqueue(self, vals: Any, name: str | None = None) -> Operation:
        """An op that adds one element, and waits if there is no room."""
        return self._enqueue(ENQUEUE, vals, name or f"{self._name}_enqueue")

    def enqueue_many(self, vals: Any, name: str | None = None) -> Operation:
        """An op that adds an element for each row."""
        return self._enqueue(ENQUEUE_MANY, vals, name or f"{self._name}_EnqueueMany")

    def _enqueue(self, definition: OpDef, vals: Any, name: str) -> Operation:
        keys = sorted(vals) if isinstance(vals, Mapping) else None
        require(keys == (self.names and sorted(self.names)), f"The queue's names are {self.names}, but got {keys}.")
        values = [vals[key] for key in self.names] if self.names else _listed(vals)
        values = values[: len(self.dtypes)]  # TensorFlow drops the rest, and lessons write enqueue_many([[1, 2],])
        require(len(values) == len(self.dtypes), f"The queue has {len(self.dtypes)} components, not {len(values)}.")
        with name_scope(name, values=[self.queue_ref]) as scope:
            pairs = enumerate(zip(values, self.dtypes))
            tensors = [convert_to_tensor(value, dtype, f"component_{place}") for place, (value, dtype) in pairs]
            rows: dims.Dims = (None,) if definition is ENQUEUE_MANY else ()
            for tensor, shape in zip(tensors, self.shapes):
                if tensor.dims is not None and rows is not None:
                    require(len(tensor.dims) >= len(rows), f"enqueue_many needs rows, but '{tensor.name}' is a scalar.")
                    dims.merge(tensor.dims[len(rows) :], dims.as_dims(shape))
                    rows = dims.merge(rows, tensor.dims[: len(rows)])
            return build_op(definition, [self.queue_ref, *tensors], scope, {"Tcomponents": tuple(self.dtypes)})

    def dequeue(self, name: str | None = None) -> Any:
        """The next element. A run waits for one, or raises OutOfRangeError if the queue is closed and empty."""
        return self._dequeue(DEQUEUE, name or f"{self._name}_Dequeue")

    def dequeue_many(self, n: TensorLike, name: str | None = None) -> Any:
        return self._dequeue(DEQUEUE_MANY, name or f"{self._name}_DequeueMany", n)

    def dequeue_up_to(self, n: TensorLike, name: str | None = None) -> Any:
        """Like dequeue_many, but a closed queue gives what it has left."""
        return self._dequeue(DEQUEUE_UP_TO, name or f"{self._name}_DequeueUpTo", n)

    def _dequeue(self, definition: OpDef, name: str, *n: TensorLike) -> Any:
        outputs = build_op(definition, [self.queue_ref, *n], name, self._types).outputs
        return dict(zip(self.names, outputs)) if self.names else outputs[0] if len(outputs) == 1 else list(outputs)

    def close(self, cancel_pending_enqueues: bool = False, name: str | None = None) -> Operation:
        attrs = {"cancel_pending_enqueues": bool(cancel_pending_enqueues)}
        return build_op(CLOSE, [self.queue_ref], name or f"{self._name}_Close", attrs)

    def is_closed(self, name: str | None = None) -> Tensor:
        return build(IS_CLOSED, self.queue_ref, name=name or f"{self._name}_Is_Closed")

    def size(self, name: str | None = None) -> Tensor:
        return build(SIZE, self.queue_ref, name=name or f"{self._name}_Size")


class FIFOQueue(QueueBase):
    """First in, first out."""

    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "fifo_queue",
    ) -> None:
        self._build(FIFO, dtypes, shapes, names, name, capacity=capacity, shared_name=shared_name)


class PaddingFIFOQueue(QueueBase):
    """Its shapes may have None for a size. A batch is padded to its largest element."""

    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "padding_fifo_queue",
    ) -> None:
        self._build(PADDING, dtypes, shapes, names, name, capacity=capacity, shared_name=shared_name)


class RandomShuffleQueue(QueueBase):
    """Gives its elements in a random order. Until it is closed, it keeps `min_after_dequeue` back to mix with."""

    def __init__(
        self,
        capacity: int,
        min_after_dequeue: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        seed: int | None = None,
        shared_name: str | None = None,
        name: str = "random_shuffle_queue",
    ) -> None:
        require(not 0 <= capacity <= min_after_dequeue, f"capacity {capacity} must be more than min_after_dequeue.")
        require(min_after_dequeue >= 0, f"min_after_dequeue cannot be {min_after_dequeue}.")
        attrs = {"min_after_dequeue": int(min_after_dequeue), **op_seeds(get_default_graph(), seed)}
        self._build(SHUFFLING, dtypes, shapes, names, name, capacity=capacity, shared_name=shared_name, **attrs)

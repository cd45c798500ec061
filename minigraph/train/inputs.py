"""Ready-made stages of an input pipeline. Each is a queue, a runner that fills it, and a summary of how full it is."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from minigraph import gfile, summary
from minigraph.core.graph import dims, dtypes, errors
from minigraph.core.graph.build import build, convert_to_tensor
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.graph import Operand, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec, not_differentiable
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import control_dependencies, name_scope
from minigraph.core.ops.basic import constant, identity
from minigraph.core.ops.rules import require
from minigraph.core.ops.shapes import shape
from minigraph.core.ops.state import VariableOpDef, Write, build_write
from minigraph.data.queues.ops import FIFOQueue, PaddingFIFOQueue, QueueBase, RandomShuffleQueue
from minigraph.data.queues.runners import QueueRunner, add_queue_runner
from minigraph.ops.array import creation
from minigraph.ops.array.basic import cast
from minigraph.ops.array.shaping import size
from minigraph.ops.effects.assertions import Assert
from minigraph.ops.helpers.composing import refuse
from minigraph.ops.helpers.node_counts import count_extra
from minigraph.ops.helpers.tensor_shape import TensorShape
from minigraph.ops.indexing.gathering import gather
from minigraph.ops.math.arithmetic import maximum
from minigraph.ops.random.drawing import random_shuffle
from minigraph.variables.variable import Variable


def count_up_to(old: Array, limit: int, **attrs: Any) -> Array:
    if old >= limit:
        raise errors.OutOfRangeError(None, None, f"Reached limit of {limit}")
    return old + 1


def matching_files(pattern: Array) -> Array:
    return np.array(sorted(map(os.fsencode, gfile.Glob(pattern.ravel().tolist()))), object)


COUNT_UP_TO = VariableOpDef("CountUpTo", count_up_to, inputs={"ref": dtypes.INDEX}, formula="{0} + 1", write=Write.ADD)
MATCHING_FILES = OpDef(
    "MatchingFiles",
    matching_files,
    lambda pattern: Spec(dtypes.string, (None,)),
    not_differentiable,
    {"pattern": dtypes.Kind("a string", frozenset({dtypes.string}))},
    "glob({0})",
    stateful=True,
)


def _local_variable(value: Tensor, name: str, validate_shape: bool = True) -> Variable:
    return Variable(value, False, [GraphKeys.LOCAL_VARIABLES], validate_shape, name=name)


def match_filenames_once(pattern: TensorLike, name: str | None = None) -> Variable:
    """The names of the files that match, found when the local variables are initialised."""
    with name_scope(name, "matching_filenames", [pattern]) as scope:
        return _local_variable(build(MATCHING_FILES, pattern), scope, validate_shape=False)


def limit_epochs(tensor: TensorLike, num_epochs: int | None = None, name: str | None = None) -> Any:
    """`tensor` that many times, and then OutOfRangeError. The count is a local variable."""
    if num_epochs is None:
        return tensor
    require(num_epochs > 0, f"num_epochs must be > 0 not {num_epochs}.")
    with name_scope(name, "limit_epochs", [tensor]) as scope:
        epochs = _local_variable(constant(0, dtypes.int64), "epochs")
        with control_dependencies([build_write(COUNT_UP_TO, epochs, limit=int(num_epochs), T=dtypes.int64)]):
            return identity(tensor, scope)


def input_producer(
    input_tensor: TensorLike,
    element_shape: Any = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    summary_name: str | None = None,
    name: str | None = None,
    cancel_op: None = None,
) -> FIFOQueue:
    """A queue of a tensor's rows, epoch after epoch."""
    refuse("input_producer", cancel_op=cancel_op)
    with name_scope(name, "input_producer", [input_tensor]) as scope:
        rows = convert_to_tensor(input_tensor, name="input_tensor")
        require(rows.dims != (), "The input must be a list, not a scalar. For one file, write [name].")
        sizes = dims.merge(rows.dims and rows.dims[1:], dims.as_dims(element_shape))
        require(dims.is_full(sizes), "Either `input_tensor` must have a fully defined shape or give `element_shape`.")
        rows = limit_epochs(random_shuffle(rows, seed) if shuffle else rows, num_epochs)
        queue = FIFOQueue(capacity, [rows.dtype], [sizes], shared_name=shared_name, name=scope)
        add_queue_runner(QueueRunner(queue, [queue.enqueue_many([rows])]))
        if summary_name is not None:
            summary.scalar(summary_name, cast(queue.size(), dtypes.float32) * (1 / capacity))
        return queue


def string_input_producer(
    string_tensor: TensorLike,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
    cancel_op: None = None,
) -> FIFOQueue:
    """A queue of strings, usually the names of files for a reader."""
    problem = "string_input_producer requires a non-null input tensor. Did a pattern match no file?"
    require(isinstance(string_tensor, Operand) or len(string_tensor), problem)
    with name_scope(name, "input_producer", [string_tensor]) as scope:
        strings = convert_to_tensor(string_tensor, dtypes.string)
        with control_dependencies([Assert(size(strings) > 0, [problem])]):
            strings = identity(strings)
        count_extra("string_input_producer")
        label = f"fraction_of_{capacity:d}_full"
        return input_producer(strings, [], num_epochs, shuffle, seed, capacity, shared_name, label, scope, cancel_op)


def range_input_producer(
    limit: TensorLike,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
) -> FIFOQueue:
    """A queue of the integers below `limit`."""
    with name_scope(name, "input_producer", [limit]) as scope:
        label = f"fraction_of_{capacity:d}_full"
        return input_producer(creation.range(limit), [], num_epochs, shuffle, seed, capacity, shared_name, label, scope)


def slice_input_producer(
    tensor_list: Sequence[TensorLike],
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
) -> list[Tensor]:
    """A row of each tensor, the same row of all."""
    with name_scope(name, "input_producer", tensor_list):
        tensors = [convert_to_tensor(value) for value in tensor_list]
        require(tensors, "Expected at least one tensor in slice_input_producer().")
        index = range_input_producer(shape(tensors[0])[0], num_epochs, shuffle, seed, capacity, shared_name).dequeue()
        return [gather(tensor, index) for tensor in tensors]


def _batches(
    sources: Sequence[Any],
    threads: int,
    batch_size: TensorLike,
    enqueue_many: bool,
    shapes: Any,
    allow_smaller: bool,
    name: str,
    kind: Callable[..., QueueBase],
    options: Mapping[str, Any],
) -> Any:
    """Each source is a list or a dict of tensors, and gets that many threads. `options` are for the queue."""
    require(len(sources) and len(sources[0]), "Expected at least one tensor to batch.")
    keys = sorted(sources[0], key=str) if isinstance(sources[0], Mapping) else None
    lists = [[source[key] for key in keys] if keys else list(source) for source in sources]
    with name_scope(name, values=lists[0]) as scope:
        lists = [[convert_to_tensor(value) for value in values] for values in lists]
        count_extra("batch")
        if shapes is None:
            shapes = [None] * len(lists[0])
            for tensors in lists:
                found = [x.dims and x.dims[bool(enqueue_many) :] for x in tensors]
                shapes = [dims.merge(*pair) for pair in zip(shapes, found, strict=True)]
            shapes = list(map(TensorShape, shapes))
        queue = kind(dtypes=[x.dtype for x in lists[0]], shapes=shapes, **options)
        enqueue = queue.enqueue_many if enqueue_many else queue.enqueue
        add_queue_runner(QueueRunner(queue, [enqueue(tensors) for tensors in lists] * threads))

        room, held, label = options["capacity"], queue.size(), "fraction"
        if (reserve := options.get("min_after_dequeue")) is not None:
            room, held, label = room - reserve, maximum(0, held - reserve), f"fraction_over_{reserve:.0f}"
        summary.scalar(f"{label}_of_{room:.0f}_full", cast(held, dtypes.float32) * (1 / room))
        batch = (queue.dequeue_up_to if allow_smaller else queue.dequeue_many)(batch_size, scope)
        return dict(zip(keys, batch if len(keys) > 1 else [batch])) if keys else batch


def batch(
    tensors: Any,
    batch_size: TensorLike,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """Successive values of a list or dict of tensors, stacked."""
    kind = PaddingFIFOQueue if dynamic_pad else FIFOQueue
    common = batch_size, enqueue_many, shapes, allow_smaller_final_batch, name or "batch"
    return _batches([tensors], num_threads, *common, kind, {"capacity": capacity, "shared_name": shared_name})


def batch_join(
    tensors_list: Sequence[Any],
    batch_size: TensorLike,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """Like `batch`, from several sources."""
    kind = PaddingFIFOQueue if dynamic_pad else FIFOQueue
    common = batch_size, enqueue_many, shapes, allow_smaller_final_batch, name or "batch_join"
    return _batches(tensors_list, 1, *common, kind, {"capacity": capacity, "shared_name": shared_name})


def shuffle_batch(
    tensors: Any,
    batch_size: TensorLike,
    capacity: int,
    min_after_dequeue: int,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """Like `batch`, but picked at random from a queue that keeps `min_after_dequeue` back."""
    options = {"capacity": capacity, "min_after_dequeue": min_after_dequeue, "seed": seed, "shared_name": shared_name}
    common = batch_size, enqueue_many, shapes, allow_smaller_final_batch, name or "shuffle_batch"
    return _batches([tensors], num_threads, *common, RandomShuffleQueue, options)


def shuffle_batch_join(
    tensors_list: Sequence[Any],
    batch_size: TensorLike,
    capacity: int,
    min_after_dequeue: int,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """Like `shuffle_batch`, from several sources."""
    options = {"capacity": capacity, "min_after_dequeue": min_after_dequeue, "seed": seed, "shared_name": shared_name}
    common = batch_size, enqueue_many, shapes, allow_smaller_final_batch, name or "shuffle_batch_join"
    return _batches(tensors_list, 1, *common, RandomShuffleQueue, options)

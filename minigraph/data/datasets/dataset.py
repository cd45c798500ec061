"""`tf.data.Dataset`. Each method adds one op to the graph, and works out the types and shapes of the new elements."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.build import build, convert_to_tensor
from minigraph.core.graph.graph import Operand, Tensor
from minigraph.core.graph.opdef import OpDef, Spec
from minigraph.core.graph.operators import TensorLike
from minigraph.core.ops.rules import require
from minigraph.data.datasets import iterators, stages, structure
from minigraph.data.datasets.functions import Function
from minigraph.data.files import checked_compression
from minigraph.missing import missing
from minigraph.ops.helpers.composing import refuse
from minigraph.ops.helpers.node_counts import count_extra, counted_as
from minigraph.ops.random.drawing import op_seeds

_STRING = Spec(dtypes.string, ())


def _scalar(value: TensorLike, name: str, dtype: dtypes.DType = dtypes.int64) -> Tensor:
    tensor = convert_to_tensor(value, dtype, name)
    dims.with_rank(tensor.dims, 0, name)
    return tensor


def _blank(spec: Spec) -> Any:
    return "" if spec.dtype is dtypes.string else spec.dtype.as_numpy_dtype()


def _file_names(names: Any) -> Tensor:
    def plain(name: Any) -> Any:
        return os.fspath(name) if isinstance(name, os.PathLike) else name

    return convert_to_tensor([*map(plain, names)] if isinstance(names, list | tuple) else plain(names), dtypes.string)


class Dataset(structure.Structured):
    """A description of a sequence of elements. An iterator is what produces them."""

    _shown_as = "DatasetV1Adapter"

    def __init__(self, specs: Any, stage: OpDef, /, *inputs: TensorLike, **attrs: Any) -> None:
        self.specs, self.tensor = specs, build(stage, *inputs, **attrs)

    def __repr__(self) -> str:
        shapes, types = structure.mapped(lambda spec: dims.show(spec.dims), self.specs), self.output_types
        return f"<{self._shown_as} shapes: {shapes}, types: {types!r}>".replace("'", "")

    def __iter__(self) -> NoReturn:
        raise RuntimeError("A dataset is part of a graph. Run dataset.make_one_shot_iterator().get_next() in a loop.")

    def __getattr__(self, name: str) -> NoReturn:
        raise missing("tf.data.Dataset", name, dir(Dataset))

    # Where elements come from

    @staticmethod
    def from_tensors(tensors: Any) -> Dataset:
        """One element."""
        specs, components = structure.as_tensors(tensors)
        return Dataset(specs, stages.TENSORS, *components)

    @staticmethod
    def from_tensor_slices(tensors: Any) -> Dataset:
        """An element for each row."""
        specs, columns = structure.as_tensors(tensors)
        require(all(x.dims != () for x in columns), "A scalar has no rows to slice. Use Dataset.from_tensors.")
        lengths = [x.dims[0] for x in columns if x.dims and x.dims[0] is not None]
        require(len(set(lengths)) <= 1, f"All components must have the same number of rows, but have {lengths}.")
        return Dataset(structure.mapped(lambda x: Spec(x.dtype, x.dims and x.dims[1:]), specs), stages.SLICES, *columns)

    @staticmethod
    def from_generator(
        generator: Callable[..., Any], output_types: Any, output_shapes: Any = None, args: Any = None
    ) -> Dataset:
        """What `generator(*args)` yields. It is called again for each epoch."""
        if not callable(generator):
            raise TypeError("generator must be callable: pass the function itself, not the result of calling it.")
        specs = structure.declared(output_types, output_shapes)
        count_extra("from_generator")
        return Dataset(specs, stages.GENERATOR, *(args or ()), generator=generator, specs=specs)

    @staticmethod
    def range(*args: TensorLike) -> Dataset:
        """The int64 numbers of Python's range."""
        require(1 <= len(args) <= 3, "Dataset.range takes stop, or start and stop, or start, stop and step.")
        bounds = map(_scalar, (0, *args, 1) if len(args) == 1 else (*args, 1), ["start", "stop", "step"])
        return Dataset(Spec(dtypes.int64, ()), stages.RANGE, *bounds)

    @staticmethod
    def zip(datasets: Any) -> Dataset:
        """One element from each dataset, nested as they are, until the shortest ends."""
        parts = structure.flatten(datasets)
        if not all(isinstance(part, Dataset) for part in parts):
            raise TypeError(f"Dataset.zip takes a tuple or a dict of datasets, not {datasets!r}.")
        return Dataset(structure.mapped(lambda part: part.specs, datasets), stages.ZIP, *[x.tensor for x in parts])

    @staticmethod
    def list_files(file_pattern: Any, shuffle: bool | None = None, seed: int | None = None) -> Dataset:
        """The names that match, which are shuffled unless shuffle=False."""
        names = Dataset(_STRING, stages.FILE_NAMES, _file_names(file_pattern))
        return names.shuffle(sys.maxsize, seed) if shuffle is None or shuffle else names

    # Which elements come, and when

    def _then(self, stage: OpDef, *inputs: TensorLike, **attrs: Any) -> Dataset:
        return Dataset(self.specs, stage, self.tensor, *inputs, **attrs)

    def take(self, count: TensorLike) -> Dataset:
        return self._then(stages.TAKE, _scalar(count, "count"))

    def skip(self, count: TensorLike) -> Dataset:
        return self._then(stages.SKIP, _scalar(count, "count"))

    def shard(self, num_shards: TensorLike, index: TensorLike) -> Dataset:
        return self._then(stages.SHARD, _scalar(num_shards, "num_shards"), _scalar(index, "index"))

    def repeat(self, count: TensorLike = None) -> Dataset:
        """For ever, unless there is a count."""
        return self._then(stages.REPEAT, _scalar(-1 if count is None else count, "count"))

    def shuffle(
        self, buffer_size: TensorLike, seed: int | None = None, reshuffle_each_iteration: bool | None = None
    ) -> Dataset:
        """Each element is drawn from among the next `buffer_size`. Only a buffer that holds them all mixes fully."""
        size = _scalar(buffer_size, "buffer_size")
        if isinstance(seed, Operand):
            raise NotImplementedError("minigraph's shuffle takes a Python number for its seed, not a tensor.")
        seeds = op_seeds(size.graph, seed)
        count_extra("shuffle_dataset", any(seeds.values()))
        reshuffle = reshuffle_each_iteration is None or reshuffle_each_iteration
        return self._then(stages.SHUFFLE, size, reshuffle=reshuffle, **seeds)

    def cache(self, filename: str = "") -> Dataset:
        """Keep the first epoch's elements in memory, for the epochs that `repeat` adds."""
        refuse("Dataset.cache", filename=filename or None)
        count_extra("cache_dataset")
        return self._then(stages.CACHE)

    def prefetch(self, buffer_size: TensorLike) -> Dataset:
        """Changes nothing: minigraph makes each element when it is asked for."""
        return self._then(stages.PREFETCH, _scalar(-1 if buffer_size is None else buffer_size, "buffer_size"))

    def concatenate(self, dataset: Dataset) -> Dataset:
        if structure.flatten_like(self.specs, dataset.output_types) != structure.flatten(self.output_types):
            raise TypeError(f"Cannot concatenate datasets of {self.output_types!r} and of {dataset.output_types!r}.")
        specs = structure.mapped(lambda a, b: Spec(a.dtype, dims.either(a.dims, b.dims)), self.specs, dataset.specs)
        return Dataset(specs, stages.CONCATENATE, self.tensor, dataset.tensor)

    def enumerate(self, start: TensorLike = 0) -> Dataset:
        return Dataset.zip((Dataset.range(start, dtypes.int64.max), self))

    # Batches

    def _batches(self, specs: Any, stage: OpDef, batch_size: TensorLike, drop: TensorLike, *more: Tensor) -> Dataset:
        size, drop = _scalar(batch_size, "batch_size"), _scalar(drop, "drop_remainder", dtypes.bool)
        rows = int(size.known) if drop.known and size.known is not None else None
        specs = structure.mapped(lambda x: Spec(x.dtype, None if x.dims is None else (rows, *x.dims)), specs)
        return Dataset(specs, stage, self.tensor, size, drop, *more)

    def batch(self, batch_size: TensorLike, drop_remainder: TensorLike = False) -> Dataset:
        """Stack elements. The last batch is smaller, unless it is dropped."""
        return self._batches(self.specs, stages.BATCH, batch_size, drop_remainder)

    def padded_batch(
        self, batch_size: TensorLike, padded_shapes: Any, padding_values: Any = None, drop_remainder: TensorLike = False
    ) -> Dataset:
        """Pad elements to `padded_shapes`, where None or -1 means the longest in the batch, and stack them."""
        if padding_values is None:
            padding_values = structure.mapped(_blank, self.specs)
        inputs = []

        def padded(spec: Spec, shape: Any, value: TensorLike) -> Spec:
            if not isinstance(shape, Operand):
                sizes = shape.as_list() if hasattr(shape, "as_list") else shape
                shape = [-1 if size is None else size for size in sizes]
            shape = convert_to_tensor(shape, dtypes.int64)
            inputs.extend([shape, _scalar(value, "padding_value", spec.dtype)])
            known = None if shape.known is None else [None if size < 0 else size for size in shape.known]
            if known is not None:
                dims.with_rank(spec.dims, len(known), f"To be padded to {known}, an element")
            return Spec(spec.dtype, known if known is not None or spec.dims is None else [None] * len(spec.dims))

        specs = structure.mapped(padded, self.specs, padded_shapes, padding_values)
        return self._batches(specs, stages.PADDED_BATCH, batch_size, drop_remainder, *inputs)

    def unbatch(self) -> Dataset:
        is_spread = type(self.specs) is tuple
        return self.flat_map(lambda *parts: Dataset.from_tensor_slices(parts if is_spread else parts[0]))

    # The user's functions. Each gets an element's tensors, as separate arguments if the element is a tuple.

    def _calling(self, stage: OpDef, function: Function) -> Dataset:
        with self.tensor.graph.control_dependencies(function.block.control_inputs):
            return Dataset(function.specs, stage, self.tensor, *function.block.captures, function=function)

    def map(self, map_func: Callable[..., Any], num_parallel_calls: TensorLike = None) -> Dataset:
        """`map_func` is called once, now, to build the ops that each element goes through."""
        count_extra("map_dataset", num_parallel_calls)
        return self._calling(stages.MAP, Function("map", map_func, self.specs, structure.as_tensors))

    def filter(self, predicate: Callable[..., Any]) -> Dataset:
        def verdict(result: Any) -> tuple[Any, list[Tensor]]:
            return self.specs, [_scalar(result, "predicate", dtypes.bool)]

        return self._calling(stages.FILTER, Function("filter", predicate, self.specs, verdict))

    def flat_map(self, map_func: Callable[..., Dataset]) -> Dataset:
        """The elements of each dataset that `map_func` returns, end to end."""

        def inner(result: Any) -> tuple[Any, list[Tensor]]:
            if not isinstance(result, Dataset):
                raise TypeError(f"The function given to Dataset.flat_map must return a dataset, not {result!r}.")
            return result.specs, [result.tensor]

        return self._calling(stages.FLAT_MAP, Function("flat_map", map_func, self.specs, inner))

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        return transformation_func(self)

    def make_one_shot_iterator(self) -> iterators.Iterator:
        return iterators.make_one_shot_iterator(self)

    def make_initializable_iterator(self, shared_name: str | None = None) -> iterators.Iterator:
        return iterators.make_initializable_iterator(self, shared_name)


class _FileDataset(Dataset):
    """`filenames` is one name, a list, a tensor or a dataset. The files are read one after another."""

    def __init__(self, stage: OpDef, filenames: Any, compression: Any, reads: Any, *sizes: TensorLike) -> None:
        self._shown_as = f"{stage.type}V1"
        refuse(stage.type, num_parallel_reads=None if reads == 1 else reads)  # it would change the order

        def records(names: Any) -> Dataset:
            how = compression if isinstance(compression, Operand) else checked_compression(compression)
            return Dataset(_STRING, stage, _file_names(names), *sizes, how)

        with counted_as("file_dataset", None if isinstance(filenames, Dataset) else filenames):
            made = filenames.flat_map(records) if isinstance(filenames, Dataset) else records(filenames)
        self.specs, self.tensor = made.specs, made.tensor


class TextLineDataset(_FileDataset):
    def __init__(
        self, filenames: Any, compression_type: Any = None, buffer_size: Any = None, num_parallel_reads: Any = None
    ) -> None:
        super().__init__(stages.TEXT_LINES, filenames, compression_type, num_parallel_reads)


class TFRecordDataset(_FileDataset):
    def __init__(
        self, filenames: Any, compression_type: Any = None, buffer_size: Any = None, num_parallel_reads: Any = None
    ) -> None:
        super().__init__(stages.TF_RECORDS, filenames, compression_type, num_parallel_reads)


class FixedLengthRecordDataset(_FileDataset):
    def __init__(
        self,
        filenames: Any,
        record_bytes: TensorLike,
        header_bytes: TensorLike = None,
        footer_bytes: TensorLike = None,
        buffer_size: Any = None,
        compression_type: Any = None,
        num_parallel_reads: Any = None,
    ) -> None:
        sizes = [0 if size is None else size for size in (record_bytes, header_bytes, footer_bytes, None)]
        super().__init__(stages.FIXED_LENGTH, filenames, compression_type, num_parallel_reads, *sizes)

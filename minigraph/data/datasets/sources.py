"""What a dataset is at run time: a way to iterate over keys, and a way to turn a key into an element.

The key of an array's row is its number, and the key of a batch is a list of keys. So shuffling, repeating and batching
only move small numbers about, inside itertools, and the data is touched once: by one `take` for each batch.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count, islice, repeat, takewhile
from typing import Any, TypeAlias

import numpy as np

from minigraph.core.graph import errors
from minigraph.core.graph.opdef import Array
from minigraph.core.ops.rules import require
from minigraph.ops.random.philox import philox

Element: TypeAlias = list[Array]  # an array for each component


def _itself(key: Element | errors.OpError) -> Element:
    """An element that failed keeps its place, so that the ones after it can still be had."""
    if isinstance(key, errors.OpError):
        raise key
    return key


@dataclass(frozen=True)
class Source:
    keys: Callable[[], Iterator[Any]]  # starts an epoch
    one: Callable[[Any], Element] = _itself  # has no effects, so it may be called late, twice or never
    many: Callable[[list[Any]], Element] | None = None  # a quicker way to a batch than stacking its elements
    is_cheap: bool = False  # drawing keys early reads no file and runs none of the user's code
    repeated_keys: Callable[[], Callable[[], Iterator[Any]]] | None = None  # what `repeat` calls to get its `keys`

    def elements(self) -> Iterator[Element]:
        return map(self.one, self.keys())

    def batch(self, keys: list[Any]) -> Element:
        return self.many(keys) if self.many else [*map(_stacked, count(), zip(*map(self.one, keys)))]

    def with_keys(self, keys: Callable[[], Iterator[Any]]) -> "Source":
        return replace(self, keys=keys, repeated_keys=None)


def _stacked(component: int, arrays: tuple[Array, ...]) -> Array:
    if len(shapes := {array.shape for array in arrays}) > 1:
        problem = f"Cannot batch tensors with different shapes in component {component}: {sorted(shapes)[:4]}"
        raise ValueError(f"{problem}. Use padded_batch")
    return np.stack(arrays) if arrays[0].dtype == object else np.array(arrays)


# Where elements come from


def slices(*columns: Array) -> Source:
    lengths = {column.shape[:1] for column in columns}
    require(len(lengths) == 1 and () not in lengths, "all components must have the same number of rows")

    def many(keys: list[int]) -> Element:
        rows = np.fromiter(keys, np.intp, len(keys))
        return [column.take(rows, 0) for column in columns]

    return Source(lambda: iter(range(len(columns[0]))), lambda row: [x[row, ...] for x in columns], many, True)


def single(*components: Array) -> Source:
    return Source(lambda: iter([list(components)]), is_cheap=True)


def scalars(values: Callable[[], Iterator[Any]], dtype: Any, is_cheap: bool = False) -> Source:
    return Source(values, lambda key: [np.array(key, dtype)], lambda keys: [np.fromiter(keys, dtype)], is_cheap)


def numbers(start: Array, stop: Array, step: Array) -> Source:
    require(step != 0, "the step of a range cannot be zero")
    return scalars(partial(iter, range(start, stop, step)), np.int64, is_cheap=True)


def file_records(names: Array, *settings: Array, read: Callable[..., Iterator[bytes]]) -> Source:
    options = [setting.item() for setting in settings]
    return scalars(lambda: chain.from_iterable(read(name, *options) for name in names.flat), object)


# Changing which elements come, and when


def zipped(*sources: Source) -> Source:
    return Source(
        lambda: zip(*[source.keys() for source in sources]),
        lambda keys: [x for source, key in zip(sources, keys) for x in source.one(key)],
        lambda batch: [x for source, keys in zip(sources, zip(*batch)) for x in source.batch(list(keys))],
        all(source.is_cheap for source in sources),
    )


def concatenated(*sources: Source) -> Source:
    """A key is paired with the function that makes its element."""
    return Source(lambda: chain.from_iterable(zip(repeat(x.one), x.keys()) for x in sources), lambda x: x[0](x[1]))


def taken(source: Source, amount: Array) -> Source:
    return source if amount < 0 else source.with_keys(lambda: islice(source.keys(), amount))


def skipped(source: Source, amount: Array) -> Source:
    if amount < 0:
        return taken(source, 0)
    return source.with_keys(lambda: islice(source.keys(), amount, None)) if amount else source


def sharded(source: Source, shards: Array, index: Array) -> Source:
    require(0 <= index < shards, f"the index of a shard must be from 0 up to but not including {shards}")
    return source.with_keys(lambda: islice(source.keys(), index, None, shards))


def repeated(source: Source, times: Array) -> Source:
    def epochs() -> Iterator[Iterable[Any]]:
        start_epoch = source.repeated_keys() if source.repeated_keys else source.keys
        for _ in count() if times < 0 else range(times):
            keys = start_epoch()
            first = list(islice(keys, 1))
            if not first and times < 0:  # or else it would look for an element for ever
                return
            yield chain(first, keys)

    return source if times == 1 else source.with_keys(lambda: chain.from_iterable(epochs()))


def cached(source: Source) -> Source:
    """An epoch is kept only once it is complete."""
    complete: list[list[Any]] = []
    keep_keys = source.is_cheap and source.many  # such elements are as quick to make again

    def first_epoch() -> Iterator[Any]:
        seen = []
        for item in source.keys() if keep_keys else source.elements():
            seen.append(item)
            yield item
        complete.append(seen)

    return (source if keep_keys else Source(source.keys)).with_keys(
        lambda: iter(complete[0]) if complete else first_epoch()
    )


def _groups(keys: Iterator[Any], size: int) -> Iterator[list[Any]]:
    return iter(lambda: list(islice(keys, size)), [])


def batched(source: Source, size: Array, drop_remainder: Array) -> Source:
    require(size > 0, "the batch size must be greater than zero")
    full = int(size)

    def keys() -> Iterator[list[Any]]:
        groups = _groups(source.keys(), full)
        return takewhile(lambda group: len(group) == full, groups) if drop_remainder else groups

    return Source(keys, source.batch)


def padded(source: Source, size: Array, drop_remainder: Array, *shapes_and_values: Array) -> Source:
    shapes, values = shapes_and_values[::2], shapes_and_values[1::2]
    batches = batched(source, size, drop_remainder)
    return Source(batches.keys, lambda keys: [*map(_padded, zip(*map(source.one, keys)), shapes, values)])


def _padded(arrays: tuple[Array, ...], shape: Array, value: Array) -> Array:
    require(all(x.ndim == len(shape) for x in arrays), f"to be padded, these elements must have rank {len(shape)}")
    longest = np.max([array.shape for array in arrays], 0)
    sizes = np.where(shape < 0, longest, shape).astype(int)
    if (sizes < longest).any():
        message = f"Cannot pad elements as large as {longest.tolist()} to the smaller shape {sizes.tolist()}."
        raise errors.DataLossError(None, None, message)
    batch: Array = np.full((len(arrays), *sizes), value)
    for row, array in enumerate(arrays):
        batch[(row, *map(slice, array.shape), ...)] = array
    return batch


def _random_words(seed: int, seed2: int) -> Iterator[int]:
    counters = (np.arange(start, start + 512, dtype=np.uint64) for start in count(0, 512))
    return chain.from_iterable(philox(piece, seed, seed2).ravel().tolist() for piece in counters)


def _shuffled_runs(keys: Iterator[Any], size: int, words: Iterator[int], step: int) -> Iterator[list[Any]]:
    """Fisher-Yates, where each place chooses only among the next `size` keys: those are the buffer."""
    pool, start = list(islice(keys, size - 1)), 0
    while True:
        pool += islice(keys, step)
        end = len(pool)
        if start == end:
            return
        for place, word in zip(range(start, stop := min(start + step, end)), words):
            pick = place + word % (size if size < end - place else end - place)
            pool[place], pool[pick] = pool[pick], pool[place]
        yield pool[start:stop]
        pool, start = (pool, stop) if stop < size else (pool[stop:], 0)


def shuffled(source: Source, size: Array, seed: int, seed2: int, reshuffle: bool) -> Source:
    """The orders are TensorFlow's. It seeds each epoch afresh, unless `repeat` comes straight after."""
    require(size > 0, "the buffer size must be greater than zero")
    seeds = (seed, seed2) if seed or seed2 else np.random.default_rng().integers(2**32, size=2).tolist()
    own_words = partial(_random_words, *seeds)
    epoch_seeds = own_words()

    def epoch(words: Iterator[int]) -> Iterator[Any]:
        return chain.from_iterable(_shuffled_runs(source.keys(), int(size), words, 1024 if source.is_cheap else 1))

    if not reshuffle:
        return source.with_keys(lambda: epoch(own_words()))
    result = source.with_keys(lambda: epoch(_random_words(next(epoch_seeds), next(epoch_seeds))))
    return replace(result, repeated_keys=lambda: partial(epoch, own_words()))

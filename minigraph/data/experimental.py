"""`tf.data.experimental`: pairs of stages, for `Dataset.apply`."""

from collections.abc import Callable
from typing import Any

from minigraph.data.datasets.dataset import Dataset
from minigraph.namespace import publish

__all__ = ["AUTOTUNE", "map_and_batch", "shuffle_and_repeat"]

AUTOTUNE = -1


def map_and_batch(
    map_func: Callable[..., Any],
    batch_size: Any,
    num_parallel_batches: Any = None,
    drop_remainder: Any = False,
    num_parallel_calls: Any = None,
) -> Callable[[Dataset], Dataset]:
    return lambda dataset: dataset.map(map_func, num_parallel_calls).batch(batch_size, drop_remainder)


def shuffle_and_repeat(buffer_size: Any, count: Any = None, seed: int | None = None) -> Callable[[Dataset], Dataset]:
    return lambda dataset: dataset.shuffle(buffer_size, seed).repeat(count)


publish(__name__)

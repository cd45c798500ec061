"""`tf.contrib.data`, where `tf.data` began."""

from collections.abc import Callable
from typing import Any

from minigraph.data import Dataset, FixedLengthRecordDataset, Iterator, TextLineDataset, TFRecordDataset
from minigraph.data.experimental import AUTOTUNE, map_and_batch, shuffle_and_repeat
from minigraph.namespace import publish

__all__ = [
    "AUTOTUNE", "Dataset", "FixedLengthRecordDataset", "Iterator", "TFRecordDataset", "TextLineDataset",
    "batch_and_drop_remainder", "map_and_batch", "shuffle_and_repeat",
]  # fmt: skip


def batch_and_drop_remainder(batch_size: Any) -> Callable[[Dataset], Dataset]:
    return lambda dataset: dataset.batch(batch_size, drop_remainder=True)


publish(__name__)

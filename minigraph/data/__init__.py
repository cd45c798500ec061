"""`tf.data`: input pipelines that are part of the graph."""

from minigraph.data import experimental
from minigraph.data.datasets.dataset import Dataset, FixedLengthRecordDataset, TextLineDataset, TFRecordDataset
from minigraph.data.datasets.iterators import Iterator, make_initializable_iterator, make_one_shot_iterator
from minigraph.data.datasets.structure import get_output_shapes, get_output_types
from minigraph.namespace import publish

__all__ = [
    "Dataset", "FixedLengthRecordDataset", "Iterator", "TFRecordDataset", "TextLineDataset", "experimental",
    "get_output_shapes", "get_output_types", "make_initializable_iterator", "make_one_shot_iterator",
]  # fmt: skip

publish(__name__)

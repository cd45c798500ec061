"""`tf.layers`: functions that make a layer's variables and apply them."""

from minigraph.layers.classes import Conv2D, Dense
from minigraph.layers.normalization import batch_normalization
from minigraph.layers.plain import average_pooling2d, dropout, flatten, max_pooling1d, max_pooling2d
from minigraph.layers.weighted import conv1d, conv2d, conv2d_transpose, dense
from minigraph.namespace import publish

__all__ = [
    "Conv2D", "Dense", "average_pooling2d", "batch_normalization", "conv1d", "conv2d", "conv2d_transpose", "dense",
    "dropout", "flatten", "max_pooling1d", "max_pooling2d",
]  # fmt: skip

publish(__name__)

"""`tf.layers`: functions that make a layer's variables and apply them."""

from minigraph.layers.normalization import batch_normalization
from minigraph.layers.plain import average_pooling2d, dropout, flatten, max_pooling2d
from minigraph.layers.weighted import conv2d, conv2d_transpose, dense
from minigraph.namespace import publish

__all__ = [
    "average_pooling2d", "batch_normalization", "conv2d", "conv2d_transpose", "dense", "dropout", "flatten",
    "max_pooling2d",
]  # fmt: skip

publish(__name__)

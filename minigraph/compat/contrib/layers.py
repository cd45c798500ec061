"""`tf.contrib.layers`."""

# fmt: off
from minigraph.compat.contrib.functions import (
    avg_pool2d, batch_norm, conv2d, conv2d as convolution2d, dropout, flatten, fully_connected, linear, max_pool2d,
)
from minigraph.compat.contrib.initializers import (
    variance_scaling_initializer, xavier_initializer, xavier_initializer as xavier_initializer_conv2d,
)
from minigraph.compat.contrib.regularizers import (
    apply_regularization, l1_l2_regularizer, l1_regularizer, l2_regularizer, sum_regularizer,
)
from minigraph.namespace import publish

__all__ = [
    "apply_regularization", "avg_pool2d", "batch_norm", "conv2d", "convolution2d", "dropout", "flatten",
    "fully_connected", "l1_l2_regularizer", "l1_regularizer", "l2_regularizer", "linear", "max_pool2d",
    "sum_regularizer", "variance_scaling_initializer", "xavier_initializer", "xavier_initializer_conv2d",
]

publish(__name__)

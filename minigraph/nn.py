"""`tf.nn`: the ops of neural networks."""

from minigraph.namespace import publish
from minigraph.ops.activations import bias_add, elu, l2_loss, leaky_relu, relu, relu6, selu, softplus, softsign
from minigraph.ops.functions import sigmoid, tanh
from minigraph.ops.random import dropout
from minigraph.ops.softmax import (
    log_softmax,
    sigmoid_cross_entropy_with_logits,
    softmax,
    softmax_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits_v2,
    sparse_softmax_cross_entropy_with_logits,
)

__all__ = [
    "bias_add", "dropout", "elu", "l2_loss", "leaky_relu", "log_softmax", "relu", "relu6", "selu", "sigmoid",
    "sigmoid_cross_entropy_with_logits", "softmax", "softmax_cross_entropy_with_logits",
    "softmax_cross_entropy_with_logits_v2", "softplus", "softsign", "sparse_softmax_cross_entropy_with_logits", "tanh",
]  # fmt: skip

publish(__name__)

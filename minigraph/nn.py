"""`tf.nn`: the ops of neural networks."""

from typing import TYPE_CHECKING

from minigraph.namespace import publish, table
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

if TYPE_CHECKING:  # at run time these load on first use
    from minigraph.ops.convolution import conv2d, conv2d_transpose
    from minigraph.ops.formulas import crelu, relu_layer, weighted_cross_entropy_with_logits, xw_plus_b
    from minigraph.ops.lookup import embedding_lookup
    from minigraph.ops.pooling import avg_pool, max_pool
    from minigraph.ops.ranking import in_top_k, top_k
    from minigraph.ops.statistics import (
        batch_normalization,
        l2_normalize,
        local_response_normalization,
        moments,
        zero_fraction,
    )
    from minigraph.ops.statistics import local_response_normalization as lrn

__all__ = [
    "avg_pool", "batch_normalization", "bias_add", "conv2d", "conv2d_transpose", "crelu", "dropout", "elu",
    "embedding_lookup", "in_top_k", "l2_loss", "l2_normalize", "leaky_relu", "local_response_normalization",
    "log_softmax", "lrn", "max_pool", "moments", "relu", "relu6", "relu_layer", "selu", "sigmoid",
    "sigmoid_cross_entropy_with_logits", "softmax", "softmax_cross_entropy_with_logits",
    "softmax_cross_entropy_with_logits_v2", "softplus", "softsign", "sparse_softmax_cross_entropy_with_logits", "tanh",
    "top_k", "weighted_cross_entropy_with_logits", "xw_plus_b", "zero_fraction",
]  # fmt: skip

_LATER = {
    "ops.convolution": "conv2d conv2d_transpose",
    "ops.formulas": "crelu relu_layer weighted_cross_entropy_with_logits xw_plus_b",
    "ops.lookup": "embedding_lookup",
    "ops.pooling": "avg_pool max_pool",
    "ops.ranking": "in_top_k top_k",
    "ops.statistics": "batch_normalization l2_normalize local_response_normalization "
    "lrn=local_response_normalization moments zero_fraction",
}

publish(__name__, table(_LATER))

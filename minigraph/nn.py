"""`tf.nn`: the ops of neural networks."""

# fmt: off
from minigraph.namespace import publish
from minigraph.ops.indexing.lookup import embedding_lookup
from minigraph.ops.indexing.ranking import in_top_k, top_k
from minigraph.ops.math.clipping import l2_loss
from minigraph.ops.math.functions import sigmoid, tanh
from minigraph.ops.nn.activations import bias_add, elu, leaky_relu, relu, relu6, selu, softplus, softsign
from minigraph.ops.nn.composed import crelu, relu_layer, weighted_cross_entropy_with_logits, xw_plus_b
from minigraph.ops.nn.convolution import conv1d, conv2d, conv2d_transpose
from minigraph.ops.nn.pooling import avg_pool, max_pool
from minigraph.ops.nn.sampled import nce_loss, sampled_softmax_loss
from minigraph.ops.nn.softmax import (
    log_softmax, sigmoid_cross_entropy_with_logits, softmax, softmax_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits_v2, sparse_softmax_cross_entropy_with_logits,
)
from minigraph.ops.nn.statistics import (
    batch_normalization, l2_normalize, local_response_normalization, local_response_normalization as lrn, moments,
    zero_fraction,
)
from minigraph.ops.random.candidates import log_uniform_candidate_sampler, uniform_candidate_sampler
from minigraph.ops.random.drawing import dropout
from minigraph.rnn import rnn_cell
from minigraph.rnn.unrolling import bidirectional_dynamic_rnn, dynamic_rnn, static_bidirectional_rnn, static_rnn

rnn, bidirectional_rnn = static_rnn, static_bidirectional_rnn  # in TensorFlow 0.x

__all__ = [
    "avg_pool", "batch_normalization", "bias_add", "bidirectional_dynamic_rnn", "bidirectional_rnn", "conv1d", "conv2d",
    "conv2d_transpose", "crelu", "dropout", "dynamic_rnn", "elu", "embedding_lookup", "in_top_k", "l2_loss",
    "l2_normalize", "leaky_relu", "local_response_normalization", "log_softmax", "log_uniform_candidate_sampler", "lrn",
    "max_pool", "moments", "nce_loss", "relu", "relu6", "relu_layer", "rnn", "rnn_cell", "sampled_softmax_loss", "selu",
    "sigmoid", "sigmoid_cross_entropy_with_logits", "softmax", "softmax_cross_entropy_with_logits",
    "softmax_cross_entropy_with_logits_v2", "softplus", "softsign", "sparse_softmax_cross_entropy_with_logits",
    "static_bidirectional_rnn", "static_rnn", "tanh", "top_k", "uniform_candidate_sampler",
    "weighted_cross_entropy_with_logits", "xw_plus_b", "zero_fraction",
]

publish(__name__, {"minigraph.compat.v0.sequences": ["seq2seq"]})

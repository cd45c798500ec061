"""`tf.contrib.rnn`, where the cells were in TensorFlow 1.0."""

from minigraph.namespace import publish
from minigraph.rnn.base import LSTMStateTuple, RNNCell
from minigraph.rnn.cells import BasicLSTMCell, BasicRNNCell, GRUCell, LSTMCell
from minigraph.rnn.unrolling import static_bidirectional_rnn, static_rnn
from minigraph.rnn.wrappers import DropoutWrapper, MultiRNNCell, OutputProjectionWrapper, ResidualWrapper

LayerRNNCell = RNNCell

__all__ = [
    "BasicLSTMCell", "BasicRNNCell", "DropoutWrapper", "GRUCell", "LSTMCell", "LSTMStateTuple", "LayerRNNCell",
    "MultiRNNCell", "OutputProjectionWrapper", "RNNCell", "ResidualWrapper", "static_bidirectional_rnn", "static_rnn",
]  # fmt: skip

publish(__name__)

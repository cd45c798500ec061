"""`tf.nn.rnn_cell`."""

from minigraph.namespace import publish
from minigraph.rnn.base import LSTMStateTuple, RNNCell
from minigraph.rnn.cells import BasicLSTMCell, BasicRNNCell, GRUCell, LSTMCell
from minigraph.rnn.wrappers import DropoutWrapper, MultiRNNCell, ResidualWrapper

__all__ = [
    "BasicLSTMCell", "BasicRNNCell", "DropoutWrapper", "GRUCell", "LSTMCell", "LSTMStateTuple", "MultiRNNCell",
    "RNNCell", "ResidualWrapper",
]  # fmt: skip

publish(__name__, shown_as="minigraph.nn.rnn_cell")

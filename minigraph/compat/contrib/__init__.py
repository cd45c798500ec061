"""`tf.contrib`."""

from minigraph.compat.contrib import framework, layers, legacy_seq2seq, rnn, seq2seq
from minigraph.namespace import publish

__all__ = ["framework", "layers", "legacy_seq2seq", "rnn", "seq2seq"]

publish(__name__, {__name__: ["tensorboard"]})

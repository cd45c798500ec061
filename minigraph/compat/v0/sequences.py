"""`tf.nn.seq2seq`, as TensorFlow 0.x had it."""

from minigraph.compat.contrib import legacy_seq2seq as seq2seq

__all__ = ["seq2seq"]

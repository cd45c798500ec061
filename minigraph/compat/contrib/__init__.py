"""`tf.contrib`."""

from typing import TYPE_CHECKING

from minigraph.compat.contrib import framework, layers, legacy_seq2seq, rnn, seq2seq
from minigraph.namespace import publish

if TYPE_CHECKING:  # at run time it loads on first use
    from minigraph.compat.contrib import data

__all__ = ["data", "framework", "layers", "legacy_seq2seq", "rnn", "seq2seq"]

publish(__name__, {__name__: ["data", "tensorboard"]})

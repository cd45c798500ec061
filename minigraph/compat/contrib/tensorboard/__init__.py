"""`tf.contrib.tensorboard`."""

from minigraph.compat.contrib.tensorboard import plugins
from minigraph.namespace import publish

__all__ = ["plugins"]

publish(__name__)

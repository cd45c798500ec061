"""`tf.contrib.tensorboard.plugins`."""

from minigraph.compat.contrib.tensorboard.plugins import projector
from minigraph.namespace import publish

__all__ = ["projector"]

publish(__name__)

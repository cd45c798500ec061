"""`tf.contrib`."""

from minigraph.compat.contrib import framework, layers
from minigraph.namespace import publish

__all__ = ["framework", "layers"]

publish(__name__)

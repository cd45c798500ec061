"""Load the op files that put Python's operators into the registry, since a tensor may need one at any time."""

from minigraph.ops import arithmetic, joining, logic, matmul, slicing, sparse  # noqa: F401

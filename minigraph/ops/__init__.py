"""The ops beyond the core's, by family. A family imports only from those before it:

helpers, array, math, indexing, linalg, effects, random, nn
"""

from minigraph.ops.helpers import core_traits  # noqa: F401

"""Python's cycle collector scans every object again as their number grows, which makes big graphs slow to build."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many objects and no garbage."""
    was_enabled = gc.isenabled()
    try:
        if was_enabled:  # if not, another thread may be about to enable it, and that must stand
            gc.disable()
        yield
    finally:
        if was_enabled:
            gc.enable()

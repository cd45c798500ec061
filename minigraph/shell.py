"""IPython, which is also the kernel of a notebook: whether it is running, and what it calls a cell."""

import sys
from typing import Any

from minigraph.core.graph import hooks


def ipython() -> Any:
    """The shell that is running, if one is."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def cell_name(file: str) -> str:
    """A kernel names a cell's file after its text, so ask each time: running it again changes only its number."""
    label = getattr(ipython() and ipython().compile, "format_code_name", None)  # IPython 7 has none
    return " ".join((label and label(file)) or ())


hooks.cell_name = cell_name

"""NumPy as the scripts of 2017 knew it."""

import numpy as np

_REMOVED = {
    "float": float,
    "int": int,
    "object": object,
    "str": str,
    "float_": np.float64,
    "Inf": np.inf,
    "Infinity": np.inf,
    "NaN": np.nan,
    "NAN": np.nan,
    "mat": np.asmatrix,
    "product": np.prod,
    "round_": np.round,
    "row_stack": np.vstack,
    "alltrue": np.all,
    "asscalar": lambda array: array.item(),
}


def restore() -> None:
    """Put back names that NumPy has removed, and print [3.0, 4.0], not [np.float32(3.0), np.float32(4.0)]."""
    for name, value in _REMOVED.items():
        vars(np).setdefault(name, value)
    np.set_printoptions(legacy="1.25")

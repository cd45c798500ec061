"""contrib's own spellings of variance scaling."""

from typing import Any

from minigraph.core.graph import dtypes
from minigraph.variables.initializers import (
    TRUNCATED_STDDEV,
    Initializer,
)
from minigraph.variables.initializers import variance_scaling_initializer as scaling


def variance_scaling_initializer(
    factor: float = 2.0,
    mode: str = "FAN_IN",
    uniform: bool = False,
    seed: int | None = None,
    dtype: Any = dtypes.float32,
) -> Initializer:
    """Variance factor / fan. The defaults give He's initializer."""
    if mode not in ("FAN_IN", "FAN_OUT", "FAN_AVG"):
        raise TypeError(f"mode {mode!r} is not FAN_IN, FAN_OUT or FAN_AVG.")
    if uniform:
        return scaling(factor, mode.lower(), "uniform", seed, dtype)
    # contrib made up for truncation by multiplying the variance by a round 1.3.
    return scaling(factor * 1.3 * TRUNCATED_STDDEV**2, mode.lower(), "truncated_normal", seed, dtype)


def xavier_initializer(uniform: bool = True, seed: int | None = None, dtype: Any = dtypes.float32) -> Initializer:
    """Variance 2 / (fan_in + fan_out)."""
    return variance_scaling_initializer(1.0, "FAN_AVG", uniform, seed, dtype)

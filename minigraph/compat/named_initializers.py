"""Variance scaling under the names of its inventors, from tf.initializers and tf.contrib.layers."""

from typing import Any

from minigraph.graph import dtypes
from minigraph.variables.initializers import _TRUNCATED_STDDEV, Initializer
from minigraph.variables.initializers import variance_scaling_initializer as scaling


def he_normal(seed: int | None = None) -> Initializer:
    """Variance 2 / fan_in, which suits relu."""
    return scaling(2.0, "fan_in", "truncated_normal", seed)


def he_uniform(seed: int | None = None) -> Initializer:
    """Variance 2 / fan_in, which suits relu."""
    return scaling(2.0, "fan_in", "uniform", seed)


def lecun_normal(seed: int | None = None) -> Initializer:
    """Variance 1 / fan_in."""
    return scaling(1.0, "fan_in", "truncated_normal", seed)


def lecun_uniform(seed: int | None = None) -> Initializer:
    """Variance 1 / fan_in."""
    return scaling(1.0, "fan_in", "uniform", seed)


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
    return scaling(factor * 1.3 * _TRUNCATED_STDDEV**2, mode.lower(), "truncated_normal", seed, dtype)


def xavier_initializer(uniform: bool = True, seed: int | None = None, dtype: Any = dtypes.float32) -> Initializer:
    """Variance 2 / (fan_in + fan_out)."""
    return variance_scaling_initializer(1.0, "FAN_AVG", uniform, seed, dtype)

"""Learning rates that change as training goes on."""

from collections.abc import Sequence
from typing import Any

import minigraph as tf


def exponential_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> tf.Tensor:
    """learning_rate · decay_rate ^ (global_step / decay_steps). With `staircase`, the exponent is rounded down."""
    with tf.name_scope(name, "ExponentialDecay", [learning_rate, global_step]) as scope:
        start, factor, periods = _settings(learning_rate, global_step, decay_steps, decay_rate, staircase)
        return tf.multiply(start, tf.pow(factor, periods), scope)


def natural_exp_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> tf.Tensor:
    """learning_rate · exp(−decay_rate · global_step / decay_steps)."""
    factor = tf.exp(tf.negative(tf.cast(decay_rate, tf.float32)))
    return exponential_decay(learning_rate, global_step, decay_steps, factor, staircase, name)


def inverse_time_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> tf.Tensor:
    """learning_rate / (1 + decay_rate · global_step / decay_steps)."""
    with tf.name_scope(name, "InverseTimeDecay", [learning_rate, global_step]) as scope:
        start, factor, periods = _settings(learning_rate, global_step, decay_steps, decay_rate, staircase)
        return tf.div(start, 1 + factor * periods, scope)


def piecewise_constant(x: Any, boundaries: Sequence[Any], values: Sequence[Any], name: str | None = None) -> tf.Tensor:
    """values[0] up to and including step boundaries[0], then values[1] up to boundaries[1], and so on."""
    if len(values) != len(boundaries) + 1:
        raise ValueError(f"{len(boundaries)} boundaries need {len(boundaries) + 1} values, not {len(values)}.")
    with tf.name_scope(name, "PiecewiseConstant", [x]):
        step = tf.convert_to_tensor(x)
        passed = tf.count_nonzero(step > tf.cast(list(boundaries), step.dtype))
        return tf.gather(list(values), passed)


def _settings(rate: Any, global_step: Any, decay_steps: Any, decay_rate: Any, staircase: bool) -> list[tf.Tensor]:
    """The first rate, the decay rate, and how many periods of `decay_steps` have passed."""
    if global_step is None:
        raise ValueError("A decaying rate needs a global_step, such as tf.train.get_or_create_global_step().")
    start = tf.convert_to_tensor(rate, name="initial_learning_rate")
    period, factor, step = (tf.cast(value, start.dtype) for value in (decay_steps, decay_rate, global_step))
    return [start, factor, tf.floor(step / period) if staircase else step / period]

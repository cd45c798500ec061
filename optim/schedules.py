"""Learning rates that change as training goes on."""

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
    if global_step is None:
        raise ValueError("exponential_decay needs a global_step, such as tf.train.get_or_create_global_step().")
    with tf.name_scope(name, "ExponentialDecay", [learning_rate, global_step]) as scope:
        start = tf.convert_to_tensor(learning_rate, name="initial_learning_rate")
        period, factor, step = (tf.cast(value, start.dtype) for value in (decay_steps, decay_rate, global_step))
        periods = step / period
        return tf.multiply(start, tf.pow(factor, tf.floor(periods) if staircase else periods), scope)

"""Adagrad (Duchi et al., 2011): a weight that has had large gradients takes smaller steps."""

from typing import Any

import minigraph as tf
from optim.optimizer import Optimizer, Slots, settings


class AdagradOptimizer(Optimizer):
    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:
        if initial_accumulator_value <= 0:
            raise ValueError(f"initial_accumulator_value must be positive, not {initial_accumulator_value}.")
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self.slot_starts = {"accumulator": initial_accumulator_value}

    def step(self, grad: tf.Tensor, slots: Slots) -> tf.Tensor:
        (rate,) = settings(grad, learning_rate=self._learning_rate)
        slots["accumulator"] += tf.square(grad)
        return grad * rate / tf.sqrt(slots["accumulator"])

"""Adadelta (Zeiler, 2012): scale each gradient by the ratio of recent steps to recent gradients."""

from typing import Any

import minigraph as tf
from optim.optimizer import Optimizer, Slots, settings


class AdadeltaOptimizer(Optimizer):
    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: Any = 0.95,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adadelta",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr, self._rho, self._epsilon = learning_rate, rho, epsilon
        self.slot_starts = {"accum": 0.0, "accum_update": 0.0}

    def step(self, grad: tf.Tensor, slots: Slots) -> tf.Tensor:
        rate, rho, epsilon = settings(grad, lr=self._lr, rho=self._rho, epsilon=self._epsilon)
        slots["accum"] = slots["accum"] * rho + tf.square(grad) * (1 - rho)
        update = tf.sqrt((slots["accum_update"] + epsilon) / (slots["accum"] + epsilon)) * grad
        slots["accum_update"] = slots["accum_update"] * rho + tf.square(update) * (1 - rho)
        return update * rate

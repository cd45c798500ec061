"""Momentum: keep a velocity, so that a steady slope builds speed and zigzags cancel."""

from typing import Any

import minigraph as tf
from optim.optimizer import Optimizer, Slots, settings


class MomentumOptimizer(Optimizer):
    def __init__(
        self,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._momentum, self._use_nesterov = learning_rate, momentum, use_nesterov
        self.slot_starts = {"momentum": 0.0}

    def step(self, grad: tf.Tensor, slots: Slots) -> tf.Tensor:
        rate, momentum = settings(grad, learning_rate=self._learning_rate, momentum=self._momentum)
        velocity = slots["momentum"] = slots["momentum"] * momentum + grad
        if self._use_nesterov:  # look one step ahead
            return grad * rate + velocity * momentum * rate
        return velocity * rate

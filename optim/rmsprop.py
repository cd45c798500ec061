"""RMSProp: divide each gradient by a running estimate of its size."""

from typing import Any

import minigraph as tf
from optim.optimizer import Optimizer, Slots, settings


class RMSPropOptimizer(Optimizer):
    def __init__(
        self,
        learning_rate: Any,
        decay: Any = 0.9,
        momentum: Any = 0.0,
        epsilon: Any = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        name: str = "RMSProp",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._decay, self._momentum, self._epsilon = learning_rate, decay, momentum, epsilon
        self.slot_starts = {"rms": 1.0, "mg": 0.0, "momentum": 0.0} if centered else {"rms": 1.0, "momentum": 0.0}

    def step(self, grad: tf.Tensor, slots: Slots) -> tf.Tensor:
        rate, decay, momentum, epsilon = settings(
            grad, learning_rate=self._learning_rate, decay=self._decay, momentum=self._momentum, epsilon=self._epsilon
        )
        slots["rms"] += (tf.square(grad) - slots["rms"]) * (1 - decay)
        spread = slots["rms"]
        if "mg" in slots:  # centred: use the variance, not the mean square
            slots["mg"] += (grad - slots["mg"]) * (1 - decay)
            spread -= tf.square(slots["mg"])
        slots["momentum"] = slots["momentum"] * momentum + grad * rate / tf.sqrt(spread + epsilon)
        return slots["momentum"]

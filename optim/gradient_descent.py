"""Gradient descent: step against the gradient."""

from typing import Any

import minigraph as tf
from optim.optimizer import Optimizer, Slots, settings


class GradientDescentOptimizer(Optimizer):
    def __init__(self, learning_rate: Any, use_locking: bool = False, name: str = "GradientDescent") -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate

    def step(self, grad: tf.Tensor, slots: Slots) -> tf.Tensor:
        (rate,) = settings(grad, learning_rate=self._learning_rate)
        return rate * grad

    def _apply_sparse(self, grad: tf.IndexedSlices, var: tf.Variable) -> Any:
        """The step is linear in the gradient, so rows named twice need not be added up first."""
        return tf.scatter_sub(var, grad.indices, self.step(grad.values, Slots()))

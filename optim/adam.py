"""Adam (Kingma and Ba, 2015): a running mean of the gradient, divided by its running root mean square."""

from typing import Any

import minigraph as tf
from optim.optimizer import Optimizer, Slots, settings, summed_by_row


class AdamOptimizer(Optimizer):
    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr, self._beta1, self._beta2, self._epsilon = learning_rate, beta1, beta2, epsilon
        self.slot_starts = {"m": 0.0, "v": 0.0}
        self._powers: dict[tf.Graph, list[tf.Variable]] = {}  # beta1 and beta2 to the power of the step number

    def step(self, grad: tf.Tensor, slots: Slots) -> tf.Tensor:
        beta1, beta2 = settings(grad, beta1=self._beta1, beta2=self._beta2)
        slots["m"] += (grad - slots["m"]) * (1 - beta1)
        slots["v"] += (tf.square(grad) - slots["v"]) * (1 - beta2)
        return self._step_from(slots["m"], slots["v"])

    def _step_from(self, m: tf.Tensor, v: tf.Tensor) -> tf.Tensor:
        rate, epsilon = settings(m, rate=self._corrected_rate, epsilon=self._epsilon)
        return m / (tf.sqrt(v) + epsilon) * rate

    def _create_slots(self, var_list: list[tf.Variable]) -> None:
        if var_list[0].graph not in self._powers:
            self._powers[var_list[0].graph] = [
                tf.Variable(beta() if callable(beta) else beta, trainable=False, name=name)
                for name, beta in [("beta1_power", self._beta1), ("beta2_power", self._beta2)]
            ]
        super()._create_slots(var_list)

    def _prepare(self) -> None:
        """Both means start at zero, so early on they are too small. Correct for that in the rate."""
        power1, power2 = map(tf.convert_to_tensor, self._powers[tf.get_default_graph()])
        rate, power1 = settings(power2, learning_rate=self._lr, beta1_power=power1)  # scripts write beta1=0, an int
        self._corrected_rate = tf.realdiv(rate * tf.sqrt(1 - power2), 1 - power1, name="corrected_rate")

    def _apply_sparse(self, grad: tf.IndexedSlices, var: tf.Variable) -> Any:
        """As in TensorFlow, rows with no gradient still decay and move."""
        rows, values = summed_by_row(grad)
        beta1, beta2 = settings(values, beta1=self._beta1, beta2=self._beta2)
        means = []
        for name, beta, sample in [("m", beta1, values), ("v", beta2, tf.square(values))]:
            slot = self._slots[name][var]
            means.append(tf.scatter_add(slot.assign(slot.read_for_update() * beta), rows, sample * (1 - beta)))
        return var.assign_sub(self._step_from(*means))

    def _finish(self, update_ops: list[Any], name_scope: str) -> tf.Operation:
        for power, beta in zip(self._powers[tf.get_default_graph()], (self._beta1, self._beta2)):
            old = power.read_for_update()
            update_ops = [*update_ops, power.assign(old * settings(old, beta=beta)[0])]
        return super()._finish(update_ops, name_scope)

    def variables(self) -> list[tf.Variable]:
        return sorted(super().variables() + self._powers.get(tf.get_default_graph(), []), key=lambda v: v.name)

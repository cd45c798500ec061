"""Optimizers of the user's own. The recorded cases in parity/ hold the built-in ones to TensorFlow."""

import pytest

import minigraph as tf


class SignDescent(tf.train.Optimizer):
    def step(self, grad, slots):
        return tf.sign(grad) * 0.5


class WrittenForTensorFlow(tf.train.Optimizer):
    def _create_slots(self, var_list):
        for var in var_list:
            self._zeros_slot(var, "last", self._name)

    def _apply_dense(self, grad, var):
        return tf.group(tf.assign_sub(var, tf.sign(grad) * 0.5), self.get_slot(var, "last").assign(grad))


@pytest.mark.parametrize("optimizer", [SignDescent, WrittenForTensorFlow])
@pytest.mark.parametrize("sparse", [False, True])
def test_own_optimizer(optimizer, sparse):
    w = tf.Variable([3.0, -3.0, 0.0])
    train = optimizer(False, "Own").minimize(tf.square(tf.gather(w, [0, 1, 1]) if sparse else w))
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        train.run()
        assert w.eval().tolist() == [2.5, -2.5, 0.0]

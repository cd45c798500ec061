"""The derivatives that TensorFlow 1.15 gets wrong, so that no recorded case can check them."""

import numpy as np
import pytest

import minigraph as tf


@pytest.mark.parametrize(
    "function",
    [lambda x: tf.matrix_inverse(x, adjoint=True), lambda x: tf.gradients(tf.matrix_determinant(x), x)[0]],
    ids=["inverse of the transpose", "slope of the determinant"],
)
def test_gradient_matches_finite_differences(function):
    start, step, weights = np.random.default_rng(0).normal(size=(3, 3, 3))
    x = tf.placeholder(tf.float64, [3, 3])
    y = tf.reduce_sum(function(x) * weights)
    sess = tf.Session()
    slope = (sess.run(y, {x: start + 1e-6 * step}) - sess.run(y, {x: start - 1e-6 * step})) / 2e-6
    assert np.sum(sess.run(tf.gradients(y, x)[0], {x: start}) * step) == pytest.approx(slope, rel=1e-5)

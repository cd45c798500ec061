"""Homework on gradients: a stable softplus, a straight-through sign, and unit tests for them."""

import io
import unittest

import numpy as np
import tensorflow as tf


@tf.custom_gradient
def log1pexp(x):
    e = tf.exp(x)
    return tf.log(1 + e), lambda dy: dy * (1 - 1 / (1 + e))


@tf.RegisterGradient("ClippedIdentity")
def clipped_identity(op, grad):
    return grad * tf.cast(tf.abs(op.inputs[0]) <= 1, grad.dtype)


def binarize(x):
    with tf.get_default_graph().gradient_override_map({"Sign": "ClippedIdentity"}):
        return tf.sign(x)


class Homework(tf.test.TestCase):
    def testLargeInput(self):
        x = tf.constant([0.0, 100.0])
        with self.test_session():
            self.assertAllClose(tf.gradients(log1pexp(x), x)[0].eval(), [0.5, 1.0])

    def testAgainstDifferences(self):
        with self.cached_session():
            x = tf.constant(np.ones((2, 3)))
            self.assertLess(tf.test.compute_gradient_error(x, [2, 3], log1pexp(x), [2, 3]), 1e-6)

    def testWrongOnPurpose(self):
        self.assertAllEqual(self.evaluate(binarize(tf.constant([-2.0, 3.0]))), [1, 1])


result = unittest.TextTestRunner(io.StringIO()).run(unittest.defaultTestLoader.loadTestsFromTestCase(Homework))
print(len(result.errors), "errors; failed:", [test.id().split(".")[-1] for test, _ in result.failures])

tf.reset_default_graph()
w = tf.Variable([0.3, -0.2, 0.1])
loss = tf.reduce_sum(tf.square(binarize(w) - [-1.0, 1.0, 1.0]))
train = tf.train.GradientDescentOptimizer(0.03).minimize(loss)
with tf.Session() as sess:
    sess.run(w.initializer)
    for step in range(4):
        print(sess.run([loss, train])[0], sess.run(w))

"""Batch normalization as it was written before there was a layer for it."""

import numpy as np
import tensorflow as tf
from tensorflow.python.training import moving_averages

np.random.seed(1)
x = tf.placeholder(tf.float32, [None, 2])
is_training = tf.placeholder(tf.bool)
batch_mean, batch_variance = tf.nn.moments(x, list(range(len(x.get_shape()) - 1)))

ema = tf.train.ExponentialMovingAverage(decay=0.5)


def mean_var_with_update():
    with tf.control_dependencies([ema.apply([batch_mean, batch_variance])]):
        return tf.identity(batch_mean), tf.identity(batch_variance)


mean, variance = tf.cond(
    is_training, mean_var_with_update, lambda: (ema.average(batch_mean), ema.average(batch_variance))
)
scale, shift = tf.Variable(tf.ones([2])), tf.Variable(tf.zeros([2]))
y = tf.nn.batch_normalization(x, mean, variance, shift, scale, 0.001)

with tf.variable_scope("bn"):
    moving = [tf.get_variable(name, x.shape[-1:], initializer=tf.zeros_initializer, trainable=False) for name in "ab"]
    updates = [
        moving_averages.assign_moving_average(moving[0], batch_mean, 0.9),
        moving_averages.assign_moving_average(moving[1], batch_mean, 0.9, zero_debias=False),
    ]
print([v.op.name for v in tf.global_variables()])

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for _ in range(4):
        sess.run([y, updates], {x: np.random.normal([1, -3], [2, 0.5], (16, 2)), is_training: True})
    print(sess.run(y, {x: [[0, 0]], is_training: False}), sess.run(moving))

"""A variational autoencoder from contrib.layers."""

import sys

import numpy as np
import tensorflow as tf
import tensorflow.contrib.layers as layers
from tensorflow.contrib.learn.python.learn.datasets.mnist import read_data_sets

tf.set_random_seed(3)
mnist = read_data_sets(sys.argv[1], validation_size=20)

x = tf.placeholder(tf.float32, [None, 28, 28])
flat = layers.flatten(x)
noisy = flat + 0.1 * tf.random_normal(tf.shape(flat))
with tf.variable_scope("encoder"):
    hidden = layers.fully_connected(noisy, 24, activation_fn=tf.nn.softplus)
    mean, log_variance = tf.split(layers.fully_connected(hidden, 4, activation_fn=None), num_or_size_splits=2, axis=1)
epsilon = tf.random_normal(tf.stack([tf.shape(x)[0], 2]), 0, 1, dtype=tf.float32)
z = tf.add(mean, tf.multiply(tf.sqrt(tf.exp(log_variance)), epsilon))
with tf.variable_scope("decoder"):
    logits = layers.fully_connected(layers.fully_connected(z, 24, tf.nn.tanh), 784, None, scope="pixels")
picture = tf.reshape(tf.sigmoid(logits), shape=[-1, 28, 28])

reconstruction = tf.reduce_sum(tf.nn.sigmoid_cross_entropy_with_logits(labels=flat, logits=logits), 1)
divergence = -0.5 * tf.reduce_sum(1 + log_variance - tf.pow(mean, 2) - tf.exp(log_variance), 1)
cost = tf.reduce_mean(reconstruction + divergence)
optimizer = tf.train.AdamOptimizer(1e-3).minimize(cost)
print(z, picture, tf.trainable_variables(), sep="\n")

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(15):
        batch = [np.reshape(image, [28, 28]) for image in mnist.train.next_batch(batch_size=16)[0]]
        results = sess.run({"cost": cost, "step": optimizer, "z": z}, {x: batch})
        if not step % 5:
            print("cost = {:.3f}".format(results["cost"]), results["z"][0], results["step"])
    print(sess.run(picture, feed_dict={z: [[0.5, -1.0]]})[0, 14, 10:14])

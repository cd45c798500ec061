"""A convolutional network from tf.nn, with a decaying rate and averaged weights."""

import sys

import numpy as np
import tensorflow as tf
from tensorflow.examples.tutorials.mnist import input_data

mnist = input_data.read_data_sets(sys.argv[1], reshape=False, validation_size=20, seed=5)


def weight_variable(shape, decay=None):
    weights = tf.Variable(tf.truncated_normal(shape, stddev=0.1), name="weights")
    if decay:
        tf.add_to_collection("losses", tf.contrib.layers.l2_regularizer(decay)(weights))
    return weights


def conv_layer(x, filters, name):
    with tf.name_scope(name):
        kernel = weight_variable([3, 3, x.get_shape()[-1].value, filters])
        conv = tf.nn.conv2d(x, kernel, strides=[1, 1, 1, 1], padding="SAME")
        relu = tf.nn.relu(tf.nn.bias_add(conv, tf.Variable(tf.constant(0.1, shape=[filters]))))
        pool = tf.nn.max_pool(relu, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="SAME")
    print(pool.op.name, " ", pool.get_shape().as_list())
    return pool


graph = tf.Graph()
with graph.as_default():
    tf.set_random_seed(1)
    x = tf.placeholder(tf.float32, shape=(None, 28, 28, 1))
    y = tf.placeholder(tf.int64, shape=(None))
    keep_prob = tf.placeholder_with_default(1.0, shape=())
    with tf.device("/cpu:0"):
        net = conv_layer(conv_layer(x, 4, "conv1"), 8, "conv2")
    features = net.get_shape()[1:4].num_elements()
    flat = tf.nn.dropout(tf.reshape(net, [-1, features]), keep_prob)
    logits = tf.matmul(flat, weight_variable([features, 10], 0.001))
    entropy = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=y, logits=logits)
    loss = tf.reduce_mean(entropy) + tf.add_n(tf.get_collection("losses"))
    top2 = tf.reduce_sum(tf.cast(tf.nn.in_top_k(logits, y, 2), tf.int32))

    global_step = tf.Variable(0, trainable=False)
    averages = tf.train.ExponentialMovingAverage(0.99, global_step)
    rate = tf.train.exponential_decay(0.05, global_step * 20, 100, 0.9, staircase=True)
    train_step = tf.train.MomentumOptimizer(rate, 0.9).minimize(loss, global_step=global_step)
    with tf.control_dependencies([train_step]):
        train_op = tf.group(averages.apply(tf.trainable_variables()))
    print(sorted(averages.variables_to_restore()))
    print("Parameters:", np.sum([np.prod(v.shape) for v in tf.trainable_variables()]))

config = tf.ConfigProto(allow_soft_placement=True)
config.gpu_options.allow_growth = True
with tf.Session(graph=graph, config=config) as session:
    tf.global_variables_initializer().run()
    for step in range(12):
        images, labels = mnist.train.next_batch(20)
        _, value = session.run([train_op, loss], feed_dict={x: images, y: labels, keep_prob: 0.8})
        if step % 3 == 0:
            print("Step %d, loss %.4f, rate %.5f" % (tf.train.global_step(session, global_step), value, rate.eval()))
    print("In the top two:", top2.eval({x: mnist.validation.images, y: mnist.validation.labels}))
    print(averages.average(tf.trainable_variables()[1]).eval())

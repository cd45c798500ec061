"""An ensemble of two perceptrons with dropout, each an object."""

import sys

import numpy as np
import tensorflow as tf
from tensorflow.examples.tutorials.mnist import input_data

tf.set_random_seed(777)
mnist = input_data.read_data_sets(sys.argv[1], one_hot=True, validation_size=20)


class Model(object):
    def __init__(self, sess, name):
        self.sess, self.name = sess, name
        with tf.variable_scope(self.name):
            self.X = tf.placeholder(tf.float32, [None, 784])
            self.Y = tf.placeholder(tf.float32, [None, 10])
            self.keep_prob = tf.placeholder(tf.float32)
            W1 = tf.get_variable("W1", shape=[784, 32], initializer=tf.contrib.layers.xavier_initializer())
            b1 = tf.Variable(tf.random_normal([32]))
            L1 = tf.nn.dropout(tf.nn.relu(tf.matmul(self.X, W1) + b1), keep_prob=self.keep_prob)
            W2 = tf.get_variable("W2", shape=[L1.get_shape()[1], 10])
            b2 = tf.Variable(tf.constant(0.1, shape=[10]))
            self.logits = tf.nn.xw_plus_b(L1, W2, b2)
        self.cost = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(logits=self.logits, labels=self.Y))
        self.cost += 1e-4 * tf.add_n([tf.nn.l2_loss(v) for v in tf.trainable_variables(name) if "W" in v.name])
        print(L1, self.logits, self.cost)

    def train(self, x_data, y_data):
        feed = {self.X: x_data, self.Y: y_data, self.keep_prob: 0.7}
        return self.sess.run([self.cost, self.optimizer], feed_dict=feed)

    def predict(self, x_test):
        return self.sess.run(self.logits, feed_dict={self.X: x_test, self.keep_prob: 1})


sess = tf.Session()
models = [Model(sess, "model" + str(m)) for m in range(2)]
for model in models:
    model.optimizer = tf.train.AdamOptimizer(learning_rate=0.002).minimize(model.cost)
sess.run(tf.global_variables_initializer())
for variable in tf.global_variables():
    print(variable)

for epoch in range(3):
    avg_cost = np.zeros(len(models))
    for _ in range(5):
        batch_xs, batch_ys = mnist.train.next_batch(40)
        avg_cost += [model.train(batch_xs, batch_ys)[0] / 5 for model in models]
    print("Epoch:", "%04d" % (epoch + 1), "cost =", avg_cost)

votes = sum(model.predict(mnist.test.images) for model in models)
correct = tf.equal(tf.argmax(votes, 1), tf.argmax(mnist.test.labels, 1))
print("Ensemble accuracy:", sess.run(tf.reduce_mean(tf.cast(correct, tf.float32))))

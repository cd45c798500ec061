"""Run on TensorFlow 1.15.5 to write dropout_cond.pbtxt beside this file."""

import os

import tensorflow as tf

hidden = tf.multiply(tf.placeholder(tf.float32, [None], "x"), 2.0, "hidden")
training = tf.placeholder(tf.bool, [], "training")
dropped = tf.cond(training, lambda: tf.nn.dropout(hidden, rate=0.5), lambda: hidden)
tf.erf(tf.add(dropped, 1.0, "after"), "output")
tf.train.write_graph(hidden.graph, os.path.dirname(__file__), "dropout_cond.pbtxt")

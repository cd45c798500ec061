"""A convolutional classifier of sentences, with flags, layer objects and arg_scope."""

import numpy as np
import tensorflow as tf
from tensorflow.contrib.framework import arg_scope
from tensorflow.contrib.layers import fully_connected, l2_regularizer

flags = tf.app.flags
flags.DEFINE_integer("steps", 60, "How many batches to train on.")
flags.DEFINE_float("learning_rate", 0.01, "Adam's step size.")
flags.DEFINE_string("filter_sizes", "2,3", "Comma-separated widths.")
flags.DEFINE_boolean(flag_name="verbose", default_value=True, docstring="Print the variables.")
FLAGS = flags.FLAGS


def batch(size=32):
    """The label says whether word 1 is followed by word 2."""
    sentences, labels = np.random.randint(3, 20, (size, 10)), np.random.randint(2, size=size)
    for sentence, label, place in zip(sentences, labels, np.random.randint(9, size=size)):
        sentence[place : place + 2] = [1, 2] if label else [2, 1]
    return sentences, labels


def main(argv):
    print(argv[1:], FLAGS.steps, FLAGS.learning_rate)
    np.random.seed(0)
    tf.set_random_seed(0)
    x, y = tf.placeholder(tf.int32, [None, 10]), tf.placeholder(tf.int32, [None])
    embedded = tf.nn.embedding_lookup(tf.get_variable("embedding", [20, 6]), x)
    project, pooled = tf.layers.Dense(5, activation=tf.tanh, name="project"), []
    for width in map(int, FLAGS.filter_sizes.split(",")):
        features = tf.layers.conv1d(embedded, 8, width, padding="same", activation=tf.nn.relu)
        pooled.append(project(tf.layers.flatten(tf.layers.max_pooling1d(features, 10, 1))))
    with arg_scope([fully_connected], activation_fn=tf.nn.elu, weights_regularizer=l2_regularizer(0.01)):
        logits = fully_connected(fully_connected(tf.concat(pooled, 1), 8), 2, activation_fn=None)
    count = tf.size(y)
    onehot = tf.sparse_to_dense(tf.stack([tf.range(count), y], 1), tf.stack([count, 2]), 1.0, 0.0)
    loss = tf.losses.softmax_cross_entropy(onehot, logits) + tf.losses.get_regularization_loss()
    train = tf.train.AdamOptimizer(FLAGS.learning_rate).minimize(loss)
    if FLAGS.verbose:
        print(*tf.trainable_variables(), sep="\n")

    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for step in range(FLAGS.steps):
            value, _ = sess.run([loss, train], dict(zip([x, y], batch())))
            if step % 10 == 9:
                print("step", step, "loss", value)


if __name__ == "__main__":
    tf.app.run()

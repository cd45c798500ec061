"""Images read row by row, by an unrolled LSTM and by two GRUs that run in both directions."""

import sys

import tensorflow as tf
from tensorflow.contrib import rnn
from tensorflow.examples.tutorials.mnist import input_data

tf.set_random_seed(0)
mnist = input_data.read_data_sets(sys.argv[1], one_hot=True, validation_size=20)
X = tf.placeholder("float", [None, 28, 28])
Y = tf.placeholder("float", [None, 10])


def unrolled(x):
    outputs, _ = rnn.static_rnn(rnn.BasicLSTMCell(32, forget_bias=1.0), tf.unstack(x, 28, 1), dtype=tf.float32)
    return outputs[-1]


def both_ways(x):
    _, states = tf.nn.bidirectional_dynamic_rnn(rnn.GRUCell(16), rnn.GRUCell(16), x, dtype=tf.float32)
    return tf.concat(states, 1)


for network in (unrolled, both_ways):
    with tf.variable_scope(network.__name__, initializer=tf.glorot_uniform_initializer(seed=2)):
        logits = tf.layers.dense(network(X), 10)
    loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(logits=logits, labels=Y))
    train_op = tf.train.GradientDescentOptimizer(0.5).minimize(loss)
    accuracy = tf.reduce_mean(tf.cast(tf.equal(tf.argmax(logits, 1), tf.argmax(Y, 1)), tf.float32))
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for step in range(1, 21):
            batch_x, batch_y = mnist.train.next_batch(40)
            feed = {X: batch_x.reshape((-1, 28, 28)), Y: batch_y}
            sess.run(train_op, feed)
            if step % 5 == 0:
                print("Step {}, loss {:.4f}, accuracy {:.3f}".format(step, *sess.run([loss, accuracy], feed)))

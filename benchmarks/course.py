"""The steps that students wait for, at the sizes that courses use. Each takes `tf` and returns the step to time."""

import numpy as np
from workloads import _started


def _scaled_normal(rng, shape):
    return (rng.randn(*shape) / np.sqrt(np.prod(shape[:-1]) + 9)).astype("float32")


def _weights(tf, rng, *shape):
    return tf.Variable(_scaled_normal(rng, shape))


def _loss(tf, logits, rng, count):
    labels = tf.constant(rng.randint(int(logits.shape[-1]), size=count))
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(logits=logits, labels=labels))


def _step(tf, loss, feed):
    train = tf.train.AdamOptimizer(1e-4).minimize(loss)
    sess = _started(tf)
    return lambda: sess.run([loss, train], feed)[0]


def _dense(tf, rng, x, width):
    return tf.matmul(x, _weights(tf, rng, int(x.shape[-1]), width)) + _weights(tf, rng, width)


def _deep_mnist(tf, rng, count, keep):
    hidden = x = tf.placeholder(tf.float32, [None, 28, 28, 1])
    for inputs, outputs in [(1, 32), (32, 64)]:
        hidden = tf.nn.conv2d(hidden, _weights(tf, rng, 5, 5, inputs, outputs), [1, 1, 1, 1], "SAME")
        hidden = tf.nn.relu(hidden + _weights(tf, rng, outputs))
        hidden = tf.nn.max_pool(hidden, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")
    hidden = tf.nn.relu(_dense(tf, rng, tf.reshape(hidden, [-1, 7 * 7 * 64]), 1024))
    loss = _loss(tf, _dense(tf, rng, tf.nn.dropout(hidden, keep_prob=keep, seed=1), 10), rng, count)
    return loss, {x: rng.rand(count, 28, 28, 1).astype("float32")}


def deep_mnist_step(tf, keep=0.5):
    return _step(tf, *_deep_mnist(tf, np.random.RandomState(0), 50, keep))


def deep_mnist_test_set(tf, keep=0.5, count=1000):
    loss, feed = _deep_mnist(tf, np.random.RandomState(0), count, keep)
    sess = _started(tf)
    return lambda: sess.run(loss, feed)


def wide_mlp_with_dropout(tf, keep=0.7):
    rng = np.random.RandomState(0)
    hidden = x = tf.placeholder(tf.float32, [None, 784])
    for seed in range(1, 5):
        hidden = tf.nn.dropout(tf.nn.relu(_dense(tf, rng, hidden, 512)), keep_prob=keep, seed=seed)
    return _step(tf, _loss(tf, _dense(tf, rng, hidden, 10), rng, 100), {x: rng.rand(100, 784).astype("float32")})


def lstm_on_rows_of_pixels(tf):
    """Written with scan, so that it also runs on TensorFlow 2."""
    rng = np.random.RandomState(0)
    x, kernel, bias = tf.placeholder(tf.float32, [28, 128, 28]), _weights(tf, rng, 156, 512), _weights(tf, rng, 512)

    def turn(state, row):
        i, j, f, o = tf.split(tf.matmul(tf.concat([row, state[1]], 1), kernel) + bias, 4, 1)
        c = state[0] * tf.sigmoid(f + 1) + tf.sigmoid(i) * tf.tanh(j)
        return c, tf.tanh(c) * tf.sigmoid(o)

    _, outputs = tf.scan(turn, x, (tf.zeros([128, 128]), tf.zeros([128, 128])))
    loss = _loss(tf, _dense(tf, rng, outputs[-1], 10), rng, 128)
    return _step(tf, loss, {x: rng.rand(28, 128, 28).astype("float32")})

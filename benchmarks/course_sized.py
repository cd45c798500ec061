"""Other models of a course's size, so that speed is not tuned to four. Each takes `tf` and returns the step to time."""

import numpy as np
from course import _dense, _loss, _step, _weights
from workloads import _started


def _images(tf, rng, count, side, channels):
    x = tf.placeholder(tf.float32, [None, side, side, channels])
    return x, {x: rng.rand(count, side, side, channels).astype("float32")}


def _conv(tf, rng, x, size, filters, stride=1):
    return tf.nn.conv2d(x, _weights(tf, rng, size, size, int(x.shape[-1]), filters), [1, stride, stride, 1], "SAME")


def _flat(tf, x):
    return tf.reshape(x, [-1, int(np.prod(x.shape.as_list()[1:]))])


def convnet_with_batch_norm(tf):
    rng = np.random.RandomState(0)
    hidden, feed = _images(tf, rng, 64, 28, 1)
    for filters in (32, 64):
        hidden = tf.nn.relu(tf.layers.batch_normalization(_conv(tf, rng, hidden, 3, filters), training=True))
        hidden = tf.nn.max_pool(hidden, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")
    loss = _loss(tf, _dense(tf, rng, _flat(tf, hidden), 10), rng, 64)
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        loss = tf.identity(loss)
    return _step(tf, loss, feed)


def strided_and_transposed_convolutions(tf):
    rng = np.random.RandomState(0)
    x, feed = _images(tf, rng, 64, 28, 1)
    hidden = x
    for filters in (32, 64):
        hidden = tf.nn.leaky_relu(_conv(tf, rng, hidden, 5, filters, 2) + _weights(tf, rng, filters))
    for side, filters, activation in [(14, 32, tf.nn.relu), (28, 1, tf.sigmoid)]:
        w = _weights(tf, rng, 5, 5, filters, int(hidden.shape[-1]))
        hidden = tf.nn.conv2d_transpose(hidden, w, [64, side, side, filters], [1, 2, 2, 1])
        hidden = activation(hidden + _weights(tf, rng, filters))
    return _step(tf, tf.reduce_mean(tf.square(hidden - x)), feed)


def cifar_with_overlapping_pools(tf):
    rng = np.random.RandomState(0)
    hidden, feed = _images(tf, rng, 64, 24, 3)
    for _ in range(2):
        hidden = tf.nn.relu(tf.nn.bias_add(_conv(tf, rng, hidden, 5, 64), _weights(tf, rng, 64)))
        hidden = tf.nn.max_pool(hidden, [1, 3, 3, 1], [1, 2, 2, 1], "SAME")
    hidden = tf.nn.relu(_dense(tf, rng, _flat(tf, hidden), 384))
    return _step(tf, _loss(tf, _dense(tf, rng, hidden, 10), rng, 64), feed)


def wide_sigmoid_autoencoder(tf):
    rng = np.random.RandomState(0)
    hidden = x = tf.placeholder(tf.float32, [None, 784])
    for width in (512, 256, 512, 784):
        hidden = tf.sigmoid(_dense(tf, rng, hidden, width))
    loss = tf.reduce_mean(tf.square(hidden - x))
    train = tf.train.RMSPropOptimizer(1e-3).minimize(loss)
    sess, feed = _started(tf), {x: rng.rand(256, 784).astype("float32")}
    return lambda: sess.run([loss, train], feed)[0]


def _recurrent(tf, cell, shape=(128, 28, 28)):
    rng = np.random.RandomState(0)
    x = tf.placeholder(tf.float32, [None, *shape[1:]])

    def start(shape, dtype, partition_info=None):
        return (0.05 * rng.randn(*[int(size) for size in shape])).astype("float32")

    with tf.variable_scope("model", initializer=start):
        outputs, _ = tf.nn.dynamic_rnn(cell, x, dtype=tf.float32)
    loss = _loss(tf, _dense(tf, rng, outputs[:, -1], 10), rng, shape[0])
    return _step(tf, loss, {x: rng.rand(*shape).astype("float32")})


def dynamic_rnn_lstm(tf):
    return _recurrent(tf, tf.nn.rnn_cell.BasicLSTMCell(128))


def dynamic_rnn_two_grus(tf):
    return _recurrent(tf, tf.nn.rnn_cell.MultiRNNCell([tf.nn.rnn_cell.GRUCell(128) for _ in range(2)]))


def adam_on_embeddings(tf):
    rng = np.random.RandomState(0)
    ids = tf.placeholder(tf.int32, [None, 50])
    mean = tf.reduce_mean(tf.nn.embedding_lookup(_weights(tf, rng, 30000, 128), ids), 1)
    return _step(tf, _loss(tf, _dense(tf, rng, mean, 10), rng, 64), {ids: rng.randint(30000, size=(64, 50))})

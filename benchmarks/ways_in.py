"""More models, and every other way into the engine. Each takes `tf` and returns the step to time."""

import importlib
import itertools
import os
import struct
import tempfile

import numpy as np
from course_sized import _recurrent
from workloads import _classifier_step, _started, _weights

_SCRATCH = tempfile.TemporaryDirectory()


def _mlp(tf, rng, x, sizes, activation):
    for layer, outputs in enumerate(sizes[1:]):
        x = activation(x) if layer else x
        x = tf.matmul(x, _weights(tf, rng, sizes[layer], outputs)) + _weights(tf, rng, outputs)
    return x


def _regression(tf, sizes, optimizer, loss_of=None):
    rng = np.random.RandomState(0)
    x, y = tf.placeholder(tf.float32, [None, sizes[0]]), tf.placeholder(tf.float32, [None, sizes[-1]])
    loss = (loss_of or tf.losses.mean_squared_error)(y, _mlp(tf, rng, x, sizes, tf.tanh))
    train = optimizer.minimize(loss)
    data = rng.rand(1024, sizes[0]).astype("float32"), rng.rand(1024, sizes[-1]).astype("float32")
    return _started(tf), loss, train, lambda rows: {x: data[0][:rows], y: data[1][:rows]}


def _regression_step(tf, sizes, rows, optimizer, loss_of=None):
    sess, loss, train, feed = _regression(tf, sizes, optimizer, loss_of)
    batch = feed(rows)
    return lambda: sess.run([loss, train], batch)[0]


# Models


def deep_and_narrow(tf):
    return _regression_step(tf, [16] * 41 + [1], 32, tf.train.MomentumOptimizer(0.01, 0.9))


def autoencoder_rmsprop(tf):
    return _regression_step(tf, [784, 256, 64, 256, 784], 256, tf.train.RMSPropOptimizer(0.01))


def huber_adagrad(tf):
    return _regression_step(tf, [13, 64, 64, 1], 100, tf.train.AdagradOptimizer(0.01), tf.losses.huber_loss)


def logistic_adadelta(tf):
    return _regression_step(tf, [200, 20], 1000, tf.train.AdadeltaOptimizer(1.0), tf.losses.sigmoid_cross_entropy)


def mlp_seeded_dropout(tf):
    rng, x = np.random.RandomState(0), tf.placeholder(tf.float32, [None, 784])
    logits = _mlp(tf, rng, x, [784, 512, 512, 10], lambda z: tf.nn.dropout(tf.nn.relu(z), 0.7, seed=1))
    return _classifier_step(tf, x, logits, tf.train.AdamOptimizer(1e-4), rng.rand(100, 784), rng)


def batch_norm_mlp(tf):
    rng, x = np.random.RandomState(0), tf.placeholder(tf.float32, [None, 100])
    logits = _mlp(tf, rng, x, [100, 128, 128, 10], lambda z: tf.nn.elu(tf.layers.batch_normalization(z, training=True)))
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        logits = tf.identity(logits)
    return _classifier_step(tf, x, logits, tf.train.GradientDescentOptimizer(0.01), rng.rand(64, 100), rng)


def lenet(tf):
    rng = np.random.RandomState(0)
    hidden = x = tf.placeholder(tf.float32, [None, 32, 32, 3])
    for inputs, outputs in [(3, 6), (6, 16)]:
        hidden = tf.nn.conv2d(hidden, _weights(tf, rng, 5, 5, inputs, outputs), [1, 1, 1, 1], "VALID")
        hidden = tf.nn.avg_pool(tf.tanh(hidden + _weights(tf, rng, outputs)), [1, 2, 2, 1], [1, 2, 2, 1], "VALID")
    logits = _mlp(tf, rng, tf.reshape(hidden, [-1, 400]), [400, 120, 84, 10], tf.tanh)
    return _classifier_step(tf, x, logits, tf.train.MomentumOptimizer(0.01, 0.9), rng.rand(64, 32, 32, 3), rng)


def _rnn_step(tf, unroll):
    rng, x = np.random.RandomState(0), tf.placeholder(tf.float32, [None, 28, 28])
    inward, around = _weights(tf, rng, 28, 64), _weights(tf, rng, 64, 64)
    start = tf.zeros([tf.shape(x)[0], 64])
    state = unroll(lambda t, h: tf.tanh(tf.matmul(x[:, t], inward) + tf.matmul(h, around)), start)
    logits = tf.matmul(state, _weights(tf, rng, 64, 10))
    return _classifier_step(tf, x, logits, tf.train.AdamOptimizer(1e-3), rng.rand(32, 28, 28), rng)


def rnn_unrolled(tf):
    def unroll(cell, state):
        for t in range(28):
            state = cell(t, state)
        return state

    return _rnn_step(tf, unroll)


def rnn_while_loop(tf):
    def unroll(cell, state):
        return tf.while_loop(lambda t, h: t < 28, lambda t, h: (t + 1, cell(t, h)), [0, state])[1]

    return _rnn_step(tf, unroll)


def tiny_dynamic_rnn(tf):
    return _recurrent(tf, tf.nn.rnn_cell.BasicRNNCell(8), (4, 10, 3))


def _embedding_step(tf, rows, optimizer):
    rng = np.random.RandomState(0)
    table, ids = _weights(tf, rng, rows, 64), tf.placeholder(tf.int32, [None, 5])
    logits = tf.matmul(tf.reduce_mean(tf.nn.embedding_lookup(table, ids), 1), _weights(tf, rng, 64, 10))
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=ids[:, 0] % 10, logits=logits))
    train, feed = optimizer.minimize(loss), {ids: rng.randint(rows, size=(128, 5))}
    sess = _started(tf)
    return lambda: sess.run([loss, train], feed)[0]


def embedding_200k_sgd(tf):
    return _embedding_step(tf, 200000, tf.train.GradientDescentOptimizer(0.1))


def embedding_200k_adagrad(tf):
    return _embedding_step(tf, 200000, tf.train.AdagradOptimizer(0.1))


def embedding_20k_adam(tf):
    return _embedding_step(tf, 20000, tf.train.AdamOptimizer())


def k_means(tf):
    data = np.random.RandomState(0).rand(2000, 2).astype("float32")
    points, centres = tf.constant(data), tf.Variable(data[:8])
    distances = tf.reduce_sum(tf.square(tf.expand_dims(points, 0) - tf.expand_dims(centres, 1)), 2)
    nearest = tf.argmin(distances, 0)
    sums, counts = (tf.unsorted_segment_sum(values, nearest, 8) for values in (points, tf.ones_like(points)))
    loss = tf.reduce_mean(tf.reduce_min(distances, 0))
    with tf.control_dependencies([loss]):
        update = centres.assign(sums / counts)
    sess = _started(tf)
    return lambda: sess.run([loss, update])[0]


def batch_size_always_changing(tf):
    sess, loss, train, feed = _regression(tf, [20, 32, 32, 1], tf.train.AdamOptimizer())
    sizes = itertools.cycle(np.random.RandomState(0).permutation(500) + 1)
    return lambda: sess.run([loss, train], feed(next(sizes)))[0]


# Ways in


def nested_fetches(tf):
    sess, loss, train, feed = _regression(tf, [4, 8, 1], tf.train.GradientDescentOptimizer(0.1))
    fetches, batch = {"loss": loss, "more": (train, {"weights": tf.trainable_variables()})}, feed(16)
    return lambda: sess.run(fetches, batch)["loss"]


def list_feeds(tf):
    sess, loss, train, feed = _regression(tf, [8, 8, 1], tf.train.GradientDescentOptimizer(0.1))
    batch = {tensor: value.tolist() for tensor, value in feed(100).items()}
    return lambda: sess.run([loss, train], batch)[0]


def tensor_eval(tf):
    sess, loss, _, feed = _regression(tf, [4, 8, 1], tf.train.GradientDescentOptimizer(0.1))
    batch = feed(16)
    return lambda: loss.eval(batch, sess)


def new_ops_in_the_loop(tf):
    def script():
        with tf.Graph().as_default():
            sess, loss, train, feed = _regression(tf, [4, 8, 1], tf.train.GradientDescentOptimizer(0.1))
            return [sess.run([tf.sqrt(loss) * 2, train], feed(16))[0] for _ in range(20)][-1]

    return script


def while_loop_1000_turns(tf):
    start = tf.placeholder(tf.float32, [])
    _, result = tf.while_loop(lambda i, x: i < 1000, lambda i, x: (i + 1, x * 0.999 + 0.01), [0, start])
    sess = tf.Session()
    return lambda: sess.run(result, {start: 1.0})


def summaries(tf):
    sess, loss, train, feed = _regression(tf, [64, 64, 1], tf.train.GradientDescentOptimizer(0.01))
    tf.summary.scalar("loss", loss)
    for variable in tf.trainable_variables():
        tf.summary.histogram(variable.op.name, variable)
    merged, writer, batch = tf.summary.merge_all(), tf.summary.FileWriter(_SCRATCH.name), feed(32)

    def step():
        value, summary, _ = sess.run([loss, merged, train], batch)
        writer.add_summary(summary, 1)
        return value

    return step


def save_and_restore(tf):
    sess, loss, _, feed = _regression(tf, [784, 256, 10], tf.train.AdamOptimizer())
    saver, steps = tf.train.Saver(), itertools.count()

    def step():
        saver.restore(sess, saver.save(sess, os.path.join(_SCRATCH.name, "model"), next(steps)))
        return sess.run(loss, feed(1))

    return step


def next_batch(tf):
    import gzip

    rng = np.random.RandomState(0)
    for prefix, rows in [("train", 8000), ("t10k", 10)]:
        for name, shape, top in [("images-idx3", (rows, 28, 28), 256), ("labels-idx1", (rows,), 10)]:
            with gzip.open(os.path.join(_SCRATCH.name, f"{prefix}-{name}-ubyte.gz"), "wb", 1) as file:
                file.write(struct.pack(f">{len(shape) + 1}I", 2048 + len(shape), *shape))
                file.write(rng.randint(top, size=shape, dtype="uint8").tobytes())
    home = "minigraph.compat.mnist" if tf.__name__ == "minigraph" else "tensorflow.examples.tutorials.mnist.input_data"
    data = importlib.import_module(home).read_data_sets(_SCRATCH.name, one_hot=True, validation_size=0, seed=0).train
    return lambda: [data.next_batch(100) for _ in range(80)][-1][0].mean()  # one epoch


def _table():
    return np.random.RandomState(0).rand(1000, 5).astype("float32")


def _csv_file():
    path = os.path.join(_SCRATCH.name, "table.csv")
    np.savetxt(path, _table(), "%.6f", ",", header="a,b,c,d,y", comments="")
    return path


def _parsed(tf, line):
    *features, target = tf.decode_csv(line, [[0.0]] * 5)
    return tf.stack(features), target


def _epoch_of(tf, features, targets):
    """A function that trains on the batches until they run out, and returns the last loss."""
    predictions = _mlp(tf, np.random.RandomState(0), features, [4, 8, 1], tf.tanh)
    loss = tf.reduce_mean(tf.square(predictions[:, 0] - targets))
    train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)

    def epoch(sess):
        try:
            while True:
                last = sess.run([loss, train])[0]
        except tf.errors.OutOfRangeError:
            return last

    return epoch


def _dataset_epoch(tf, rows):
    iterator = rows.shuffle(1000, seed=1, reshuffle_each_iteration=False).batch(20).make_initializable_iterator()
    epoch, sess = _epoch_of(tf, *iterator.get_next()), _started(tf)

    def step():
        sess.run(iterator.initializer)
        return epoch(sess)

    return step


def dataset_epoch_from_arrays(tf):
    rows = tf.data.Dataset.from_tensor_slices((_table()[:, :4], _table()[:, 4]))
    return _dataset_epoch(tf, rows.map(lambda features, target: (features * 2 - 1, target)))


def dataset_epoch_from_csv(tf):
    return _dataset_epoch(tf, tf.data.TextLineDataset(_csv_file()).skip(1).map(lambda line: _parsed(tf, line)))


def queue_epoch_from_csv(tf):
    """A closed queue stays closed, so each epoch has a session of its own."""
    files = tf.train.string_input_producer([_csv_file()], num_epochs=1, shuffle=False)
    _, line = tf.TextLineReader(skip_header_lines=1).read(files)
    epoch = _epoch_of(tf, *tf.train.batch(_parsed(tf, line), 20))
    initializers = tf.global_variables_initializer(), tf.local_variables_initializer()

    def step():
        with tf.Session() as sess:
            sess.run(initializers)
            coordinator = tf.train.Coordinator()
            threads = tf.train.start_queue_runners(sess, coordinator)
            loss = epoch(sess)
            coordinator.request_stop()
            coordinator.join(threads)
        return loss

    return step


def import_a_frozen_graph_and_run_once(tf):
    rng, x = np.random.RandomState(0), tf.placeholder(tf.float32, [None, 784], name="x")
    tf.nn.softmax(_mlp(tf, rng, x, [784, 256, 256, 10], tf.nn.relu), name="y")
    frozen = tf.graph_util.convert_variables_to_constants(_started(tf), x.graph.as_graph_def(), ["y"])
    data, image = frozen.SerializeToString(), rng.rand(1, 784)

    def step():
        with tf.Graph().as_default(), tf.Session() as sess:
            tf.import_graph_def(tf.GraphDef.FromString(data), name="")
            return sess.run("y:0", {"x:0": image}).max()

    return step


def trace_a_backward_pass(tf):
    """TensorFlow has no trace, so it builds and runs the same gradients."""
    sess, loss, _, feed = _regression(tf, [8, 16, 16, 1], tf.train.GradientDescentOptimizer(0.1))
    variables, batch = tf.trainable_variables(), feed(16)
    if tf.__name__ == "minigraph":
        return lambda: tf.debug.trace(loss, variables, batch, session=sess).gradients[-1].sum()
    return lambda: sess.run(tf.gradients(loss, variables), batch)[-1].sum()

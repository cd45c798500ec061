"""Cells and TensorArrays under the debugging tools, in files, and as they grow. Their numbers are in parity/."""

import numpy as np
import pytest

import minigraph as tf
from minigraph.control_flow.shelf import Shelf
from minigraph.debug.listing.unpruned import ops_in

X = np.sin(np.arange(24, dtype="float32")).reshape(2, 4, 3)


@pytest.fixture(autouse=True)
def fresh_graph():
    tf.reset_default_graph()
    tf.set_random_seed(1)


def lstm(x):
    return tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(2), x, [4, 2], dtype=tf.float32)[0]


def both_ways(x):
    cells = [tf.nn.rnn_cell.DropoutWrapper(tf.nn.rnn_cell.GRUCell(2), 0.8) for _ in range(2)]
    return tf.concat(tf.nn.bidirectional_dynamic_rnn(*cells, x, [3, 4], dtype=tf.float32)[0], 2)


def by_hand(x):
    w = tf.Variable([0.5, 1.0, -1.0])

    def turn(t, h, outputs):
        h = tf.tanh(h * w + x[:, t, :])
        return t + 1, h, outputs.write(t, h)

    return tf.while_loop(lambda t, *_: t < 4, turn, (0, x[:, 0], tf.TensorArray(tf.float32, 4)))[2].stack()


@pytest.mark.parametrize("model", [lstm, both_ways, by_hand])
def test_it_is_traced_checked_and_saved(model):
    x = tf.placeholder(tf.float32, [None, 4, 3], "x")
    loss = tf.reduce_sum(tf.square(model(x)))
    xs = [x, *tf.trainable_variables()]
    grads = tf.gradients(loss, xs)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        check, trace = tf.debug.check_gradients(loss, xs, {x: X}), tf.debug.trace(loss, xs, {x: X})
        assert check and None not in check.errors, check
        assert "dL/dx" in str(trace) and "dL/dx" in trace.html()
        wanted = sess.run(grads, {x: X})
    meta = tf.train.export_meta_graph()
    with tf.Graph().as_default(), tf.Session() as sess:
        tf.train.import_meta_graph(meta)
        sess.run(tf.global_variables_initializer())
        again = sess.run([grad.name for grad in grads], {"x:0": X})
    for got, traced, value in zip(again, trace.gradients, wanted):
        np.testing.assert_allclose([got, traced], [value, value], rtol=1e-5, atol=1e-6)


def test_no_turn_pads_a_slices_gradient_to_the_whole_sequence():
    x = tf.constant(X)
    (grad,) = tf.gradients(by_hand(x), x)
    plan = tf.Session()._request(0, 1, grad).plan
    assert [op.block for op in ops_in(plan) if op.type == "StridedSliceGrad"] == [None]  # that of x[:, 0]


def test_writing_to_a_shelf_copies_nothing_and_leaves_the_old_one_as_it_was():
    first = Shelf(3).put([(0, "a")])
    second, other = first.put([(1, "b")]), first.put([(1, "c")])
    assert second._log is first._log
    assert [shelf.get(1) for shelf in (first, second, other)] == [None, "b", "c"]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda cell: tf.nn.dynamic_rnn(cell, X), "give its dtype"),
        (lambda cell: tf.nn.dynamic_rnn(cell, X[0], dtype=tf.float32), r"\(batch, time, features\)"),
        (lambda cell: tf.nn.static_rnn(cell, tf.constant(X), dtype=tf.float32), "tf.unstack"),
        (lambda cell: tf.nn.dynamic_rnn(type(cell), X, dtype=tf.float32), "Expected an RNN cell"),
        (lambda cell: cell(tf.constant(X[0]), tf.zeros([4, 4])), r"a pair \(c, h\)"),
        (lambda cell: tf.nn.dynamic_rnn(tf.contrib.rnn.MultiRNNCell([cell] * 2), X, dtype=tf.float32), "new cell for"),
    ],
)
def test_the_usual_mistakes_are_named(build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build(tf.nn.rnn_cell.BasicLSTMCell(2))

"""What a listing says. Each test also runs the text, and compares it with the session's own results."""

import re

import numpy as np
import pytest

import minigraph as tf
from minigraph.core.run.request import Request
from minigraph.debug.listing.literals import array_text
from minigraph.debug.listing.runs import Runs
from tests.debug.listings import debug_form

X = np.sin(np.arange(12)).reshape(6, 2)


@pytest.fixture(autouse=True)
def graph():
    with tf.Graph().as_default():
        tf.set_random_seed(1)
        yield


def listed(fetch, feeds=None):
    """The function's lines, with single spaces and no line numbers."""
    session, feeds = tf.Session(), feeds or {}
    session.run(tf.global_variables_initializer())
    with debug_form(check_text=True):
        session.run(fetch, feeds)
    request = Request(session.graph, [fetch], list(feeds), session.resources)
    runs = Runs(request, session.resources)
    text = runs.form(runs.arguments(request.arrays(feeds.values()))).text.partition("def run")[2]
    return [" ".join(line.split()) for line in re.sub(r"test_listing.py:\d+", "here", text).splitlines()[1:] if line]


def statements(lines):
    return [line.partition(" #")[0] for line in lines if not line.startswith("#")]


def test_a_two_layer_net_with_adam():
    x, labels = tf.placeholder(tf.float32, [None, 2]), tf.placeholder(tf.float32, [None, 3])
    W1, b1 = tf.Variable(tf.random_normal([2, 4])), tf.Variable(tf.zeros([4]))
    W2, b2 = tf.Variable(tf.random_normal([4, 3])), tf.Variable(tf.zeros([3]))
    hidden = tf.nn.relu(tf.matmul(x, W1) + b1)
    logits = tf.matmul(hidden, W2) + b2
    loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(labels=labels, logits=logits))
    lines = listed(tf.train.AdamOptimizer().minimize(loss), {x: X, labels: np.eye(3)[[0, 1, 2] * 2]})
    start = lines.index("# backward through loss (here)")
    assert lines[start + 1 : start + 7] == [
        "d_cross_entropy = np.full(6, 1 / 6, np.float32) # (6,)",
        "d_logits = d_cross_entropy[:, None] * (p - labels) # (6, 3)",
        "# backward through logits (here)",
        "d_b2 = d_logits.sum(axis=0) # (3,)",
        "d_hidden = d_logits @ W2.T # (6, 3) @ (3, 4)",
        "d_W2 = hidden.T @ d_logits # (4, 6) @ (6, 3)",
    ]
    assert "new_W1_m = W1_m + (d_W1 - W1_m) * (1 - beta1)" in statements(lines)
    assert "loss = cross_entropy.mean() # (); a plain run skips this" in lines
    assert len(statements(lines)) <= 32


def test_a_library_call_reads_as_its_maths():
    y_, y = tf.placeholder(tf.float32, [None, 2]), tf.placeholder(tf.float32, [None, 2])
    loss = tf.losses.mean_squared_error(y_, y)
    assert statements(listed(tf.gradients(loss, y)[0], {y_: X, y: -X}))[:2] == [
        "loss = ((y - y_) ** 2).sum() / 12",
        "d_y = 1 / 6 * (y - y_)",
    ]


def test_a_helper_cites_each_caller():
    def layer(x):
        W = tf.Variable(1.0)
        return x * W

    h1 = layer(tf.constant(2.0))
    h2 = layer(h1)
    lines = listed(tf.train.GradientDescentOptimizer(1.0).minimize(h2))
    assert "# backward through h2 (here, called at here)" in lines
    assert "d_h1 = h2_W" in statements(lines)


def test_adding_to_a_gradient_never_changes_another():
    x = tf.placeholder(tf.float32, [6, 2])
    a = tf.sin(x)
    y = x + a
    lines = statements(listed(tf.gradients(y * y, x)[0], {x: X}))
    assert "d_x = d_y" in lines and "d_x = d_x + d_a * np.cos(x)" in lines


def test_an_lstm_is_two_loops_with_its_gates_named():
    x = tf.placeholder(tf.float32, [None, None, 1])
    outputs, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.BasicLSTMCell(2), x, dtype=tf.float32)
    lines = listed(tf.train.GradientDescentOptimizer(0.1).minimize(outputs), {x: X[..., None]})
    assert {
        "for t in range(2):",
        "next_c = forget_gate * c + input_gate * candidate",
        "for t in reversed(range(2)):",
        "d_forget_gate = d_next_c * c",
        "d_lstm_kernel += x_and_h.T @ d_z",
    } <= set(statements(lines))
    assert not any("?" in line for line in lines)


def test_a_batch_from_a_dataset_has_its_real_shape_and_is_taken_once():
    batch = tf.data.Dataset.from_tensor_slices(X).batch(4).make_one_shot_iterator().get_next()
    total = tf.reduce_mean(batch, 0)
    lines = listed(total)
    assert "# fed batch float64 (2, 2)" in lines  # the second, short batch


def test_a_loop_whose_variable_grows():
    x = tf.placeholder(tf.float32, [None])
    shapes = [tf.TensorShape([None])]
    grown = tf.while_loop(lambda v: tf.size(v) < 9, lambda v: tf.concat([v, v * tf.reduce_mean(v)], 0), [x], shapes)
    assert "while np.int32(v.size) < 9:" in listed(tf.gradients(grown, x)[0], {x: [1.0, 2.0]})


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_literal_reads_back_to_the_last_bit(dtype):
    numbers = [0.0, -0.0, 1 / 3, -1 / 784, 0.1, 1e-8, 7.038531e-26, 65504, np.inf, -np.inf, *np.cos(np.arange(99))]
    for number in numbers:
        for array in (dtype(number), np.full((2, 3), number, dtype), dtype([number, 1])):
            again = eval(array_text(array))
            assert (again.dtype, again.shape, again.tobytes()) == (array.dtype, array.shape, array.tobytes())

"""The pass that `minigraph explain` shows has the numbers that the script's own run gets."""

import subprocess
import sys

import numpy as np
import pytest

import minigraph as tf
from minigraph import debug
from minigraph.debug.rehearsal.passes import dense, rehearse_run
from minigraph.debug.training_step import chosen_pass


def traced(monkeypatch, fetches, feed, number=None):
    """The trace of a run, the remark on it, and what the run then gives."""
    found = []

    def intercept(session, request, arrays):
        whole, remark = chosen_pass(request, number, "explain")
        found.extend([debug.Trace(rehearse_run(whole, request, arrays, session), remark), remark])
        return request.program(*arrays)

    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        with monkeypatch.context() as patch:
            patch.setattr(tf.Session, "interceptor", intercept)
            results = sess.run(fetches, feed)
    return *found, results


def weighted(x, w):
    return tf.gradients(x * w * w, [x, w], grad_ys=[tf.constant([10.0, 0.0])])


def several_ys(x, w):
    y = x * w
    return tf.gradients([y, tf.square(y), y], [x, w], grad_ys=[x, None, None])


def stopped(x, w):
    b = 2 * w
    return tf.gradients(w * b * x, [w, b], stop_gradients=[b])


def after_a_write(x, w):
    y = x * w * w
    with tf.control_dependencies([w.assign_add([1.0, 1.0])]):
        return tf.gradients(y, [w])


def loss_not_fed(x, w):
    return tf.gradients(x * w + tf.placeholder(tf.float32, [2]), [w])


def inside_and_outside(x, w):
    z = w * x
    chosen = tf.cond(z[0] > 0, lambda: z * w, lambda: -z)
    return tf.gradients(tf.while_loop(lambda i, p: i < 3, lambda i, p: (i + 1, p * w), [0, chosen])[1], [w])


def sparse_and_random(x, w):
    return tf.gradients(tf.gather(w, [1, 1]) * x * tf.random_normal([2], seed=1), [w])


@pytest.mark.parametrize(
    "model", [weighted, several_ys, stopped, after_a_write, loss_not_fed, inside_and_outside, sparse_and_random]
)
def test_the_gradients_are_those_that_the_script_fetches(monkeypatch, model):
    x, w = tf.placeholder(tf.float32, [2]), tf.Variable([1.5, -3.0])
    trace, remark, fetched = traced(monkeypatch, model(x, w), {x: [1.0, 2.0]})
    assert not remark and len(trace.gradients) == len(fetched)
    for shown, got in zip(trace.gradients, fetched):
        np.testing.assert_allclose(dense(shown), dense(got), rtol=1e-6)
    assert "w_variable" not in str(trace)
    assert any(step.inner_rules for step in trace) == (model is inside_and_outside)
    pytest.importorskip("pygraphviz")
    assert "Turn round" in trace.html()


def test_the_pass_that_trains_is_shown_and_the_other_is_named(monkeypatch):
    w = tf.Variable(3.0)
    loss, cube = tf.square(w), w * w * w
    train = tf.train.GradientDescentOptimizer(1.0).minimize(loss, grad_loss=tf.constant(0.5))
    fetches = [train, tf.gradients(cube, w)]
    trace, remark, _ = traced(monkeypatch, fetches, {})
    assert trace.gradients == [3] and "L = 0.5 · loss = 4.5" in str(trace)
    assert "--pass 2 (from cube)" in remark
    assert traced(monkeypatch, fetches, {}, 2)[0].gradients == [27]


def test_explain_prints_the_notices(tmp_path):
    pytest.importorskip("pygraphviz")
    script = tmp_path / "model.py"
    script.write_text(
        "import minigraph as tf\nx = tf.constant([[1.0], [0.0]])\n"
        "tf.Session().run(tf.gradients(tf.log(x) - [1.0, 2.0], x))\n"
    )
    command = [sys.executable, "-m", "minigraph", "explain", "--out", tmp_path / "page.html", script]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "stretches both to (2, 2)" in said and "The first inf comes from 'Log'" in said


def test_a_wrong_rule_gets_one_verdict():
    x = tf.placeholder(tf.float32, [2, 2])
    y = tf.build(tf.OpDef("T", lambda x: x.T, gradient=lambda op, grad: [grad]), x)
    report = str(debug.check_gradients(y, [x], {x: [[1, 2], [3, 4]]}))
    assert "is wrong" in report and "dL/dy = [[" in report and "agrees" not in report

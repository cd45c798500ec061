"""Ops of the user's own."""

import numpy as np
import pytest

import minigraph as tf


def test_own_op_runs_and_differentiates_twice():
    cube = tf.OpDef("Cube", lambda x: x**3, gradient=lambda op, grad: grad * 3.0 * tf.square(op.inputs[0]))
    x = tf.placeholder(tf.float32, [None])
    y = tf.build(cube, x)
    (slope,) = tf.gradients(y, x)
    fetches, sess = [y, slope, *tf.gradients(slope, x)], tf.Session()
    for _ in range(4):
        np.testing.assert_array_equal(sess.run(fetches, {x: [2]}), [[8], [12], [12]])


def test_no_rule_raises_but_not_differentiable_gives_none():
    x = tf.constant(1.0)
    assert tf.gradients(tf.build(tf.OpDef("Step", np.sign, gradient=tf.not_differentiable), x), x) == [None]
    with pytest.raises(LookupError, match=r"No gradient defined.*Mystery"):
        tf.gradients(tf.build(tf.OpDef("Mystery", np.sign), x), x)


def test_rule_of_the_wrong_shape_is_refused():
    x = tf.constant([1.0, 2.0])
    y = tf.build(tf.OpDef("Squashed", np.sin, gradient=lambda op, grad: tf.reduce_sum(grad)), x)
    with pytest.raises(ValueError, match=r"must be float32 \(2,\).*Squashed"):
        tf.gradients(y, x)


@pytest.mark.parametrize(
    ("rule", "advice"),
    [
        (lambda op, grad: None, "must return a tensor or None for each input"),
        (lambda op, grad: [1.0], "must return a tensor or None for each input"),
        (lambda op, grad: [grad * np.cos(op.inputs[0])], "the tf function in place of NumPy's"),
    ],
)
def test_first_mistakes_in_a_rule_are_explained(rule, advice):
    x = tf.constant(1.0)
    with pytest.raises(TypeError, match=advice):
        tf.gradients(tf.build(tf.OpDef("Sine", np.sin, gradient=rule), x), x)


def test_own_op_may_take_the_name_of_one_of_ours():
    x = tf.placeholder(tf.float32, [1])
    y, sess = tf.build(tf.OpDef("Identity", np.negative, lambda x: tf.Spec(x.dtype, x.shape)), x), tf.Session()
    assert [sess.run(y, {x: [2]})[0] for _ in range(4)] == [-2] * 4


def doubled_in_place(x):
    x *= 2
    return x


@pytest.mark.parametrize(
    ("kernel", "problem"),
    [(doubled_in_place, "read-only"), (lambda x: x[:1], r"gave float32 \(1,\)"), (np.isnan, "gave bool")],
)
def test_kernel_that_breaks_the_rules_is_stopped(kernel, problem):
    v = tf.Variable([1.0, 2.0])
    y, sess = tf.build(tf.OpDef("Broken", kernel), v), tf.Session()
    sess.run(v.initializer)
    for _ in range(4):
        with pytest.raises(tf.errors.InvalidArgumentError, match=problem):
            sess.run(y)
    assert sess.run(v).tolist() == [1, 2]

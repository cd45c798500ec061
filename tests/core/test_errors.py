"""Errors have TensorFlow's types, and name the cause, the things involved, the user's line and the cure."""

import numpy as np
import pytest

import minigraph as tf


def message(kind, action, *arguments):
    with pytest.raises(kind) as caught:
        action(*arguments)
    return str(caught.value)


def has(text, *parts):
    return [part for part in parts if part not in text] == []


def test_missing_feed():
    x = tf.placeholder(tf.float32, [None, 2], name="inputs")
    text = message(tf.errors.InvalidArgumentError, tf.Session().run, x + 1)
    assert has(text, "'inputs'", "float32 (?, 2)", "test_errors.py", "x = tf.placeholder(", "feed_dict")


@pytest.mark.parametrize(
    ("shape", "value", "cure"),
    [([None, 1], [1, 2, 3], "(-1, 1)"), ([None, 3], [1, 2, 3], "batch axis"), ([2], [1, 2, 3], "None")],
)
def test_feed_of_the_wrong_shape(shape, value, cure):
    x = tf.placeholder(tf.float32, shape, name="x")
    sess, y = tf.Session(), x * 2
    for _ in range(4):  # also once the plan has been specialised for a good shape
        text = message(ValueError, sess.run, y, {x: value})
        assert has(text, "(3,)", "'x:0'", str(x.shape), "x = tf.placeholder(", cure)
        sess.run(y, {x: np.zeros([size or 1 for size in shape])})


def test_feeds_that_are_not_arrays_of_numbers():
    first, x = tf.placeholder(tf.float32), tf.placeholder(tf.int32, name="x")
    run = lambda value: tf.Session().run(x, {first: 1.0, x: value})  # noqa: E731
    assert has(message(ValueError, run, [[1, 2], [3]]), "'x:0'", "rectangular", "int32")
    assert has(message(ValueError, run, "seven"), "'seven'", "'x:0'")
    assert has(message(TypeError, run, [tf.constant(1)]), "never a tensor")
    assert has(message(TypeError, run, 2**40), "'x:0'")
    assert has(message(TypeError, tf.Session().run, x, {"y:0": 1}), "feed_dict", "'y'")


@pytest.mark.parametrize("lazy", [map(float, "12"), (x for x in [1]), {1: 2}.values(), [map(float, "12")]])
def test_feeding_something_that_only_looks_like_a_list(lazy):
    x = tf.placeholder(tf.float32)
    text = message((TypeError, ValueError), tf.Session().run, x, {x: lazy})
    assert has(text, "list(...)") and "rectangular" not in text


def test_feeding_a_sparse_matrix():
    class Sparse:
        def toarray(self):
            return np.eye(2)

    x = tf.placeholder(tf.float32)
    assert has(message(TypeError, tf.Session().run, x, {x: Sparse()}), "toarray()")


def test_placeholder_from_a_cell_that_was_run_again():
    def cell():
        x = tf.placeholder(tf.float32, name="x")
        return x

    y, again = cell() * 2, cell()
    text = message(tf.errors.InvalidArgumentError, tf.Session().run, y, {again: 1.0})
    assert has(text, "'x_1'", "run twice") and "Add it" not in text
    assert "Add it" in message(tf.errors.InvalidArgumentError, tf.Session().run, y + again, {again: 1.0})


def test_variable_made_in_a_loop_body():
    def loop(start):
        return tf.while_loop(lambda x: x < 3, lambda x: x + tf.Variable(start()), [0.0])

    assert has(message(ValueError, loop, lambda: tf.ones([])), "tf.Variable(lambda:", "test_errors.py")
    total = loop(lambda: lambda: tf.ones([]))
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        assert sess.run(total) == 3


def test_closed_session_says_how_it_was_closed():
    with tf.Session() as sess:
        pass
    assert "`with` block" in message(RuntimeError, sess.run, [])
    sess = tf.Session()
    sess.close()
    text = message(RuntimeError, sess.run, [])
    assert has(text, "close()", "test_errors.py") and "with" not in text


def test_uninitialised_variable():
    weight = tf.Variable([1.0], name="weight")
    text = message(tf.errors.FailedPreconditionError, tf.Session().run, weight * 2)
    assert has(text, "weight", "float32 (1,)", "weight = tf.Variable(", "global_variables_initializer")


def test_adam_built_after_the_initializer():
    weight = tf.Variable(1.0)
    init = tf.global_variables_initializer()
    train = tf.train.AdamOptimizer().minimize(weight * weight)
    sess = tf.Session()
    sess.run(init)
    text = message(tf.errors.FailedPreconditionError, sess.run, train)
    assert has(text, "beta1_power", "train = tf.train.AdamOptimizer()", "after the initializer", "Adam")


def test_mixed_dtypes():
    a, b = tf.constant(1.0, name="a"), tf.constant(1, name="b")
    assert has(message(TypeError, lambda: a * b), "'a:0' float32", "'b:0' int32", "lambda: a * b", "tf.cast")
    assert has(message(TypeError, lambda: b * 0.5), "int32", "0.5", "lambda: b * 0.5", "tf.cast")


def test_shape_mismatch_at_build_time():
    x, w = tf.placeholder(tf.float32, [None, 3], name="x"), tf.zeros([4, 2], name="w")
    text = message(ValueError, lambda: tf.matmul(x, w))
    assert has(text, "'x:0' float32 (?, 3)", "'w:0' float32 (4, 2)", "3 columns", "4 rows", "tf.matmul(x, w)")


@pytest.mark.parametrize("good_runs", [0, 3, 20])
def test_shape_mismatch_at_run_time(good_runs):
    a, b = tf.placeholder(tf.float32, name="a"), tf.placeholder(tf.float32, name="b")
    total = tf.square(a) + b
    sess = tf.Session()
    for size in range(good_runs):  # to reach the specialised form, and then the general one
        sess.run(total, {a: np.ones(size), b: 1})
    text = message(tf.errors.InvalidArgumentError, sess.run, total, {a: [1, 2], b: [1, 2, 3]})
    assert has(text, "'Square:0' float32 (2,)", "'b:0' float32 (3,)", "broadcast", "total = tf.square(a) + b")


def test_tensor_used_as_a_python_value():
    x = tf.constant(1.0, name="x")
    assert has(message(TypeError, bool, x > 0), "Greater:0", "tf.cond", "is None")
    assert has(message(TypeError, float, x), "'x:0'", "sess.run")
    assert has(message(TypeError, np.mean, x), "'x:0'", "sess.run")


@pytest.mark.parametrize("value", [3.0, [3.0, 4.0]])
def test_fetching_a_value_in_place_of_its_tensor(value):
    sess = tf.Session()
    cost = sess.run(tf.square(value))
    assert has(message(TypeError, sess.run, [cost]), "not a tensor", "cost = sess.run(cost)")


def test_loss_with_no_gradients():
    w = tf.Variable([1.0, 2.0], name="w")
    guess = tf.argmax(w)
    text = message(ValueError, tf.train.GradientDescentOptimizer(0.1).minimize, tf.to_float(guess))
    assert has(text, "No gradients", "'w:0'", "ArgMax", "guess = tf.argmax(w)")


def test_assigning_to_a_plain_tensor():
    count = tf.Variable(0)
    count += 1
    assert has(message(TypeError, tf.assign, count, 5), "'add:0'", "assign_add")


def test_write_to_a_fed_variable_is_refused_not_lost():
    v = tf.Variable(1.0, name="v")
    assert "'v' is fed" in message(tf.errors.InvalidArgumentError, tf.Session().run, v.assign_add(1.0), {v: 5.0})


def test_exception_in_a_py_func_keeps_its_traceback():
    def broken():
        raise KeyError("no such row")

    with pytest.raises(tf.errors.UnknownError, match="no such row") as caught:
        tf.Session().run(tf.py_func(broken, [], tf.float32))
    assert isinstance(caught.value.__cause__, KeyError)

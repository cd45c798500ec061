"""Branches and loops: what random graphs and the recorded TensorFlow cases cannot show."""

import tracemalloc

import numpy as np
import pytest

import minigraph as tf

RUNS = 4  # enough to reach the fast form


@pytest.fixture(autouse=True)
def sess():
    with tf.Graph().as_default(), tf.Session() as session:
        yield session


def repeated(step, start, turns, **options):
    return tf.while_loop(lambda i, _: i < turns, lambda i, x: (i + 1, step(x)), (0, start), **options)[1]


def test_only_the_chosen_branch_runs_and_its_gradient_does_not_run_it_again(sess):
    calls = []

    def noted(name):
        return tf.py_func(lambda: calls.append(name) or np.float32(2), [], tf.float32)

    x, go = tf.constant(3.0), tf.placeholder(tf.bool, [])
    y = tf.cond(go, lambda: x * noted("yes"), lambda: x * x * noted("no"))
    fetches = [y, *tf.gradients(y, x)]
    assert [sess.run(fetches, {go: flag}) for flag in [True, False] * RUNS] == [[6, 2], [18, 12]] * RUNS
    assert calls == ["yes", "no"] * RUNS


def test_a_nan_in_the_other_branch_stays_out_of_the_gradient(sess):
    x = tf.constant(0.0)
    y = tf.cond(x > 0.0, lambda: tf.log(x), lambda: 3.0 * x)
    assert sess.run(tf.gradients(y, x)) == [3]


@pytest.mark.parametrize("inside", ["branch", "loop", "map"])
def test_the_gradient_uses_the_mask_that_the_forward_pass_drew(sess, inside):
    x = tf.ones([2, 50])

    def drop(x):
        return tf.nn.dropout(x, rate=0.5)

    y = {
        "branch": lambda: tf.cond(tf.constant(True), lambda: drop(x), lambda: x),
        "loop": lambda: repeated(drop, x, 2),
        "map": lambda: tf.map_fn(drop, x),
    }[inside]()
    fetches = [y, *tf.gradients(y, x)]
    draws = [sess.run(fetches) for _ in range(RUNS)]
    for value, gradient in draws:
        np.testing.assert_array_equal(gradient, value)  # y = mask · x, and x = 1
    assert len({value.tobytes() for value, _ in draws}) == RUNS


def test_the_gradient_uses_each_turns_snapshot_of_a_variable(sess):
    v, x = tf.Variable(1.0), tf.constant(1.0)

    def step(x):
        product = x * tf.identity(v)
        with tf.control_dependencies([product, v.assign_add(1.0)]):
            return tf.identity(product)

    y = repeated(step, x, 3)
    fetches = [y, *tf.gradients(y, x)]
    for _ in range(RUNS):
        sess.run(v.initializer)
        assert sess.run(fetches) == [1 * 2 * 3, 1 * 2 * 3]


def test_third_derivative_through_nested_branches(sess):
    x = tf.placeholder(tf.float32, [])

    def outer():
        square = x * x
        return tf.cond(x > 1.0, lambda: square * square, lambda: square * x)

    orders = [tf.cond(x > 0.0, outer, lambda: -x)]
    for _ in range(3):
        orders += tf.gradients(orders[-1], x)
    expected = {2.0: [16, 32, 48, 48], 0.5: [0.125, 0.75, 3, 6], -1.0: [1, -1, 0, 0]}
    for _ in range(RUNS):
        assert {value: sess.run(orders, {x: value}) for value in expected} == expected


def test_second_derivative_through_a_loop_is_refused_with_advice():
    x = tf.constant(2.0)
    (slope,) = tf.gradients(repeated(tf.square, x, 2), x)
    with pytest.raises(LookupError, match=r"(?s)second derivative through the loop.*Unroll"):
        tf.gradients(slope, x)


def test_adding_gradients_leaves_a_planned_run_as_it_was(sess):
    x, w = tf.placeholder(tf.float32, []), tf.constant(2.0)
    y = repeated(lambda a: tf.cond(a < 3.0, lambda: a * w, lambda: a * a), x, 3)
    for wanted, expected in [(x, 32), (w, 32), (x, 32)]:  # y = (x·w²)²
        assert sess.run(y, {x: 1.0}) == 16
        gradient = tf.gradients(y, wanted)
        assert [sess.run(gradient, {x: 1.0}) for _ in range(RUNS)] == [[expected]] * RUNS


def test_the_number_of_turns_may_change_from_run_to_run(sess):
    x, turns = tf.constant([1.0, 2.0]), tf.placeholder(tf.int32, [])
    (gradient,) = tf.gradients(repeated(lambda a: a * x, x, turns), x)
    for count in [3, 0, 1, 5, 0, 2]:
        assert sess.run(gradient, {turns: count}).tolist() == [count + 1, (count + 1) * 2**count]


def test_a_run_without_the_gradient_saves_nothing(sess):
    x = tf.ones([10_000])
    y = repeated(tf.sin, x, 300)
    tf.gradients(y, x)
    sess.run(y)
    tracemalloc.start()
    try:
        sess.run(y)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 20 * 40_000


def test_a_failure_inside_names_the_op_and_leaves_the_session_working(sess):
    index = tf.placeholder(tf.int32, [None])
    y = tf.map_fn(lambda i: tf.gather([1, 2, 3], i, name="pick"), index)
    for _ in range(RUNS):
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"'map/pick'.*index 7"):
            sess.run(y, {index: [0, 7]})
        assert sess.run(y, {index: [2, 0]}).tolist() == [3, 1]


def test_a_tensor_cannot_leave_its_block(sess):
    inside = []

    def branch():
        inside.append(tf.constant(1.0) + 1.0)
        return inside[0]

    tf.cond(tf.constant(True), branch, lambda: 0.0)
    (x,) = inside
    for use in (lambda: x + 1.0, lambda: sess.run(x), lambda: tf.cond(tf.constant(True), lambda: x, lambda: x)):
        with pytest.raises(ValueError, match="built inside a branch or loop"):
            use()


MISTAKES = {
    "tensors for functions": (lambda p, x: tf.cond(p, x, x), TypeError, "lambda"),
    "a Python bool": (lambda p, x: tf.cond(True, lambda: x, lambda: x), TypeError, "Python bool"),
    "a vector predicate": (lambda p, x: tf.cond(x > 0.0, lambda: x, lambda: x), ValueError, "tf.where"),
    "branches of two dtypes": (lambda p, x: tf.cond(p, lambda: x, lambda: 1), ValueError, "float32.*int32"),
    "branches of two lengths": (lambda p, x: tf.cond(p, lambda: (x, x), lambda: x), ValueError, "structures differ"),
    "a branch with no return": (lambda p, x: tf.cond(p, lambda: None, lambda: x), ValueError, "must return"),
    "a growing variable": (lambda p, x: repeated(lambda a: tf.concat([a, a], 0), x, 2), ValueError, "shape_invariants"),
    "a changing dtype": (lambda p, x: repeated(tf.to_int32, x, 2), TypeError, "float32.*int32"),
    "a test that is a number": (lambda p, x: tf.while_loop(tf.reduce_sum, tf.sin, [x]), TypeError, "bool"),
    "map_fn with no dtype": (lambda p, x: tf.map_fn(tf.to_int32, x), ValueError, "dtype argument"),
}


@pytest.mark.parametrize(("mistake", "error", "message"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_is_explained_and_the_graph_is_still_usable(sess, mistake, error, message):
    x = tf.constant([1.0, 2.0])
    with pytest.raises(error, match=message):
        mistake(tf.constant(True), x)
    assert sess.run(x + 1.0).tolist() == [2, 3]


@pytest.mark.parametrize("inner", ["cond", "loop"])
def test_inner_gradient_uses_a_constant_of_the_outer_branch(inner):
    x, flag = tf.placeholder(tf.float32, []), tf.placeholder(tf.bool, [])

    def outer():
        three = tf.constant(3.0)
        if inner == "cond":
            return tf.cond(flag, lambda: three * x, lambda: x)
        return tf.while_loop(lambda i, y: i < 1, lambda i, y: (i + 1, three * y), [0, x])[1]

    (slope,) = tf.gradients(tf.cond(flag, outer, lambda: -x), x)
    assert [tf.Session().run(slope, {x: 2.0, flag: value}) for value in (True, False)] == [3.0, -1.0]

"""Sparse gradients: what parity/cases/sparse_gradients.py cannot hold, such as those TensorFlow fails to compute."""

import numpy as np
import pytest

import minigraph as tf
from minigraph.core.graph.graph import ancestors

TABLE = np.array([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], np.float32)


def branch_in_a_loop(table):
    return tf.map_fn(
        lambda i: tf.cond(i > 0, lambda: tf.gather(table, 2), lambda: tf.gather(table, 1)), tf.range(3), tf.float32
    )


def gather_after_a_loop(table):
    return tf.gather(tf.foldl(lambda x, factor: x * factor, tf.constant([2.0, 3.0]), table), [2, 2])


def concat_on_a_fed_axis(table):
    return tf.gather(tf.concat([table, table], tf.placeholder_with_default(0, [])), [1, 4, 5])


@pytest.mark.parametrize(
    ("function", "rows"),
    [(branch_in_a_loop, [0, 1, 2]), (gather_after_a_loop, [0, 0, 12]), (concat_on_a_fed_axis, [0, 2, 1])],
)
def test_the_rows_add_up_to_the_gradient(function, rows):
    table = tf.constant(TABLE)
    (grad,) = tf.gradients(function(table), table)
    assert tf.Session().run(tf.convert_to_tensor(grad)).tolist() == [[row, row] for row in rows]


def test_summing_sparse_gradients_copies_each_row_a_few_times():
    table, lookups = tf.Variable(tf.zeros([4, 1])), 255
    (grad,) = tf.gradients([tf.gather(table, [n % 4]) for n in range(lookups)], table)
    copied = sum(op.outputs[0].dims[0] for op in ancestors([grad.values.op]) if op.type == "ConcatV2")
    assert lookups <= copied <= 8 * lookups


def test_a_loop_collects_only_the_rows_that_it_looked_up():
    table = tf.ones([100, 2])
    (grad,) = tf.gradients(tf.map_fn(lambda i: tf.gather(table, i), tf.range(3), tf.float32), table)
    assert isinstance(grad, tf.IndexedSlices)
    assert sorted(tf.Session().run(grad.indices)) == [0, 0, 1, 2]  # and row 0, as in TensorFlow


def test_second_derivative_through_lookups_in_a_loop_is_refused():
    table, weights = tf.ones([3]), tf.ones([2])
    (grad,) = tf.gradients(tf.map_fn(lambda i: tf.gather(table, i), tf.range(2), tf.float32), table, weights)
    with pytest.raises(LookupError, match="second derivative"):
        tf.gradients(grad.values, weights)


@pytest.mark.parametrize("shape", [(5, 2), (None, None), None])
def test_lookups_in_a_loop_of_no_turns_have_a_zero_gradient(shape):
    table, ids, sess = tf.placeholder(tf.float32, shape), tf.placeholder(tf.int32, [None, None]), tf.Session()
    (grad,) = tf.gradients(tf.map_fn(lambda row: tf.reduce_sum(tf.gather(table, row)), ids, tf.float32), table)
    dense = tf.convert_to_tensor(grad)
    for turns in (0, 2, 0, 3):
        found = sess.run(dense, {table: np.ones((5, 2)), ids: np.ones((turns, 1))})
        assert found.tolist() == [[0, 0], [turns, turns], [0, 0], [0, 0], [0, 0]]

"""Sparse gradients that TensorFlow fails to compute, so that parity/cases/sparse_gradients.py cannot hold them."""

import numpy as np
import pytest

import minigraph as tf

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

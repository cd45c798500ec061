import numpy as np
import pytest

import minigraph as tf
from minigraph.debug.checks.broadcasts import accidental_broadcasts


def notices(build, trained=True):
    column, row = tf.Variable(np.ones((5, 1), "f"), name="column"), tf.Variable(np.ones(5, "f"), name="row")
    result = build(column, row)
    tf.gradients(tf.reduce_sum(column) + (tf.reduce_sum(result) if trained else 0), [column, row])
    ops = tf.get_default_graph().get_operations()
    return accidental_broadcasts(ops, lambda x: x.dims, lambda x: x.op.name.partition("/")[0])


def test_the_notice_has_the_shapes_the_line_and_the_cure():
    (notice,) = notices(lambda column, row: column - row)
    assert "column (5, 1) against row (5,), and stretches both to (5, 5)" in notice
    assert "test_broadcasts.py:" in notice and "column - row" in notice and "tf.reshape(column, [-1])" in notice


@pytest.mark.parametrize(
    "build",
    [
        lambda column, row: tf.squared_difference(row, column),
        lambda column, row: tf.reshape(row * 2, [-1, 1]) - row,
        lambda column, row: column * tf.transpose(column),
        lambda column, row: tf.cast(tf.equal(column, row), tf.float32),
        lambda column, row: tf.map_fn(lambda x: tf.cond(x > 0, lambda: column - row, lambda: tf.ones([5, 5])), row),
    ],
)
def test_accidents(build):
    assert len(notices(build)) == 1


@pytest.mark.parametrize(
    "build",
    [
        lambda column, row: column * tf.ones([5, 3]) + tf.ones(3) + 1,
        lambda column, row: tf.expand_dims(row, 1) - tf.expand_dims(row * 2, 0),
        lambda column, row: 2 * row[:, None] * tf.exp(row[None, :]),
        lambda column, row: row[:, None] - row,
        lambda column, row: row[:, None] - tf.ones(3),
        lambda column, row: (norms := tf.reduce_sum(column, 1, keepdims=True)) + tf.transpose(norms),
        lambda column, row: tf.sequence_mask([1, 2, 3, 4, 5], 5, tf.float32) * row,
    ],
)
def test_what_is_meant_gets_no_notice(build):
    assert notices(build) == []


def test_only_the_way_to_the_loss_counts():
    assert notices(lambda column, row: column - row, trained=False) == []

"""Ops on inputs of an unusual dtype, or of an unknown or unequal rank."""

import numpy as np
import pytest

import minigraph as tf


def test_round_leaves_unsigned_integers_as_they_are():
    assert tf.Session().run(tf.round(tf.constant([200], tf.uint8))).tolist() == [200]


def test_slice_takes_its_rank_from_its_begin():
    assert tf.slice(tf.placeholder(tf.float32), [0, 0], tf.placeholder(tf.int32)).shape.as_list() == [None, None]


@pytest.mark.parametrize("shapes", [[(6, 7), (1, 6, 7)], [(2, 3, 7), (6, 7)], [(6, 7), (6, 1, 7)]])
def test_cross_entropy_pairs_rows_in_order_when_ranks_differ(shapes):
    values = np.random.default_rng(0).random((2, 6, 7))

    def loss_and_gradients(shapes):
        logits, labels = (tf.constant(value.reshape(shape)) for value, shape in zip(values, shapes))
        loss = tf.nn.softmax_cross_entropy_with_logits_v2(labels, logits)
        return tf.Session().run([loss, *tf.gradients(loss, [logits, labels])])

    results = loss_and_gradients(shapes)
    assert [result.shape for result in results] == [shapes[0][:-1], *shapes]
    for result, expected in zip(results, loss_and_gradients([(6, 7)] * 2)):
        np.testing.assert_allclose(result.ravel(), expected.ravel())

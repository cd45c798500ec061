"""What is freed, and how work grows, counted and not timed."""

import gc
import weakref

import numpy as np
import pytest

import minigraph as tf
from minigraph.core.graph.graph import ancestors
from minigraph.fast.collector import collector_paused


@pytest.mark.parametrize("runs", [1, 4])
def test_closing_a_session_frees_its_variables_at_once(runs):
    v = tf.Variable(np.zeros(100))
    step = tf.cond(v[0] < 9, lambda: v.assign_add(np.ones(100)), v.read_value)
    sess = tf.Session()
    sess.run(v.initializer)
    for _ in range(runs):
        sess.run(step)
    value = weakref.ref(sess.resources[v.op].value)
    with collector_paused():
        sess.close()
        assert value() is None


def test_pausing_the_collector_does_not_undo_another_threads_resume(monkeypatch):
    def resumed_just_after_the_question():
        gc.enable()
        return False

    with monkeypatch.context() as patch:
        patch.setattr(gc, "isenabled", resumed_just_after_the_question)
        with collector_paused():
            pass
    enabled = gc.isenabled()
    gc.enable()
    assert enabled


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


def test_constants_behind_a_settled_flag_cannot_be_fed():
    testing, other = tf.constant(False), tf.constant(1.0)
    with tf.control_dependencies([other]):
        y = tf.layers.dropout(tf.ones([9]), training=tf.logical_not(testing))
    assert tf.Session().run(y, {other: 2.0}).shape == (9,)
    with pytest.raises(ValueError, match="placeholder_with_default"):
        tf.Session().run(y, {testing: True})


@pytest.mark.parametrize("shape", [(5, 2), (None, None), None])
def test_lookups_in_a_loop_of_no_turns_have_a_zero_gradient(shape):
    table, ids, sess = tf.placeholder(tf.float32, shape), tf.placeholder(tf.int32, [None, None]), tf.Session()
    (grad,) = tf.gradients(tf.map_fn(lambda row: tf.reduce_sum(tf.gather(table, row)), ids, tf.float32), table)
    dense = tf.convert_to_tensor(grad)
    for turns in (0, 2, 0, 3):
        found = sess.run(dense, {table: np.ones((5, 2)), ids: np.ones((turns, 1))})
        assert found.tolist() == [[0, 0], [turns, turns], [0, 0], [0, 0], [0, 0]]


def test_round_leaves_unsigned_integers_as_they_are():
    assert tf.Session().run(tf.round(tf.constant([200], tf.uint8))).tolist() == [200]


def test_slice_takes_its_rank_from_its_begin():
    assert tf.slice(tf.placeholder(tf.float32), [0, 0], tf.placeholder(tf.int32)).shape.as_list() == [None, None]

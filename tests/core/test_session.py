"""Sessions: big graphs, what is kept and what is freed, threads, and what may be fed."""

import gc
import threading
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import minigraph as tf
from minigraph.core.run.session import MOST_PLANS
from minigraph.fast.collector import collector_paused


def started():
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def test_chain_of_100_000_ops():
    x = y = tf.placeholder(tf.float64, [])
    step = tf.constant(1e-5, tf.float64)
    for _ in range(50_000):
        y = -(y + step)
    assert tf.Session().run([y, tf.gradients(y, x)[0]], {x: 2.0}) == pytest.approx([2.0, 1.0])


def memory_kept_by(action):
    tracemalloc.start()
    try:
        action()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


def test_memory_is_flat_over_many_runs_and_batch_sizes():
    x, w = tf.placeholder(tf.float32, [None, 2]), tf.Variable([[1.0], [2.0]])
    train = tf.train.AdamOptimizer().minimize(tf.reduce_mean(tf.square(tf.matmul(x, w) + [1.0])))
    sess, data = started(), np.ones((3000, 2), np.float32)

    def run_sizes(sizes):
        for size in sizes:
            sess.run(train, {x: data[:size]})

    run_sizes(range(1, 500))
    assert memory_kept_by(lambda: run_sizes(range(500, 3000))) < 200_000


def test_plan_cache_is_bounded():
    sess, constants = tf.Session(), [tf.constant(number) for number in range(MOST_PLANS + 50)]
    assert [sess.run(constant) for constant in constants] == list(range(len(constants)))
    assert sess._request.cache_info().currsize == MOST_PLANS


@pytest.mark.parametrize("earlier_runs", [0, 3])
def test_values_are_freed_after_their_last_use(earlier_runs):
    x = y = tf.placeholder(tf.float32, [None])
    for _ in range(50):
        y = tf.concat([y[1:], y[:1]], 0)
    sess, data = tf.Session(), np.ones(250_000, np.float32)
    for _ in range(earlier_runs):
        sess.run(y, {x: data})
    tracemalloc.start()
    sess.run(y, {x: data})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * data.nbytes


def test_two_threads_can_be_inside_one_run():
    barrier, x = threading.Barrier(2, timeout=10), tf.placeholder(tf.float32, [2])
    y = tf.py_func(lambda value: (barrier.wait(), value)[1], [x * 2], tf.float32) + x
    sess = tf.Session()
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda number: sess.run(y, {x: [number] * 2})[0], range(10)))
    assert results == [3 * number for number in range(10)]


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


def test_constants_behind_a_settled_flag_cannot_be_fed():
    testing, other = tf.constant(False), tf.constant(1.0)
    with tf.control_dependencies([other]):
        y = tf.layers.dropout(tf.ones([9]), training=tf.logical_not(testing))
    assert tf.Session().run(y, {other: 2.0}).shape == (9,)
    with pytest.raises(ValueError, match="placeholder_with_default"):
        tf.Session().run(y, {testing: True})

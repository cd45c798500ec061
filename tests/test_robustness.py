"""Big graphs, long sessions, interruptions and threads."""

import gc
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import minigraph as tf
from minigraph.core.run.session import MOST_PLANS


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


def test_assign_may_change_a_shape_after_plans_were_specialised():
    v = tf.Variable([1.0, 2.0])
    mean, sess = tf.reduce_sum(v + [1.0]), started()
    assert [sess.run(mean) for _ in range(4)] == [5.0] * 4
    sess.run(tf.assign(v, [[1.0], [2.0], [3.0]], validate_shape=False))
    assert [sess.run(mean) for _ in range(4)] == [9.0] * 4


def test_feeding_a_constant_that_gave_a_static_shape():
    count = tf.constant(3)
    total = tf.reduce_mean(tf.to_float(tf.range(count)) * [2.0])
    sess = tf.Session()
    assert [sess.run(total, {count: number}) for number in (3, 3, 3, 5, 1)] == [2.0, 2.0, 2.0, 4.0, 0.0]


def test_text_in_constants_survives_generated_code():
    text = "'''\"\n\\</script>é{0}"
    x = tf.placeholder(tf.string)
    sess, joined = tf.Session(), x + text
    assert {sess.run(joined, {x: text}) for _ in range(4)} == {text.encode() * 2}


def test_reshape_to_a_fed_shape_is_checked_on_every_run():
    x, sizes = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.int32, [1])
    y, sess = tf.reshape(x, sizes), tf.Session()
    for _ in range(4):
        with pytest.raises(tf.errors.InvalidArgumentError, match="2 elements"):
            sess.run(y, {x: [1, 2], sizes: [7]})

"""Large work is shared among threads, a band of rows at a time, with the numbers of a plain walk."""

import os
import signal
import threading
import time
import tracemalloc
from random import Random

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import minigraph as tf
from minigraph.fast import bands, products, program
from minigraph.ops.helpers import blas, threads
from minigraph.ops.nn import tiles, windows
from tests.random_graphs import checks
from tests.random_graphs.writer import Style, write


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    """Whatever this machine has."""
    monkeypatch.setattr(threads, "_cores", lambda: 3)
    monkeypatch.setattr(threads._state, "alone_until", 0.0)
    with threadpool_limits(3), tf.Graph().as_default():
        tf.set_random_seed(1)
        yield


@pytest.fixture
def everything_is_large(monkeypatch):
    """It gives the list of the chains that are made."""
    for name in ("_LARGE", "_WORTH_IT", "_BUSY_PLAN", "_FEWEST_ROWS", "WORTH_A_THREAD"):
        monkeypatch.setattr(bands, name, 1)
    monkeypatch.setattr(bands, "_BAND", 16)
    monkeypatch.setattr(products, "WORTH_A_THREAD", 4)
    monkeypatch.setattr(products.RunningSum, "worth_waking", 600)
    monkeypatch.setattr(blas, "THREADED", 4)
    monkeypatch.setattr(windows, "_SHARED_BYTES", 1)
    chains, real = [], bands._one_step
    monkeypatch.setattr(bands, "_one_step", lambda chain, uses: chains.append(chain) or real(chain, uses))
    return chains


def blas_threads():
    return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]


def convnet(x):
    h = tf.nn.relu(tf.layers.batch_normalization(tf.layers.conv2d(x, 3, 3, padding="same"), training=True))
    h = tf.layers.conv2d_transpose(tf.layers.max_pooling2d(h, 3, 2), 2, 3, 2)
    return tf.layers.flatten(tf.layers.average_pooling2d(h, 2, 2))


def mlp(x):
    return tf.nn.dropout(tf.layers.dense(tf.layers.dense(tf.layers.flatten(x), 7, tf.nn.relu), 7, tf.sigmoid), 0.5)


def rnn(x):
    cells = tf.nn.rnn_cell.MultiRNNCell([tf.nn.rnn_cell.LSTMCell(5), tf.nn.rnn_cell.GRUCell(4)])
    return tf.nn.dynamic_rnn(cells, x[..., 0], dtype=tf.float32)[0][:, -1]


def reused_assignment(x):
    kept = tf.Variable(tf.zeros([7, 6, 6, 2]), trainable=False)
    return tf.layers.flatten(tf.sin(kept.assign(tf.cos(x))) + 1)


@pytest.mark.parametrize("model", [convnet, mlp, rnn, reused_assignment])
def test_training_in_bands_agrees_with_a_walk_and_with_itself(everything_is_large, monkeypatch, model):
    x = tf.placeholder(tf.float32, [None, 6, 6, 2])
    loss = tf.reduce_mean(tf.square(tf.layers.dense(model(x), 3) - 1))
    train = tf.train.MomentumOptimizer(0.05, 0.9).minimize(loss)

    def trained(walks_first):
        monkeypatch.setattr(program.Program, "walks_first", walks_first)
        session = tf.Session()
        session.run(tf.global_variables_initializer())
        for batch in np.random.default_rng(0).normal(size=(10, 7, 6, 6, 2)):
            session.run(train, {x: batch})
        return session.run(tf.global_variables())

    walked, banded, again = trained(10**9), trained(0), trained(0)
    assert max(map(len, everything_is_large)) > 3
    for expected, actual, repeated in zip(walked, banded, again):
        np.testing.assert_allclose(actual, expected, 1e-4, 1e-5)
        assert actual.tobytes() == repeated.tobytes()


def test_random_graphs_in_bands(everything_is_large):
    for seed in range(100):
        checks.check_forms(write(Random(seed), Style()), Random(seed), ["specialised"])
    assert len(everything_is_large) > 100


def test_a_large_evaluation_never_holds_a_whole_layer():
    x = tf.placeholder(tf.float32, [None, 16, 16, 1])
    pooled = tf.nn.max_pool(tf.nn.relu(tf.nn.conv2d(x, tf.ones([3, 3, 1, 16]), 1, "SAME") + 1), 16, 16, "SAME")
    images = np.ones((8192, 16, 16, 1), np.float32)
    tracemalloc.start()
    result = tf.Session().run(pooled, {x: images})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (result == 10).all() and peak < 16 * images.nbytes / 2


def test_a_datasets_batch_gets_code_for_its_real_shape(everything_is_large):
    batch = tf.data.Dataset.from_tensor_slices(np.arange(44.0).reshape(22, 2)).batch(4).make_one_shot_iterator()
    total, session = tf.reduce_sum(tf.sqrt(tf.square(batch.get_next())) + 1), tf.Session()
    assert sum(session.run(total) for _ in range(6)) == sum(range(45))
    assert everything_is_large
    with pytest.raises(tf.errors.OutOfRangeError):
        session.run(total)


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(("rows", "inner", "columns"), [(75, 800, 64), (101, 300, 96), (64, 1600, 32)])
def test_tiles_make_up_the_product(monkeypatch, rows, inner, columns, transposed):
    monkeypatch.setattr(tiles, "has_small_kernels", lambda: True)
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-3, 4, shape).astype(np.float32) for shape in [(3, rows, inner), (3, inner, columns)])
    a, out = a.mT.copy().mT if transposed else a, np.empty((rows, 3, columns), np.float32).swapaxes(0, 1)
    for right in (b, b[0]):
        np.testing.assert_array_equal(tiles.multiply_into(a, right, out), a @ right)


def large_product(config=None):
    """A function that runs one, and gives the number of threads that it had, BLAS's first."""
    seen = []
    x = tf.placeholder(tf.float32, [256, 256])
    spy = tf.py_func(lambda y: seen.append((blas_threads(), threads.thread_count())) or y, [x @ x[:, :9]], tf.float32)
    fetches, session = [spy, x @ x], tf.Session(config=config)

    def run():
        for _ in range(3):
            assert session.run(fetches, {x: np.ones((256, 256))})[1][0, 0] == 256
        return seen[-1]

    return run


def test_the_users_settings_are_respected_and_put_back(monkeypatch):
    monkeypatch.setattr(blas, "SMALL", 0)
    before = blas_threads()
    assert large_product()() == ([1] * len(before), 3) and blas_threads() == before
    assert large_product(tf.ConfigProto(intra_op_parallelism_threads=2))()[1] == 2
    with threadpool_limits(1):
        assert large_product()()[1] == 1 and set(blas_threads()) == {1}


@pytest.mark.parametrize(("name", "op"), [("inv", tf.matrix_inverse), ("svd", tf.svd)])
def test_a_large_factoring_holds_blas_too(monkeypatch, name, op):
    seen, real = [], getattr(np.linalg, name)
    monkeypatch.setattr(np.linalg, name, lambda *arguments: seen.append(blas_threads()) or real(*arguments))
    tf.Session().run(op(tf.eye(100)))
    assert seen == [[1] * len(blas_threads())]


def test_after_waiting_for_a_stalled_worker_the_caller_works_alone_for_a_while(monkeypatch):
    clock, calls = iter([0, 0.001, 0.05, 0.05, 0.1, 1, 1, 1]), []
    monkeypatch.setattr(threads, "perf_counter", lambda: next(clock))
    monkeypatch.setattr(threads, "in_background", lambda job, count: calls.append(count))
    for asked_for_help in (1, 1, 2):
        assert threads.share(abs, [-1, -2]) == [1, 2] and len(calls) == asked_for_help


def test_an_error_in_a_piece_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        threads.share(lambda number: time.sleep(0.001) or 1 / number, [3, 2, 1, 0])
    assert threads.share(lambda number: -number, range(9)) == [-number for number in range(9)]


def test_ctrl_c_stops_the_pieces_and_leaves_everything_working():
    before, done = blas_threads(), []

    def piece(number):
        if threading.current_thread() is threading.main_thread():
            signal.raise_signal(signal.SIGINT)
        done.append(time.sleep(0.002))

    with pytest.raises(KeyboardInterrupt):
        threads.share(piece, range(10_000))
    assert large_product()()[1] == 3
    assert len(done) < 5_000
    for _ in range(1000):  # a worker's last piece may still hold BLAS
        time.sleep(0.01 * bool(blas._holders))
    assert blas_threads() == before


def test_ctrl_c_while_blas_is_put_back_does_not_leave_it_limited(monkeypatch):
    if not (before := blas_threads()):
        pytest.skip("this BLAS has no limit to set")
    library = blas._libraries()[0]

    def interrupt(count):
        del library.set_num_threads
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        blas.on_one_thread(setattr, library, "set_num_threads", interrupt)
    assert blas_threads() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="POSIX")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_has_workers_of_its_own():
    run = large_product()
    run()
    if not (child := os.fork()):
        try:
            signal.alarm(60)
            meeting = threading.Barrier(3)
            threads.share(lambda _: meeting.wait(), range(3))
            os._exit(run()[1])
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3

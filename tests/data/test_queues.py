"""What queues do where TensorFlow would hang or race. parity/cases/queues.py has what they do alike."""

import _thread
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import minigraph as tf
from minigraph.data.queues import state, waiting


@pytest.fixture
def sess():
    with tf.Session() as session:
        yield session


def start(sess, coord=None):
    sess.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
    return tf.train.start_queue_runners(sess, coord)


def until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.005)
    pytest.fail("it never came about")


def numbers(limit=100):
    return tf.train.range_input_producer(limit, shuffle=False).dequeue()


def csv_batch(path, **options):
    _, line = tf.TextLineReader().read(tf.train.string_input_producer([str(path)], **options))
    return tf.train.batch(tf.decode_csv(line, [[0.0]]), 2)


def python(code, *command, typed=""):
    done = subprocess.run([sys.executable, *command, code], input=typed, capture_output=True, text=True, timeout=60)
    return done.returncode, done.stdout, done.stderr


# Waits that could never end


def test_forgetting_to_start_the_runners_is_an_error_that_can_be_put_right(sess):
    batch = tf.train.batch([numbers()], 2)
    with pytest.raises(tf.errors.FailedPreconditionError, match=r"(?s)'batch/fifo_queue'.*start_queue_runners"):
        sess.run(batch)
    with pytest.raises(tf.errors.DeadlineExceededError, match="start_queue_runners"):
        sess.run(batch, options=tf.RunOptions(timeout_in_ms=10**9))
    start(sess)
    assert list(sess.run(batch)) == [0, 1]


def test_forgotten_runners_are_noticed_beside_another_thread(sess, monkeypatch):
    monkeypatch.setattr(state, "_GRACE", 0.05)
    with ThreadPoolExecutor() as pool:
        assert "start_queue_runners" in str(pool.submit(sess.run, numbers()).exception())


def test_an_empty_or_full_queue_with_no_other_thread(sess):
    queue = tf.FIFOQueue(2, tf.int32, [()])
    with pytest.raises(tf.errors.FailedPreconditionError, match="0 of the 1 elements needed, and no other thread"):
        sess.run(queue.dequeue())
    start(sess), numbers(), start(sess)  # the threads of another queue are no help
    with pytest.raises(tf.errors.FailedPreconditionError, match="is full"):
        sess.run(queue.enqueue_many([[1, 2, 3]]))
    assert list(sess.run(queue.dequeue_many(2))) == [1, 2]
    assert sess.run(queue.size()) == 0


def test_a_feeder_may_start_late_and_its_end_is_noticed(sess):
    queue = tf.FIFOQueue(2, tf.int32, [()])
    batch = tf.train.batch([queue.dequeue()], 5)
    start(sess)
    threading.Timer(0.2, sess.run, [queue.enqueue_many([np.arange(7)])]).start()
    assert list(sess.run(batch)) == [0, 1, 2, 3, 4]
    with pytest.raises(tf.errors.FailedPreconditionError, match="has 2 of the 5"):
        sess.run(batch)


def test_a_join_that_could_never_end(sess):
    queue, coord = tf.FIFOQueue(1, tf.int32), tf.train.Coordinator()
    feeder = threading.Thread(
        target=pytest.raises, args=[tf.errors.CancelledError, sess.run, queue.enqueue_many([[1, 2]])]
    )
    feeder.start()
    with pytest.raises(RuntimeError, match="request_stop"):
        coord.join([feeder])
    coord.request_stop()
    with pytest.raises(RuntimeError, match="cancel_pending_enqueues"):
        coord.join([feeder])
    sess.run(queue.close(True))
    coord.join([feeder])


def test_a_feeder_that_needs_a_variable_which_the_waiting_run_changes(sess, monkeypatch):
    monkeypatch.setattr(waiting, "_PATIENCE", 0.05)
    queue, total = tf.FIFOQueue(1, tf.int32, [()]), tf.Variable(0)
    start(sess)
    feeder = threading.Timer(0.2, sess.run, [queue.enqueue(total.assign_add(1))])
    take = total.assign_add(queue.dequeue())
    feeder.start()
    with pytest.raises(tf.errors.FailedPreconditionError, match="waiting for a variable"):
        sess.run(take)
    feeder.join()
    assert sess.run(take) == 2


# Ending


def test_close_ends_a_wait_and_every_thread(sess):
    tf.train.batch([numbers()], 2, num_threads=3)
    threads, queue = start(sess, tf.train.Coordinator()), tf.FIFOQueue(1, tf.int32)
    with ThreadPoolExecutor() as pool:
        waiter = pool.submit(sess.run, queue.dequeue())
        until(lambda: sess.resources[queue.queue_ref.op].wanted)
        sess.close()
        assert isinstance(waiter.exception(), tf.errors.CancelledError)
    assert [thread.is_alive() for thread in threads] == [False] * 6


def test_ctrl_c_ends_a_wait_and_loses_nothing(sess):
    queue, total = tf.FIFOQueue(3, tf.int32, [()]), tf.Variable(0)
    take = total.assign_add(tf.reduce_sum(queue.dequeue_many(2)))
    start(sess)
    sess.run(queue.enqueue(1))
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.1, _thread.interrupt_main).start()
        sess.run(take, options=tf.RunOptions(timeout_in_ms=60_000))
    sess.run(queue.enqueue(2))
    with ThreadPoolExecutor() as pool:
        assert pool.submit(sess.run, take).result() == 3


@pytest.mark.parametrize(("ending", "status"), [("pass", 0), ("1 / 0", 1)])
def test_no_thread_outlives_the_script(ending, status):
    code = f"""if True:
        import threading, minigraph as tf
        sess, queue, other = tf.Session(), tf.FIFOQueue(2, "float"), tf.FIFOQueue(1, "float")
        tf.train.QueueRunner(queue, [queue.enqueue(1.0)] * 2).create_threads(sess, tf.train.Coordinator(), start=True)
        threading.Thread(target=sess.run, args=[other.enqueue_many([[1.0, 2.0]])]).start()
        print(sess.run(queue.dequeue()))
        {ending}"""
    assert python(code, "-c")[:2] == (status, "1.0\n")


# Errors in runners


@pytest.mark.parametrize(
    ("text", "kind", "words"),
    [("1\n2\nx\n", "InvalidArgumentError", r"line 3 of .*rows\.csv"), (None, "NotFoundError", r"rows\.csv")],
)
@pytest.mark.parametrize("coordinated", [False, True])
def test_a_runners_error_reaches_the_run(sess, tmp_path, capsys, text, kind, words, coordinated):
    if text:
        (tmp_path / "rows.csv").write_text(text)
    batch, coord = tf.train.batch([csv_batch(tmp_path / "rows.csv")], 2), tf.train.Coordinator()
    threads = start(sess, coord if coordinated else None)
    with pytest.raises(tf.errors.OutOfRangeError if coordinated else getattr(tf.errors, kind), match=words):
        sess.run(batch)
    assert capsys.readouterr().err.count("rows.csv") == 1  # for a script that takes it for the end of the input
    if coordinated:
        with pytest.raises(getattr(tf.errors, kind), match=words):
            coord.join(threads)


def test_an_uninitialised_count_of_epochs(sess, tmp_path):
    batch = csv_batch(tmp_path / "rows.csv", num_epochs=1)
    tf.train.start_queue_runners(sess, tf.train.Coordinator())
    with pytest.raises(tf.errors.OutOfRangeError, match="local_variables_initializer"):
        sess.run(batch)


def test_a_damaged_record_is_not_the_end_of_a_monitored_sessions_input(tmp_path):
    path = tmp_path / "rows.tfrecord"
    with tf.python_io.TFRecordWriter(path) as writer:
        writer.write(b"one"), writer.write(b"two")
    path.write_bytes(path.read_bytes().replace(b"two", b"twx"))
    batch = tf.train.batch([tf.TFRecordReader().read(tf.train.string_input_producer([str(path)])).value], 2)
    with (
        pytest.raises(tf.errors.DataLossError, match=r"rows\.tfrecord.*byte 38"),
        tf.train.MonitoredTrainingSession() as sess,
    ):
        sess.run(batch)
    assert not tf.get_default_graph().finalized


# Runners


@pytest.mark.parametrize("pause", [0, 0.015])
def test_a_runner_and_its_consumer_may_change_the_same_variable(sess, tmp_path, pause):
    count, table = tf.Variable(0), tf.Variable(np.ones(100))
    first = tf.train.batch([count.assign_add(1), tf.gather(table, numbers())], 1, capacity=2)
    counts, rows = tf.train.batch(first, 3, capacity=3, enqueue_many=True)
    step, saver = [count.assign_add(counts[0] * 0 + 1000), tf.scatter_add(table, [0, 1, 2], rows)], tf.train.Saver()
    start(sess)
    for _ in range(10):
        sess.run(step)
        time.sleep(pause)
    saver.save(sess, tmp_path / "model")  # while the runners wait for room
    assert 10_030 <= sess.run(count) < 10_050


def test_an_idle_queue_fills(sess):
    queue = tf.FIFOQueue(50, tf.int32, [()])
    tf.train.add_queue_runner(tf.train.QueueRunner(queue, [queue.enqueue(numbers())] * 4))
    size, take = queue.size(), queue.dequeue_many(30)
    start(sess)
    for first in (0, 30):
        until(lambda: sess.run(size) == 50)
        assert list(sess.run(take)) == list(range(first, first + 30))


def test_a_seeded_shuffle_does_not_depend_on_timing():
    batch, found = tf.train.shuffle_batch([numbers(500)], 8, 60, 10, num_threads=4, seed=1), []
    for pauses in ([0] * 12, [0.03, 0, 0.011] * 4):
        with tf.Session() as sess:
            start(sess)
            found.append([time.sleep(pause) or list(sess.run(batch)) for pause in pauses])
    assert found[0] == found[1]


def test_py_funcs_run_side_by_side(sess):
    barrier = threading.Barrier(3, timeout=20)
    value = tf.py_func(lambda n: n + 0 * barrier.wait(), [1], tf.int32)
    batch = tf.train.batch([value], 3, num_threads=3, shapes=[()])
    start(sess)
    assert list(sess.run(batch)) == [1, 1, 1]
    barrier.abort()


def test_several_consumers_get_each_element_once(sess):
    batch = tf.train.shuffle_batch([tf.train.range_input_producer(600, 1).dequeue()], 5, 20, 5, num_threads=2)
    start(sess)
    with ThreadPoolExecutor(4) as pool:
        assert sorted(np.concatenate(list(pool.map(sess.run, [batch] * 120)))) == list(range(600))


def test_a_reader_can_be_reset(sess, tmp_path):
    (tmp_path / "a").write_text("1\n2\n")
    reader = tf.TextLineReader()
    line = reader.read(tf.train.string_input_producer([str(tmp_path / "a")])).value
    start(sess)
    assert [sess.run(line), sess.run(reader.reset()), sess.run(line), sess.run(line)] == [b"1", None, b"1", b"2"]


# Looking


@pytest.mark.parametrize("source", ["reader", "batch", "shuffle_batch"])
def test_looking_sees_the_next_element_and_takes_none(sess, tmp_path, source):
    (tmp_path / "rows.csv").write_text("".join(f"{n}\n" for n in range(1, 4)))
    _, line = tf.TextLineReader().read(tf.train.string_input_producer([str(tmp_path / "rows.csv")]))
    (x,) = tf.decode_csv(line, [[0.0]])
    x = {"reader": lambda: x, "batch": lambda: tf.train.batch([x], 40)}.get(
        source, lambda: tf.train.shuffle_batch([x], 5, 30, 10)
    )()
    w = tf.Variable(tf.ones(x.shape))
    loss = tf.reduce_sum(w * x)
    start(sess)
    for _ in range(5):
        assert tf.debug.check_gradients(loss, [w], session=sess)
        seen = tf.debug.trace(loss, [w], session=sess).gradients[0]
        np.testing.assert_array_equal(seen, sess.run(x))


@pytest.mark.parametrize("command", [["debug"], ["debug", "--at", "batch"], ["debug", "--nan"], ["explain"]])
def test_the_commands_take_no_element(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.py").write_text("""if True:
        import tensorflow as tf
        x = tf.train.batch([tf.to_float(tf.train.range_input_producer(9, shuffle=False).dequeue())], 2)
        w = tf.Variable(0.0)
        train = tf.train.GradientDescentOptimizer(1.0).minimize(tf.reduce_sum(w * x))
        with tf.train.MonitoredTrainingSession() as sess:
            print("got", [sess.run([x, train])[0].tolist() for _ in range(2)])""")
    status, out, err = python("model.py", "-m", "minigraph", *command, typed="n\nc\n")
    assert (status, "Traceback" in err) == (0, False), err
    assert "got [[0.0, 1.0], [2.0, 3.0]]" in out or command == ["explain"]
    assert "QueueRunnerThread" not in out + err


def test_a_saved_pipeline_comes_back_as_foreign_ops_to_feed_around(sess, tmp_path):
    w = tf.Variable(2.0)
    tf.multiply(w, csv_batch("rows.csv", num_epochs=1), name="y")
    sess.run(w.initializer)
    prefix = tf.train.Saver().save(sess, tmp_path / "model")
    with tf.Graph().as_default(), tf.Session() as other:
        tf.train.import_meta_graph(prefix + ".meta").restore(other, prefix)
        assert list(other.run("y:0", {"batch:0": [1, 2]})) == [2, 4]


def test_logging_hook(caplog):
    step = tf.train.get_or_create_global_step()
    train = step.assign_add(1)
    hooks = [tf.train.LoggingTensorHook({"step": train}, every_n_iter=2), tf.train.StopAtStepHook(5)]
    with caplog.at_level("INFO", "tensorflow"), tf.train.MonitoredTrainingSession(hooks=hooks) as sess:
        while not sess.should_stop():
            sess.run(train)
    assert caplog.messages == ["step = 1", "step = 3", "step = 5"]

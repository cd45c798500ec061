"""Queues, runners, readers, timeouts and the monitored session."""

import contextlib
import os
import tempfile
import threading
import time

import numpy as np


def _drained(tf, sess, element):
    found = []
    with contextlib.suppress(tf.errors.OutOfRangeError):
        for _ in range(200):
            found.append(sess.run(element))
    return found


@contextlib.contextmanager
def _running(tf):
    with tf.Session() as sess:
        sess.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        coord = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(coord=coord)
        yield sess
        coord.request_stop()
        coord.join(threads)


@contextlib.contextmanager
def _files(**contents):
    before = os.getcwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            for name, data in contents.items():
                with open(name, "wb") as file:
                    file.write(data)
            yield list(contents)
        finally:
            os.chdir(before)


def _failure(function, *arguments, **options):
    try:
        function(*arguments, **options)
    except Exception as error:
        return type(error).__name__


def _read_all(tf, reader, names):
    record = reader.read(tf.train.string_input_producer(names, 1, shuffle=False))
    with _running(tf) as sess:
        found = [tuple(pair) for pair in _drained(tf, sess, record)]
        return found, sess.run([reader.num_records_produced(), reader.num_work_units_completed()])


def names_and_shapes(tf):
    with tf.name_scope("in"):
        queue = tf.RandomShuffleQueue(3, 1, ["float", tf.int32], shapes=[(), (2,)])
        ops = [queue.enqueue([1.0, [1, 2]]), queue.enqueue_many([[1.0], [[1, 2]]]), queue.close()]
    tensors = [*queue.dequeue(), *queue.dequeue_many(2), *queue.dequeue_up_to(2), queue.size(), queue.is_closed()]
    tensors += [tf.FIFOQueue(3, "float").dequeue(), tf.FIFOQueue(3, "float", [2]).dequeue_many(tf.placeholder("int32"))]
    tensors += tf.train.slice_input_producer([[1, 2], [[3.0], [4.0]]], 1)
    tensors += tf.train.shuffle_batch(tensors[-2:], 3, 10, 2) + [tf.train.batch([tensors[-1]], 2, enqueue_many=True)]
    tensors += tf.TextLineReader().read(tf.train.string_input_producer(["a"], 2))
    tensors += tf.get_collection(tf.GraphKeys.SUMMARIES)
    return queue.name, [op.name for op in ops], list(map(str, tensors)), [v.name for v in tf.local_variables()]


def later_seeded_draws_are_tensorflows(tf):
    tf.set_random_seed(777)
    one, draws = tf.constant([1.0]), []
    for build in [
        lambda: tf.train.string_input_producer(["a", "b"]),
        lambda: tf.train.string_input_producer(["a"], 2, shuffle=False),
        lambda: tf.train.string_input_producer(tf.train.match_filenames_once("*.csv")),
        lambda: tf.train.range_input_producer(4, 1).dequeue(),
        lambda: tf.train.input_producer([[1, 2]]),
        lambda: tf.train.slice_input_producer([np.ones((3, 2)), [1, 2, 3]]),
        lambda: tf.train.batch([one, 2], 3, num_threads=2),
        lambda: tf.train.batch([one], 3, enqueue_many=True, dynamic_pad=True),
        lambda: tf.train.shuffle_batch({"a": one}, 3, 10, 2),
        lambda: tf.train.batch_join([[one], [one]], 3),
        lambda: tf.train.shuffle_batch_join([[one], [one]], 3, 10, 2),
        lambda: tf.TFRecordReader().read_up_to(tf.FIFOQueue(1, tf.string), 2),
    ]:
        build()
        draws.append(tf.random_uniform([]))
    return tf.Session().run(draws)


def the_counting_lesson(tf):
    queue, sess = tf.FIFOQueue(3, "float"), tf.Session()
    sess.run(queue.enqueue_many(([0.0, 10.0, 20.0],)))
    x = queue.dequeue()
    again = queue.enqueue([x + 1])
    return [sess.run([x, again])[0] for _ in range(7)], sess.run(queue.size())


def a_seeded_queue_shuffles_as_tensorflow_does(tf):
    queue, sess = tf.RandomShuffleQueue(2000, 10, tf.int32, [()], seed=4), tf.Session()
    sess.run(queue.enqueue_many([np.arange(1200)]))
    found = [sess.run(queue.dequeue()), sess.run(queue.dequeue_many(1170))]
    sess.run(queue.close())
    return found, _drained(tf, sess, queue.dequeue_many(8)), _drained(tf, sess, queue.dequeue_up_to(3))


def a_shuffled_batch_is_tensorflows_when_its_queue_is_full(tf):
    tf.set_random_seed(1)
    batch = tf.train.shuffle_batch([tf.train.range_input_producer(50).dequeue()], 4, 20, 8)
    size, found = tf.get_default_graph().get_tensor_by_name("shuffle_batch/random_shuffle_queue_Size:0"), []
    with _running(tf) as sess:
        for _ in range(15):
            while sess.run(size) < 20:
                time.sleep(0.002)
            found.append(sess.run(batch))
    return found


def seeded_slices_for_three_epochs(tf):
    rows = tf.train.slice_input_producer([list("abcde"), np.eye(5, 2)], 3, seed=3)
    batch = tf.train.batch({"name": rows[0], "x": rows[1]}, 4, capacity=3, allow_smaller_final_batch=True)
    with _running(tf) as sess:
        return _drained(tf, sess, batch)


def padded_batches(tf):
    length = tf.train.range_input_producer(5, 1, shuffle=False).dequeue()
    batch = tf.train.batch([tf.range(length), tf.fill([length], "a"), length], 2, dynamic_pad=True)
    with _running(tf) as sess:
        return batch[0].shape.as_list(), _drained(tf, sess, batch)


def named_components_and_a_shared_name(tf):
    first, second = (tf.FIFOQueue(2, [tf.int32, tf.string], names=["n", "s"], shared_name="q") for _ in range(2))
    sess = tf.Session()
    sess.run(first.enqueue({"s": "text", "n": 1}))
    return sess.run(second.dequeue())


def a_fed_array_is_copied(tf):
    queue, x, row, sess = tf.FIFOQueue(4, tf.float64), tf.placeholder(tf.float64), np.zeros(2), tf.Session()
    for _ in range(2):
        sess.run(queue.enqueue(x), {x: row[::-1]})
        row += 1
    return sess.run(queue.dequeue()), sess.run(queue.dequeue())


def a_queue_in_a_loop(tf):
    queue, sess = tf.FIFOQueue(9, tf.int32, [()]), tf.Session()
    sess.run(queue.enqueue_many([np.arange(9)]))
    total = tf.while_loop(lambda n: n < 20, lambda n: n + queue.dequeue() + n * 0, [0], parallel_iterations=1)
    return sess.run(total)


def what_is_refused(tf):
    queue, x, sess = tf.FIFOQueue(2, tf.float32, [[2]]), tf.placeholder(tf.float32), tf.Session()
    return [
        _failure(queue.enqueue, [[1.0, 2.0, 3.0]]),
        _failure(queue.enqueue, tf.constant([1, 2])),
        _failure(queue.enqueue, {"a": 1.0}),
        _failure(sess.run, queue.enqueue(x), {x: [1.0]}),
        _failure(sess.run, tf.FIFOQueue(2, tf.float32).dequeue_many(1)),
        _failure(tf.FIFOQueue, 2, tf.float32, [[None]]),
        _failure(tf.FIFOQueue, 2, [tf.float32] * 2, [[1]]),
        _failure(tf.train.batch, [x], 2),
        _failure(tf.train.batch, [], 2),
        _failure(tf.train.string_input_producer, []),
        _failure(tf.train.range_input_producer, 3, 0),
        _failure(tf.train.QueueRunner, queue, []),
        _failure(sess.run, queue.close()),
        _failure(sess.run, queue.enqueue([[1.0, 2.0]])),
    ]


def timeouts(tf):
    queue = tf.FIFOQueue(1, tf.int32)
    sess, options = tf.Session(config=tf.ConfigProto(operation_timeout_in_ms=200)), tf.RunOptions(timeout_in_ms=50)
    put, take = queue.enqueue(1), queue.dequeue()
    found = [_failure(sess.run, take), sess.run(put), _failure(sess.run, put, options=options)]
    return found, sess.run(take), sess.run(queue.size())


def closing_cancels_a_waiting_enqueue_only_if_asked(tf):
    found = []
    for cancel in (False, True):
        queue, sess = tf.FIFOQueue(2, tf.int32), tf.Session()
        put, size, close = queue.enqueue_many([[1, 2, 3, 4]]), queue.size(), queue.close(cancel)
        feeder = threading.Thread(target=lambda sess=sess, put=put: found.append(_failure(sess.run, put)))
        feeder.start()
        while sess.run(size) < 2:
            time.sleep(0.002)
        closer = threading.Thread(target=sess.run, args=[close])  # TensorFlow's waits behind the enqueue
        closer.start()
        closer.join(0.1)
        taken = _drained(tf, sess, queue.dequeue())
        feeder.join()
        found.append(taken)
    return found


def lines_and_their_keys(tf):
    with _files(a=b"head\n1\r\n\n2", b=b"", c=b"head\n3\n") as names:
        return _read_all(tf, tf.TextLineReader(1), names)


def whole_files_that_match(tf):
    with _files(b1=b"x\ny", a=b"no", b2=b""):
        return _read_all(tf, tf.WholeFileReader(), tf.train.match_filenames_once("./b*"))


def records_of_one_length(tf):
    with _files(a=b"Habcdefg!", b=b"Hxyz!") as names:
        return _read_all(tf, tf.FixedLengthRecordReader(3, 1, 1, 2), names)


def tf_records_plain_and_compressed(tf):
    found = []
    with _files():
        for options in (None, tf.python_io.TFRecordOptions(tf.python_io.TFRecordCompressionType.GZIP)):
            with tf.python_io.TFRecordWriter("a", options) as writer:
                for record in (b"one", b"", b"three"):
                    writer.write(record)
            with tf.Graph().as_default():
                found.append(_read_all(tf, tf.TFRecordReader(options=options), ["a"]))
    return found


def several_lines_at_once(tf):
    with _files(a=b"1\n2\n3\n", b=b"4\n5\n6\n7\n") as names:
        _, lines = tf.TextLineReader().read_up_to(tf.train.string_input_producer(names, 1, shuffle=False), 2)
        with _running(tf) as sess:
            return _drained(tf, sess, lines)


def a_runners_error_closes_the_queue_and_comes_out_of_join(tf):
    found = []
    with _files(bad=b"x\n"):
        for name, epochs in [("bad", None), ("absent", None), ("bad", 1)]:
            with tf.Graph().as_default(), tf.Session() as sess:
                _, line = tf.TextLineReader().read(tf.train.string_input_producer([name], epochs))
                batch, coord = tf.train.batch(tf.decode_csv(line, [[0]]), 2), tf.train.Coordinator()
                threads = tf.train.start_queue_runners(sess, coord)
                found.append([len(threads), _failure(sess.run, batch), _failure(coord.join, threads)])
    return found


def the_coordinator_keeps_the_first_error(tf):
    coord, clean = tf.train.Coordinator(), tf.train.Coordinator()
    before = coord.should_stop(), coord.wait_for_stop(0.001)
    with coord.stop_on_exception():
        raise KeyError("first")
    coord.request_stop(ValueError("second"))
    clean.request_stop(tf.errors.OutOfRangeError(None, None, "done"))
    found = before, coord.should_stop(), _failure(coord.join), coord.joined, _failure(clean.join), clean.should_stop()
    coord.clear_stop()
    return found, coord.should_stop()


def a_callable(tf):
    x, sess = tf.placeholder(tf.float32, name="x"), tf.Session()
    double = sess.make_callable({"y": x * 2, "op": tf.no_op()}, ["x:0"])
    timed = sess.make_callable(tf.FIFOQueue(1, tf.int32).dequeue(), accept_options=True)
    failures = _failure(timed, options=tf.RunOptions(timeout_in_ms=10)), _failure(sess.make_callable, x, x)
    return double([1, 2]), sess.make_callable(tf.constant(3))(), failures


def hooks_are_called_in_order(tf):
    step, x, calls = tf.train.get_or_create_global_step(), tf.placeholder(tf.int64, []), []
    train = tf.assign_add(step, x)

    class Hook(tf.train.SessionRunHook):
        def begin(self):
            self.twice = x * 2

        def after_create_session(self, session, coord):
            calls.append([session.run(step), coord.should_stop(), _failure(tf.constant, 1)])

        def before_run(self, run_context):
            return tf.train.SessionRunArgs({"twice": self.twice}, {x: 2})

        def after_run(self, run_context, run_values):
            calls.append([run_values.results, run_context.original_args.fetches is train])

        def end(self, session):
            calls.append("end")

    with tf.train.MonitoredTrainingSession(hooks=[Hook(), tf.train.StopAtStepHook(last_step=5)]) as sess:
        while not sess.should_stop():
            calls.append(sess.run(train))
        calls.append(_failure(sess.run, step))
    return calls, sess.should_stop(), _failure(tf.constant, 1)


def the_end_of_the_input_ends_a_monitored_session(tf):
    batch, found = tf.train.batch([tf.train.range_input_producer(5, 1, shuffle=False).dequeue()], 2), []
    with tf.train.MonitoredSession() as sess:
        while not sess.should_stop():
            found.append(sess.run(batch))
    return found


def what_a_monitored_session_writes(tf):
    step = tf.train.get_or_create_global_step()
    # Slow, or else TensorFlow's hooks may read the step after it has gone up.
    train = tf.assign_add(step, tf.py_func(lambda: time.sleep(0.005) or np.int64(1), [], tf.int64))
    tf.summary.scalar("one", 1.0)
    with _files():
        for _ in range(2):
            hooks, often = [tf.train.StopAtStepHook(7)], {"save_checkpoint_steps": 3, "save_summaries_steps": 4}
            with tf.train.MonitoredTrainingSession(
                "", True, "run", hooks=hooks, log_step_count_steps=5, **often
            ) as sess:
                while not sess.should_stop():
                    sess.run(train)
        names = sorted(os.listdir("run"))
        events = [e for name in names if name.startswith("events") for e in tf.train.summary_iterator("run/" + name)]
        tags = [(event.step, value.tag) for event in events for value in event.summary.value]
        return [name for name in names if not name.startswith("events")], tags


def a_monitored_session_fails_on_nan_or_without_a_step(tf):
    def train(**options):
        with tf.train.MonitoredTrainingSession(**options) as sess:
            sess.run([])

    with _files():
        nan = tf.train.NanTensorHook(tf.constant(np.nan))
        return _failure(train, checkpoint_dir="run"), _failure(train, hooks=[nan])

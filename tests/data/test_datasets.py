"""What parity with TensorFlow does not show: looking without taking, the places in errors, and cost."""

import io
import subprocess
import sys

import numpy as np
import pytest

import minigraph as tf
from minigraph import debug
from minigraph.storage.graphdef.writing import beyond_tensorflow

Dataset = tf.data.Dataset


def first(data):
    return data.make_one_shot_iterator().get_next()


def drained(data):
    element, sess, found = first(data), tf.Session(), []
    with pytest.raises(tf.errors.OutOfRangeError, match="End of sequence"):
        while True:
            found.append(sess.run(element))
    return found


def model(x):
    w = tf.Variable(2.0, name="w")
    loss = tf.reduce_sum(tf.cast(x, tf.float32) * w)
    return w, loss, tf.train.GradientDescentOptimizer(0.0).minimize(loss)


SOURCES = {
    "unseeded": lambda: Dataset.range(40).shuffle(40).batch(2),
    "generator": lambda: Dataset.from_generator(lambda: iter(range(40)), tf.int64, []).batch(2),
    "random_map": lambda: Dataset.range(40).map(lambda x: tf.to_float(x) + tf.random_uniform([])).batch(2),
}


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_looking_sees_the_next_element_and_takes_none(source):
    x = first(source())
    w, loss, train = model(x)
    sess, seen = tf.Session(), []
    sess.run(w.initializer)
    for _ in range(20):
        traced = debug.trace(loss, session=sess)
        assert debug.check_gradients(loss, [w], session=sess)
        seen.append(sess.run([x, train])[0])
        np.testing.assert_array_equal(traced.value(x), seen[-1])
    assert sorted(np.ravel(seen).astype(int)) == list(range(40))


def test_the_debugger_and_explain_take_no_element(tmp_path):
    pytest.importorskip("pygraphviz")
    (tmp_path / "model.py").write_text(
        "import tensorflow as tf\n"
        "x, w = tf.data.Dataset.range(9).make_one_shot_iterator().get_next(), tf.Variable(1.0)\n"
        "train = tf.train.GradientDescentOptimizer(0.1).minimize(tf.to_float(x) * w)\n"
        "sess = tf.Session()\n"
        "sess.run(w.initializer)\n"
        "print([int(sess.run([x, train])[0]) for _ in range(3)])\n"
    )

    def printed(command):
        arguments = [sys.executable, "-m", "minigraph", command, "model.py"]
        return subprocess.run(arguments, cwd=tmp_path, input=b"c\n" * 9, capture_output=True, check=True).stdout

    assert b"[0, 1, 2]" in printed("debug")
    printed("explain")
    assert "get_next" in (tmp_path / "model_backprop.html").read_text("utf-8")


def test_tracing_an_initializer_or_a_handle_leaves_the_iterator_alone():
    iterator = Dataset.range(9).make_initializable_iterator()
    handle, sess = tf.placeholder(tf.string, []), tf.Session()
    x = tf.data.Iterator.from_string_handle(handle, tf.int64, []).get_next()
    feed = {handle: sess.run([iterator.initializer, iterator.string_handle()])[1]}
    assert sess.run(x, feed) == 0
    with tf.control_dependencies([iterator.initializer]):
        restarted = tf.to_float(iterator.get_next())
    assert debug.trace(restarted * 2, restarted, session=sess).value(restarted) == 0
    number = tf.to_float(x)
    assert debug.trace(number * 2, number, feed, sess).value(number) == sess.run(x, feed) == 1
    with pytest.raises(tf.errors.InvalidArgumentError, match="string_handle"):
        sess.run(x, {handle: "other"})


def test_a_fed_array_may_change_afterwards_and_so_may_a_fetched_one():
    rows, fed, sess = tf.placeholder(tf.float32, [None, 2]), np.ones((1, 2), "float32"), tf.Session()
    iterator = Dataset.from_tensor_slices(rows).repeat().make_initializable_iterator()
    x = iterator.get_next()
    sess.run(iterator.initializer, {rows: fed})
    fed[:] = 5
    for _ in range(5):
        row = sess.run(x)
        assert row.tolist() == [1, 1]
        row[:] = 7


def test_a_map_reads_a_variable_as_it_is_now():
    scale, sess = tf.Variable(1), tf.Session()
    iterator = Dataset.from_tensors(3).repeat().map(lambda x: x * scale).batch(2).make_initializable_iterator()
    x = iterator.get_next()
    for op in (scale.initializer, iterator.initializer, x, scale.assign(5)):
        sess.run(op)
    assert sess.run(x).tolist() == [15, 15]


@pytest.mark.parametrize(
    "stages",
    [
        lambda data: data.shuffle(500).repeat().batch(1000),
        lambda data: data.repeat().skip(3).shuffle(5000).take(9000).batch(1000),
        lambda data: data.batch(1000).shuffle(2).repeat().map(lambda x, y: tf.reduce_sum(x)),
        lambda data: data.map(lambda x, y: (tf.reshape(x / 2, [2, 1]), tf.one_hot(y, 2))).shuffle(99).batch(1000),
        lambda data: Dataset.zip((data, data)).batch(1000).prefetch(1),
    ],
)
def test_a_batch_of_array_rows_makes_no_call_for_each_row(stages):
    x = first(stages(Dataset.from_tensor_slices((np.ones((4000, 2)), np.ones(4000, int)))))
    sess, events = tf.Session(), []
    for _ in range(3):
        sess.run(x)
    sys.setprofile(lambda *event: events.append(event))
    try:
        sess.run(x)
    finally:
        sys.setprofile(None)
    assert len(events) < 500


@pytest.mark.parametrize("batch_first", [True, False])
@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (b"3,x", r"field 1 in line 4 of '.*rows.csv' is not a valid float32: b'x'"),
        (b",1", r"field 0 in line 4 of '.*rows.csv' is missing"),
        (b"3;1", r"line 4 of '.*rows.csv', b'3;1': it has 1 fields"),
        (b'3,"1', r"line 4 of '.*rows.csv'.* quote"),
    ],
)
def test_a_bad_field_is_reported_with_its_file_and_line(tmp_path, line, problem, batch_first):
    (tmp_path / "rows.csv").write_bytes(b"a,b\n1,2\n1,2\n" + line + b"\n1,2\n")
    data = tf.data.TextLineDataset(tmp_path / "rows.csv").skip(1).shuffle(9)

    def decode(lines):
        return tf.decode_csv(lines, [[], [0.0]])

    with pytest.raises(tf.errors.InvalidArgumentError, match=problem):
        tf.Session().run(first(data.batch(4).map(decode) if batch_first else data.map(decode).batch(4)))


@pytest.mark.parametrize("ending", [b"\r\n", b"\r"])
def test_a_spreadsheets_csv_is_read_and_lines_come_back_as_plain_bytes(tmp_path, ending):
    (tmp_path / "rows.csv").write_bytes(ending.join([b'\xef\xbb\xbf1,"a,b"', *[b"2,c"] * 4, b"3,d"]))
    lines = tf.data.TextLineDataset(tmp_path / "rows.csv")
    assert drained(lines.map(lambda line: tf.decode_csv(line, [0, ""])))[::5] == [(1, b"a,b"), (3, b"d")]
    line, sess = first(lines), tf.Session()
    fetches = [line, tf.stack([line, line]), tf.py_func(lambda x: type(x) is bytes, [line], tf.bool)]
    for _ in range(6):
        alone, pair, was_plain = sess.run(fetches)
        assert type(alone) is type(pair[0]) is bytes and was_plain


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda data: data[:-1], "at byte 19 is cut short"),
        (lambda data: data[:25], "at byte 19 is cut short"),
        (lambda data: data.replace(b"two", b"owt"), "ends at byte 38 fails its checksum"),
        (lambda data: data[:19] + b"\1" + data[20:], "length at byte 19 fails its checksum"),
    ],
)
def test_a_damaged_record_is_reported_with_its_file_and_byte(tmp_path, damage, problem):
    path = tmp_path / "rows.tfrecord"
    with tf.io.TFRecordWriter(path) as writer:
        writer.write(b"one")
        writer.write(b"two")
    path.write_bytes(damage(path.read_bytes()))
    record, sess = first(tf.data.TFRecordDataset(path)), tf.Session()
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"byte 0 of '.*rows.tfrecord' is not a serialized"):
        sess.run(tf.parse_single_example(record, {"x": tf.FixedLenFeature([], tf.int64)}))
    for _ in range(2):  # and it never passes for the end of the file
        with pytest.raises(tf.errors.DataLossError, match=f"rows.tfrecord.*{problem}"):
            sess.run(record)


def test_an_interrupted_generator_does_not_pass_for_the_end():
    def interrupted():
        raise KeyboardInterrupt

    x, sess = first(Dataset.from_generator(interrupted, tf.int32)), tf.Session()
    with pytest.raises(KeyboardInterrupt):
        sess.run(x)
    with pytest.raises(tf.errors.FailedPreconditionError, match="interrupted"):
        sess.run(x)


def test_closing_a_session_closes_what_it_was_reading():
    file = io.StringIO("a\nb\nc\n")

    def lines():
        with file:
            yield from file

    x = first(Dataset.from_generator(lines, tf.string).shuffle(1).repeat().batch(1))
    with tf.Session() as sess:
        sess.run(x)
        assert not file.closed
    assert file.closed


def test_a_model_with_a_pipeline_is_saved_and_imported_to_be_fed(tmp_path):
    data = Dataset.range(8).map(lambda n: tf.cond(n > 1, lambda: n, lambda: -n)).shuffle(2).padded_batch(2, [])
    iterator, handle = data.make_initializable_iterator(), tf.placeholder(tf.string, [])
    tf.data.Iterator.from_string_handle(handle, tf.int64), first(Dataset.from_generator(list, tf.int64))
    tf.decode_csv(handle, [0]), tf.parse_single_example(handle, {"x": tf.FixedLenFeature([2], tf.int64)})
    w, loss, _ = model(iterator.get_next(name="x"))
    with tf.Session() as sess:
        sess.run(w.initializer)
        path = tf.train.Saver().save(sess, str(tmp_path / "model"))
        tf.summary.FileWriter(tmp_path, sess.graph).close()
    assert "the input op 'x'" in beyond_tensorflow(sess.graph_def)
    with tf.Graph().as_default(), tf.Session() as sess:
        tf.train.import_meta_graph(path + ".meta").restore(sess, path)
        assert sess.run(loss.name, {"x:0": [1, 2]}) == 6


def test_the_later_spelling_of_gfile(tmp_path):
    gfile, folder = tf.io.gfile, tmp_path / "a" / "b"
    gfile.makedirs(folder)
    gfile.mkdir(folder / "c")
    with gfile.GFile(folder / "x", "w") as file:
        file.write("abc")
    gfile.copy(folder / "x", folder / "y")
    gfile.rename(folder / "y", folder / "z")
    gfile.remove(folder / "x")
    assert sorted(gfile.listdir(folder)) == ["c", "z"] and gfile.isdir(folder) and gfile.stat(folder / "z").length == 3
    assert gfile.glob(folder / "z*") == [str(folder / "z")] and next(gfile.walk(folder))[1:] == (["c"], ["z"])
    gfile.rmtree(folder)
    assert not gfile.exists(folder)


def test_what_is_left_out_says_so():
    with pytest.raises(AttributeError, match=r"does not have tf.data.Dataset.interleave. Use flat_map"):
        Dataset.range(1).interleave(Dataset.range)
    with pytest.raises(NotImplementedError, match="filename"):
        Dataset.range(1).cache("file")
    with pytest.raises(NotImplementedError, match="num_parallel_reads"):
        tf.data.TFRecordDataset(["a", "b"], num_parallel_reads=2)

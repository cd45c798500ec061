"""Summaries, read back by TensorBoard's own reader. Expected values are those of TensorFlow 1.15.5."""

import io
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import minigraph as tf
from minigraph.summary import Summary
from tests.file_names import needs_utf8_names


@pytest.fixture(autouse=True)
def fresh_graph():
    tf.reset_default_graph()


def board(folder):
    return EventAccumulator(str(folder), {"histograms": 0}).Reload()


def points(folder):
    return [(event.step, event.value) for event in board(folder).Scalars("loss")]


def loss(value):
    return Summary(value=[Summary.Value(tag="loss", simple_value=value)])


def values(summary):
    return Summary.FromString(tf.Session().run(summary)).value


@needs_utf8_names
def test_tensorboard_reads_everything_without_close(tmp_path):
    x = tf.placeholder(tf.float32, [None, 2, 3, 1], "x")
    tf.summary.scalar("loss", tf.reduce_mean(x))
    tf.summary.histogram("pixels", x)
    tf.summary.image("input", x, 2)
    merged, session = tf.summary.merge_all(), tf.Session()
    writer = tf.summary.FileWriter(tmp_path / "new" / "é", session.graph)
    for step in range(3):
        writer.add_summary(session.run(merged, {x: np.full((4, 2, 3, 1), step)}), step)
    read = board(writer.get_logdir())
    assert points(writer.get_logdir()) == [(0, 0), (1, 1), (2, 2)]
    assert read.Histograms("pixels")[2].histogram_value.sum == 48
    assert read.Tags()["images"] == ["input/image/0", "input/image/1"]
    assert [node.name for node in read.Graph().node] == [op.name for op in session.graph.get_operations()]
    assert [dim.size for dim in read.Graph().node[0].attr["_output_shapes"].list.shape[0].dim] == [-1, 2, 3, 1]


def test_node_names_and_tags():
    x = tf.constant(1.0)
    tf.summary.scalar("loss", x)
    tf.summary.scalar("loss", x)
    tf.summary.scalar("/my loss:0", 2)
    with tf.name_scope("s"):
        tf.summary.histogram("h", x, family="f")
    merged = tf.summary.merge_all()
    tf.summary.merge([merged], name="q")
    assert " ".join(op.name for op in tf.get_default_graph().get_operations()) == (
        "Const loss/tags loss loss_1/tags loss_1 my_loss_0/tags my_loss_0/values my_loss_0 "
        "s/f/h/tag s/f/h Merge/MergeSummary q/q"
    )
    assert [value.tag for value in values(merged)] == ["loss", "loss_1", "my_loss_0", "f/s/f/h"]


def test_a_result_is_tensorflows_bytes():
    result = tf.Session().run(tf.summary.scalar("v_2", 1))
    assert type(result) is bytes
    assert result == b"\n\n\n\x03v_2\x15\x00\x00\x80?"


def test_collections():
    assert tf.summary.merge_all() is None
    tf.summary.scalar("a", 1, collections=["test"])
    tf.summary.scalar("b", 1, collections=[])
    tf.summary.scalar("c", 1), tf.summary.scalar("d", 1)
    assert [value.tag for value in values(tf.summary.merge_all("test"))] == ["a"]
    assert [value.tag for value in values(tf.summary.merge_all(scope="d"))] == ["d"]


TOP = sys.float_info.max


@pytest.mark.parametrize(
    ("data", "limits", "counts"),
    [
        (
            [0.0, 1.0, 1.0, -2.0, 1e30],
            [
                -2.1628190051144287,
                -1.9661990955585713,
                0,
                1e-12,
                0.917246389039776,
                1.0089710279437536,
                9.920775621859783e19,
                TOP,
            ],
            [0, 1, 0, 1, 0, 2, 0, 1],
        ),
        (0, [0, 1e-12, TOP], [0, 1, 0]),
        ([], [TOP], [0]),
    ],
)
def test_histogram_buckets(data, limits, counts):
    histo = values(tf.summary.histogram("h", data))[0].histo
    assert (list(histo.bucket_limit), list(histo.bucket), histo.num) == (limits, counts, sum(counts))


def decoded(images):
    (value,) = values(tf.summary.image("i", images, max_outputs=1))
    assert value.tag == "i/image"
    return np.asarray(Image.open(io.BytesIO(value.image.encoded_image_string)))


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_uint8_images_are_unchanged(channels):
    images = np.random.default_rng(0).integers(256, size=(2, 5, 7, channels), dtype=np.uint8)
    np.testing.assert_array_equal(decoded(images), images[0].squeeze())


@pytest.mark.parametrize(
    ("pixels", "expected"),
    [
        ([0, 0.5, 2], [0, 63, 255]),
        ([-1, 0.3, 2], [64, 147, 255]),
        ([0, 0, 1e-7], [0, 0, 0]),
        ([np.nan, 0.5, 1], [255, 127, 255]),
        ([np.inf, -1, 1], [255, 1, 255]),
    ],
)
def test_float_images_are_scaled(pixels, expected):
    assert decoded(np.float32(pixels).reshape(1, 1, 3, 1)).tolist() == [expected]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: tf.summary.scalar("a", [1.0]), "reduce_mean"),
        (lambda: tf.summary.histogram("a", [1, np.nan]), "Nan in summary histogram for: a"),
        (lambda: tf.summary.histogram("a", [1, -np.inf]), "Infinity in summary histogram"),
        (lambda: tf.summary.image("a", tf.zeros([2, 3, 3])), "batch, height, width, channels"),
        (lambda: tf.summary.merge([tf.summary.scalar("a", 1)] * 2), "Duplicate tag a"),
        (lambda: tf.summary.merge(["junk"]), "Could not parse"),
    ],
)
def test_bad_values_fail_when_run(make, cause):
    summary = make()
    with pytest.raises(tf.errors.InvalidArgumentError, match=cause):
        tf.Session().run(summary)


def test_mistakes_in_calls(tmp_path):
    writer = tf.summary.FileWriter(tmp_path)
    with pytest.raises(TypeError, match=r"sess\.run"):
        writer.add_summary(tf.summary.scalar("a", 1))
    with pytest.raises(TypeError, match=r"sess\.graph"):
        writer.add_graph(tf.Session())
    with pytest.raises(TypeError, match="name comes first"):
        tf.summary.scalar(tf.constant(1.0), "a")
    with pytest.raises(TypeError, match="bool"):
        tf.summary.scalar("a", True)
    with pytest.raises(tf.errors.OpError, match="create an event file"):
        tf.summary.FileWriter(next(tmp_path.iterdir()))


@pytest.mark.parametrize("keyword", ["graph", "graph_def"])
def test_a_graph_def_is_accepted(tmp_path, keyword):
    tf.constant(1, name="one")
    tf.summary.FileWriter(tmp_path, **{keyword: tf.Session().graph_def})
    assert board(tmp_path).Graph().node[0].name == "one"


def test_writers_in_one_second_keep_their_order(tmp_path, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1.5e9)
    for step in range(12):
        with tf.summary.FileWriter(tmp_path, filename_suffix=".train") as writer:
            writer.add_summary(loss(step), step)
    assert points(tmp_path) == [(step, step) for step in range(12)]


def test_close_and_reopen(tmp_path):
    writer = tf.summary.FileWriter(tmp_path)
    writer.close(), writer.flush(), writer.close()
    with pytest.warns(UserWarning, match="closed"):
        writer.add_summary(loss(1), 1)
    writer.reopen()
    writer.add_summary(loss(2), np.float32(2))
    assert points(tmp_path) == [(2, 2)]


def test_threads_share_a_writer(tmp_path):
    with tf.summary.FileWriter(tmp_path) as writer, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda step: writer.add_summary(loss(step), step), range(400)))
    assert sorted(points(tmp_path)) == [(step, step) for step in range(400)]


def test_a_killed_script_loses_nothing(tmp_path):
    script = """if True:
        import itertools, sys, minigraph as tf
        writer, summary = tf.summary.FileWriter(sys.argv[1]), tf.Session().run(tf.summary.scalar("loss", 1))
        for step in itertools.count():
            writer.add_summary(summary, step)
            print(step, flush=True)
    """
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.kill()
        confirmed = 1 + process.stdout.read().count(b"\n")
    assert points(tmp_path)[:confirmed] == [(step, 1) for step in range(confirmed)]


def test_events_after_a_full_disk_are_readable(tmp_path):
    resource = pytest.importorskip("resource")
    writer, limits = tf.summary.FileWriter(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(next(tmp_path.iterdir())) + 20, limits[1]))
    try:
        with pytest.raises(tf.errors.ResourceExhaustedError):
            writer.add_summary(loss(1), 1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    writer.add_summary(loss(2), 2)
    assert points(tmp_path) == [(2, 2)]


def test_summary_iterator_stops_at_a_cut_and_reports_damage(tmp_path):
    with tf.summary.FileWriter(tmp_path) as writer:
        writer.add_summary(loss(1), 1), writer.add_summary(loss(2), 2)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-3])
    assert [event.step for event in tf.train.summary_iterator(path)] == [0, 1]
    path.write_bytes(path.read_bytes().replace(b"loss", b"lost"))
    with pytest.raises(tf.errors.DataLossError, match="checksum"):
        list(tf.train.summary_iterator(path))

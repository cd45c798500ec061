"""Old scripts beside today's Python, NumPy, protobuf and TensorBoard."""

import errno
import linecache
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import minigraph as tf
from minigraph import debug
from minigraph.debug import stops


def launch(source, folder, **environment):
    (folder / "script.py").write_text(source)
    command = [sys.executable, "-m", "minigraph", "run", "script.py"]
    return subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True, timeout=90)


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_pool_worker_has_the_alias_and_old_numpy(method, tmp_path):
    source = f"""
import multiprocessing, numpy as np, tensorflow as tf
def double(x):
    return np.float(tf.Session().run(tf.constant(x) * 2))
if __name__ == "__main__":
    with multiprocessing.get_context({method!r}).Pool(1) as pool:
        print(pool.map_async(double, [1, 2]).get(60))
"""
    assert launch(source, tmp_path).stdout == "[2.0, 4.0]\n"


@pytest.mark.parametrize("protobuf", ["python", "upb"])
def test_tensorboard_reads_a_graph_and_a_scalar_beside_the_alias(protobuf, tmp_path):
    source = """
import tensorflow as tf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
summary = tf.summary.scalar("cost", tf.Variable(2.0).initial_value)
with tf.summary.FileWriter("logs", tf.get_default_graph()) as writer:
    writer.add_summary(tf.Session().run(summary), 3)
events = EventAccumulator("logs").Reload()
print(events.Scalars("cost")[0].value, events.Graph().node[0].attr["dtype"].type)
"""
    assert launch(source, tmp_path, PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION=protobuf).stdout == "2.0 1\n"


def test_removed_numpy_names_work_and_the_rest_is_explained(tmp_path):
    source = """
import numpy as np
print(np.infty, np.NINF, np.complex(1), np.string_("a").decode(), np.trapz([1, 3]))
print(np.in1d([[1], [2]], [2]), np.asfarray([1], int))
"%f" % np.ones(2)
"""
    result = launch(source, tmp_path)
    assert result.stdout == "inf -inf (1+0j) a 2.0\n[False  True] [1.]\n"
    assert "a.item()" in result.stderr.splitlines()[-1]


def test_a_step_may_have_one_element(tmp_path):
    step, sess = tf.Variable([7]), tf.Session()
    sess.run(step.initializer)
    assert tf.train.global_step(sess, step) == 7
    assert tf.train.Saver().save(sess, tmp_path / "model", step).endswith("model-7")
    with tf.summary.FileWriter(tmp_path / "logs") as writer:
        writer.add_summary(tf.Summary(), sess.run(step))
        with pytest.raises(TypeError, match="one number"):
            writer.add_summary(tf.Summary(), np.array([1, 2]))
    assert list(tf.train.summary_iterator(next((tmp_path / "logs").iterdir())))[-1].step == 7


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


def test_the_debugger_shows_its_source_on_a_full_disk(monkeypatch, capsys, tmp_path):
    def full(*args, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    def note_next_line(self, report, frame):
        shown.append(linecache.getline(frame.f_code.co_filename, frame.f_lineno + 1))

    shown = []
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(Path, "write_text", full)
    monkeypatch.setattr(stops.stepping, "_stop", note_next_line)
    x = tf.placeholder(tf.float32)
    with debug.stepping(at="Square"):
        assert tf.Session().run(tf.square(x), {x: 3}) == 9
    assert "square(" in shown[0]
    assert "No space left" in capsys.readouterr().err

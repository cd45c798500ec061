"""Launched scripts beside multiprocessing and TensorBoard, and with the names that NumPy has removed."""

import multiprocessing
import os
import subprocess
import sys

import pytest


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

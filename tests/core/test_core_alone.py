"""The core is a whole engine: a copy of its folder trains a model with nothing else of minigraph to import."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import minigraph.core

LINE = """
import sys

sys.modules["minigraph"] = sys.modules["optim"] = None  # so that importing either fails
import core as tf

x, target = tf.placeholder(tf.float32, {shape}), tf.placeholder(tf.float32, {shape})
W, b = tf.Variable(0.5), tf.Variable(0.0)
cost = tf.reduce_mean(tf.square(x * W + b - target))
train = tf.group([v.assign_sub(0.1 * slope) for v, slope in zip([W, b], tf.gradients(cost, [W, b]))])
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for _ in range(500):
        sess.run(train, {{x: [1, 2, 3], target: [3, 5, 7]}})
    print(*sess.run([W, b]))
    sess.run(cost)
"""


@pytest.mark.parametrize("shape", [[None], None])
def test_a_copy_of_the_core_trains_a_line_and_explains_a_mistake(shape, tmp_path):
    shutil.copytree(Path(minigraph.core.__file__).parent, tmp_path / "core")
    (tmp_path / "line.py").write_text(LINE.format(shape=shape), encoding="utf-8")
    done = subprocess.run([sys.executable, "line.py"], cwd=tmp_path, capture_output=True, text=True)
    assert [float(word) for word in done.stdout.split()] == pytest.approx([2, 1], abs=1e-3), done.stderr
    assert "You must feed a value" in done.stderr and "line.py:7   x, target = " in done.stderr

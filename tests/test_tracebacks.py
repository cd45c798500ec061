"""An error that nobody catches shows the user's frames, and minigraph's only if it crashed or they are asked for."""

import os
import re
import subprocess
import sys

import pytest

MODEL = """import threading, numpy as np, minigraph as tf
x, W, sess = tf.placeholder(tf.float32, [None, 2]), tf.Variable([1.0]), tf.Session()
def mine(*values):
    return 1 / 0
"""


@pytest.fixture
def shown(tmp_path):
    def shown(mistake, *launcher, **env):
        (tmp_path / "model.py").write_text(MODEL + mistake, encoding="utf-8")
        command, env = [sys.executable, *launcher, "model.py"], os.environ | {"MINIGRAPH_TRACEBACK": ""} | env
        text = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True).stderr
        return re.findall(r'^  File ".*", line \d+, in (.*)', text, re.MULTILINE), text

    return shown


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("sess.run(x)", "You must feed"),
        ("sess.run(x, {x: [1, 2]})", "Cannot feed value of shape"),
        ("sess.run(W)", "uninitialized"),
        ("sess.close(); sess.run(W)", "closed Session"),
        ("tf.matmul(x, np.ones((3, 3), 'f'))", "Cannot build 'MatMul'"),
        ("sess.run(tf.reshape(x, [4]), {x: [[1, 2]]})", "Cannot run 'Reshape'"),
        ("tf.train.AdamOptimizer().minimize(x)", "No gradients"),
    ],
)
def test_a_mistake_shows_the_users_line_and_our_message(shown, mistake, message):
    frames, text = shown(mistake)
    assert frames == ["<module>"] and mistake in text and message in text


def test_the_users_own_functions_stay(shown):
    assert shown("sess.run(tf.py_func(mine, [], tf.float32))")[0] == ["mine", "<module>"]
    assert shown("tf.map_fn(mine, x)", "-m", "minigraph", "run")[0] == ["<module>", "mine"]
    assert shown("threading.Thread(target=lambda: sess.run(x)).start()")[0][-1] == "<lambda>"


def test_a_crash_and_another_librarys_error_keep_their_frames(shown):
    assert shown("sess.graph = None; sess.run(x)")[0][-1] == "run"
    assert shown("np.split([1], 2)")[0] == ["split", "<module>", "split"]  # NumPy raises while handling another


def test_every_frame_on_request(shown):
    assert "plan_run" in shown("sess.run(x)", MINIGRAPH_TRACEBACK="full")[0]

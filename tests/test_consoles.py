"""A console that is not UTF-8 never stops a command or a lesson."""

import os
import subprocess
import sys

import pytest

from minigraph.lessons import catalog

CONSOLES = {
    "C": {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONIOENCODING": ""},
    "cp1252": {"PYTHONIOENCODING": "cp1252"},
}
MODEL = """
import minigraph as tf
W = tf.Variable([[0.5]])
train = tf.train.GradientDescentOptimizer(0.1).minimize(tf.matmul([[1.0]], W))
print(tf.debug.why_none(tf.round(W), W))  # 日本
sess = tf.Session()
sess.run(W.initializer)
sess.run(train)
"""


@pytest.fixture(params=CONSOLES)
def python(request, tmp_path):
    def run(*args, typed=b""):
        env = os.environ | CONSOLES[request.param] | {"XDG_CACHE_HOME": str(tmp_path)}
        done = subprocess.run([sys.executable, *args], cwd=tmp_path, env=env, input=typed, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_a_lesson_run_with_plain_python_prints_the_users_text(python, tmp_path):
    (tmp_path / "mine.csv").write_text("日本\nx,y\n1,2\n2,4\n3,7\n", encoding="utf-8")
    assert rb"\u65e5\u672c" in python(catalog.find("insurance"), "--csv", "mine.csv", "--out", ".")


def test_why_none_can_be_printed(python, tmp_path):
    (tmp_path / "model.py").write_text(MODEL, encoding="utf-8")
    assert rb"# \u65e5\u672c" in python("model.py")


def test_the_debugger_can_list_the_users_text(python, tmp_path):
    (tmp_path / "model.py").write_text(MODEL.replace("W))\nprint", "W))  # 日本\nprint"), encoding="utf-8")
    assert rb"W))  # \u65e5\u672c" in python("-m", "minigraph", "debug", "model.py", typed=b"ll\ncontinue\n")


def test_a_path_that_the_console_lacks_is_escaped(python, tmp_path):
    assert b"Copied \\u" in python("-m", "minigraph", "tutorial", "cost_curve", "--copy", "日本")
    assert (tmp_path / "日本" / "01_cost_curve.py").exists()

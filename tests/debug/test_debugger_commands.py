"""`minigraph debug` and `minigraph explain`, each in a process of its own."""

import json
import os
import queue
import re
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

SCRIPT = """\
import sys
import tensorflow as tf

x = tf.placeholder(tf.float32, [None, 1])
W = tf.Variable(tf.random_normal([1, 1], seed=1))
y = tf.nn.dropout(tf.matmul(x, W), 0.9, seed=2)
cost = tf.reduce_mean(tf.square(y - 3))
train = tf.train.GradientDescentOptimizer(0.1).minimize(cost)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(10):
        try:
            sess.run(train, {x: [[1.0], [2.0]]})
        except Exception:
            print("caught")
    print("result", sess.run(W).tobytes().hex(), sys.argv[1:])
"""


@pytest.fixture
def place(tmp_path):
    (tmp_path / "model.py").write_text(SCRIPT)
    home = {"XDG_CACHE_HOME": str(tmp_path), "HOME": str(tmp_path), "PYTHONIOENCODING": "ascii"}
    return {"cwd": tmp_path, "env": os.environ | home | {"PYTHONPATH": str(Path(__file__).parents[2])}}


@pytest.fixture
def minigraph(place):
    def run(*words, typed=""):
        command = [sys.executable, "-m", "minigraph", *words]
        return subprocess.run(command, input=typed, capture_output=True, text=True, timeout=60, **place)

    return run


def test_a_session_ends_as_a_plain_run_does(minigraph):
    arguments = ["model.py", "--", "--run", "x"]
    done = minigraph("debug", *arguments, typed="where\nll\nup\np step\ncontinue\n")
    assert done.returncode == 0
    assert done.stdout.endswith(minigraph("run", *arguments).stdout)
    frames = [line for line in done.stdout.split("(Pdb)")[1].splitlines() if line.endswith("()")]
    assert [line.rpartition(")")[0].rpartition(")")[2] for line in frames] == ["<module>(", "run("]
    assert "(Pdb) 0\n" in done.stdout


@pytest.mark.parametrize("call", ["train.run({x: [[1.0]]})", "tf.gradients(cost, W)[0].eval({x: [[1.0]]})"])
def test_up_reaches_the_script_from_run_and_eval(minigraph, tmp_path, call):
    (tmp_path / "model.py").write_text(SCRIPT.replace("sess.run(train, {x: [[1.0], [2.0]]})", call))
    assert "(Pdb) 0\n" in minigraph("debug", "model.py", typed="up\np step\ncontinue\n").stdout


def test_stepping_off_the_end_of_the_script_shows_none_of_our_own_code(minigraph):
    done = minigraph("debug", "--run", "10", "model.py", typed="return\n" + "next\n" * 20)
    places = {Path(line.split("(")[-3]).name[:5] for line in done.stdout.splitlines() if line.endswith("()")}
    assert done.returncode == 0 and "result" in done.stdout
    assert places == {"model"}


def test_quit_ends_the_script_quietly(minigraph):
    done = minigraph("debug", "model.py", typed="quit\n")
    assert done.returncode == 1
    assert "Traceback" not in done.stderr and "caught" not in done.stdout and "result" not in done.stdout


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--at", "cst"], "Did you mean 'cost'?"),
        (["--run", "11"], "no run 11, only 10"),
        (["--nan"], "no op gave a nan"),
        (["--build"], "in the rule for 'Mean'"),
        (["--nan", "--build"], "does not go with"),
    ],
)
def test_options(minigraph, options, said):
    assert said in minigraph("debug", *options, "model.py", typed="c\n").stderr


@pytest.mark.parametrize("fails_at", [0, 5])
def test_an_op_that_fails_opens_the_prompt_there(minigraph, tmp_path, fails_at):
    script = SCRIPT.replace("[None, 1]", "None").replace("[[1.0], [2.0]]", f"[[1.0] * (1 + (step == {fails_at}))]")
    (tmp_path / "model.py").write_text(script)
    done = minigraph("debug", "model.py", typed="c\n" * bool(fails_at) + "p x.shape, W.shape, step\nup\nc\nc\n")
    assert "stopped at an error" in done.stderr and "has 2 columns" in done.stderr
    assert re.search(r"-> \w+ = .*x @ W", done.stdout) and f"((1, 2), (1, 1), {fails_at})" in done.stdout
    assert "-> sess.run(train" in done.stdout
    assert done.stdout.endswith(minigraph("run", "model.py").stdout)


def test_restart_runs_the_script_again_and_keeps_breakpoints(minigraph):
    done = minigraph("debug", "model.py", typed="b model.py:16\nrestart again\nc\np step\nc\n")
    assert done.stderr.count("in run 1 ") == 2 and "caught" not in done.stdout and "(Pdb) 9\n" in done.stdout
    assert done.stdout.endswith(minigraph("run", "model.py", "again").stdout)


def test_the_run_that_nan_prints_is_the_one_that_run_takes(minigraph, tmp_path):
    script = SCRIPT.replace("(0.1)", "(1e5)").replace("try:", "try:\n            sess.run(W)")
    (tmp_path / "model.py").write_text(script)
    first = minigraph("debug", "--nan", "model.py", typed="p step\nq\n")
    (number,), (way,) = re.findall(r"in run (\d+)", first.stderr), re.findall("use (--at.*)", first.stderr)
    for options in (["--run", number], way.split()):
        assert f"(Pdb) {int(number) - 1}\n" in minigraph("debug", *options, "model.py", typed="p step\nq\n").stdout
    assert f"(Pdb) {int(number) - 1}\n" in first.stdout


def test_a_broadcast_that_stretches_both_operands_is_pointed_out(minigraph, tmp_path):
    (tmp_path / "model.py").write_text(SCRIPT.replace("y - 3", "y - [3.0, 4.0]"))
    assert "(2, 2)" in minigraph("debug", "model.py", typed="c\n").stderr
    assert not minigraph("run", "model.py").stderr


@pytest.mark.parametrize("command", ["debug", "explain"])
def test_a_script_that_never_trains(minigraph, tmp_path, command):
    (tmp_path / "hello.py").write_text("import tensorflow as tf\nprint(tf.Session().run(tf.constant(1) + 1))")
    done = minigraph(command, "hello.py")
    assert done.stdout == "2\n" and "backward pass" in done.stderr


def test_explain_writes_the_first_training_step(minigraph, tmp_path):
    pytest.importorskip("pygraphviz")
    done = minigraph("explain", "model.py")
    assert done.returncode == 0 and "result" not in done.stdout
    assert "cost = tf.reduce_mean" in (tmp_path / "model_backprop.html").read_text(encoding="utf-8")


def test_explain_passes_over_a_gradient_that_trains_nothing(minigraph, tmp_path):
    pytest.importorskip("pygraphviz")
    (tmp_path / "penalty.py").write_text(
        "import tensorflow as tf\n"
        "x, w = tf.constant(2.0), tf.Variable(3.0)\n"
        "slope = tf.gradients(w * x * x, x)[0]\n"
        "penalty = tf.square(slope - 1)\n"
        "train = tf.train.GradientDescentOptimizer(0.1).minimize(penalty)\n"
        "sess = tf.Session()\n"
        "sess.run(w.initializer), sess.run(penalty), sess.run(train)\n"
    )
    assert minigraph("explain", "penalty.py").returncode == 0
    assert "penalty = tf.square" in (tmp_path / "penalty_backprop.html").read_text(encoding="utf-8")


class Editor:
    """As much of the Debug Adapter Protocol as it takes to do what VS Code does."""

    def __init__(self, connection):
        self.connection, self.messages, self.unclaimed, self.sent = connection, queue.Queue(), [], 0
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self):
        with self.connection.makefile("rb") as stream:
            while header := stream.readline():
                stream.readline()
                self.messages.put(json.loads(stream.read(int(header.split(b":")[1]))))

    def send(self, command, **arguments):
        self.sent += 1
        body = json.dumps({"seq": self.sent, "type": "request", "command": command, "arguments": arguments}).encode()
        self.connection.sendall(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def wait(self, key, value):
        while not (found := [message for message in self.unclaimed if message.get(key) == value]):
            self.unclaimed.append(self.messages.get(timeout=60))
        self.unclaimed.remove(found[0])
        return found[0].get("body")

    def ask(self, command, **arguments):
        self.send(command, **arguments)
        return self.wait("request_seq", self.sent)

    def stop(self):
        self.thread = self.wait("event", "stopped")["threadId"]
        frames = self.ask("stackTrace", threadId=self.thread)["stackFrames"]
        lines = Path(frames[0]["source"]["path"]).read_text(encoding="utf-8").splitlines()
        return frames, lines[frames[0]["line"] - 1].strip()


def test_through_debugpy(minigraph, place):
    pytest.importorskip("debugpy")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        address = f"127.0.0.1:{server.getsockname()[1]}"
        # The program's own debugger connects to us, as it does to the adapter that VS Code starts.
        command = [sys.executable, "-m", "debugpy", "--connect", address, "--wait-for-client", "-m", "minigraph"]
        with subprocess.Popen([*command, "debug", "model.py"], stdout=subprocess.PIPE, text=True, **place) as process:
            try:
                with server.accept()[0] as connection:
                    editor = Editor(connection)
                    editor.ask("initialize", adapterID="python", pathFormat="path")
                    editor.ask("attach", justMyCode=False)
                    editor.ask("configurationDone")
                    frames, line = editor.stop()
                    assert line.startswith("d_y = gap ")
                    assert any(Path(frame["source"]["path"]).name == "model.py" for frame in frames)
                    editor.ask("next", threadId=editor.thread)
                    frames, line = editor.stop()
                    asked = editor.ask("evaluate", expression="d_y.shape, step", frameId=frames[0]["id"])
                    assert asked["result"] == "((2, 1), 0)"
                    editor.ask("continue", threadId=editor.thread)
                    assert process.communicate(timeout=60)[0] == minigraph("run", "model.py").stdout
            finally:
                process.kill()

"""`minigraph export`: the program trains as the script does, on NumPy alone where it can."""

import re
import runpy
import sys

import numpy as np
import pytest

import minigraph as tf
from minigraph import cli

TRAINING = """
import numpy as np, minigraph as tf
tf.set_random_seed(1)
rng = np.random.RandomState(0)
x, ids = tf.placeholder(tf.float32, [None, 4, 3]), tf.placeholder(tf.int32, [None])
flat = tf.reshape(x, [-1, 12])
{}
loss = tf.losses.sparse_softmax_cross_entropy(ids, tf.layers.dense(h, 4))
with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
    train = tf.train.AdamOptimizer(0.01).minimize(loss)
feeds = {{x: rng.randn(5, 4, 3), ids: [1, 3, 2, 1, 3]}}
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(12):
        print("loss", sess.run([train, loss], feeds)[1])
"""
CELLS = "tf.nn.rnn_cell.GRUCell(3), tf.nn.rnn_cell.LSTMCell(3)"
PLAIN = {
    "dropout": "h = tf.nn.dropout(tf.layers.dense(flat, 80, tf.nn.elu), 0.5)",
    "batch norm": "h = tf.layers.batch_normalization(tf.layers.dense(flat, 3), training=tf.constant(True))",
    "embedding": "h = tf.nn.embedding_lookup(tf.get_variable('table', [6, 3]), ids)",
    "both ways": f"h = tf.concat(tf.nn.bidirectional_dynamic_rnn({CELLS}, x, ids, dtype=tf.float32)[0], 2)[:, 0]",
    "own loop": "z = tf.layers.dense(x, 3)\n"
    "h = tf.while_loop(lambda t, h: t < 4, lambda t, h: (t + 1, tf.tanh(h + z[:, t])), [0, x[:, 0]])[1]",
    "names of ours": "np_, step, data, sys = np, tf.Variable(1.0), tf.Variable(2.0), tf.Variable(3.0)\n"
    "file = tf.Variable(rng.randn(12, 60).astype('f'))\nh = sigmoid = tf.sigmoid(flat @ file * step + data - sys)",
}
CONVOLUTION = "h = tf.layers.flatten(tf.layers.max_pooling2d(tf.layers.conv2d(x[..., None], 2, 2), 2, 1))"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run a command in this process. It gives the exit status, and what was printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("minigraph.compat.alias.install", lambda: None)
    monkeypatch.setattr("minigraph.compat.alias.old_numpy.restore", lambda: None)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])

    def run(*words):
        with monkeypatch.context() as patch, tf.Graph().as_default():
            patch.setattr(sys, "path", list(sys.path))
            patch.setattr(sys, "argv", list(words))
            status = cli.main(words) if len(words) > 1 else runpy.run_path(words[0], run_name="__main__") and 0
        return status, "".join(capsys.readouterr())

    return run


def losses(output):
    return [float(number) for number in re.findall(r"loss (\S+)", output)]


@pytest.mark.parametrize("model", [*PLAIN, "convolution"])
def test_the_program_trains_as_the_script_does(command, tmp_path, model):
    (tmp_path / "model.py").write_text(TRAINING.format(PLAIN.get(model, CONVOLUTION)))
    assert command("export", "--out", "step.py", "model.py")[0] == 0
    trained = losses(command("step.py")[1])
    np.testing.assert_allclose(trained[:12], losses(command("run", "model.py")[1]), 1e-4)
    assert len(trained) == 100 and trained[-1] < trained[0]
    imports = re.findall(r"^(?:from|import) minigraph", (tmp_path / "step.py").read_text(), re.MULTILINE)
    assert bool(imports) == (model not in PLAIN)


def test_a_later_step_starts_from_the_scripts_values_then(command, tmp_path):
    (tmp_path / "model.py").write_text(TRAINING.format(PLAIN["dropout"]))
    command("export", "--run", "4", "model.py")
    np.testing.assert_allclose(losses(command("model_step.py")[1])[:9], losses(command("run", "model.py")[1])[3:], 1e-4)


def test_a_look_at_the_gradients_before_training_still_exports_the_update(command, tmp_path):
    script = TRAINING.format("h = flat").replace("sess.run([train, loss], feeds)", "sess.run([slopes, loss], feeds)")
    slopes = "[op.outputs for op in train.graph.get_operations() if op.name.endswith('MatMul_grad/MatMul_1')]"
    (tmp_path / "model.py").write_text(script.replace("feeds = ", f"slopes = {slopes}\nfeeds = "))
    command("export", "model.py")
    trained = losses(command("model_step.py")[1])
    assert trained[-1] < trained[0] / 2


def test_nobodys_work_is_written_over(command, tmp_path):
    (tmp_path / "model.py").write_text(script := TRAINING.format("h = flat"))
    assert "may hold somebody's work" in command("export", "--out", "model.py", "model.py")[1]
    assert command("export", "model.py")[0] == command("export", "model.py")[0] == 0
    (tmp_path / "model_step.py").write_text(edited := "# mine\n" + (tmp_path / "model_step.py").read_text())
    assert command("export", "model.py")[0] == 1
    assert [(tmp_path / name).read_text() for name in ("model.py", "model_step.py")] == [script, edited]


def test_an_op_that_needs_the_script_is_refused_by_name(command, tmp_path):
    (tmp_path / "model.py").write_text(TRAINING.format("h = tf.reshape(tf.py_func(abs, [flat], 'float32'), [5, 12])"))
    status, said = command("export", "model.py")
    assert status == 1 and "'PyFunc' (PyFunc)" in said and "model.py:7" in said
    assert not (tmp_path / "model_step.py").exists()


def test_the_users_text_stays_text(command, tmp_path):
    name = "'''\"\"\" {x}.py"
    line = "h = tf.check_numerics(flat, '\"\\n1/0 {0}')  # \"\"\" ''' \\"
    (tmp_path / name).write_text(TRAINING.format(line))
    assert command("export", "--out", "step.py", name)[0] == 0
    assert len(losses(command("step.py")[1])) == 100

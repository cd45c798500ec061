"""What TensorBoard's own Projector plugin, with no TensorFlow to read checkpoints, serves from our files."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from tensorboard.plugins.projector.projector_plugin import ProjectorPlugin
from werkzeug.test import Client

import minigraph as tf
from minigraph.compat.contrib.tensorboard.plugins import projector

VECTORS = np.random.RandomState(0).randn(3, 8).astype("float32")


@pytest.fixture(autouse=True)
def fresh(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tf.reset_default_graph()
    Path("logs").mkdir()


def served(route, logdir="logs"):
    plugin = ProjectorPlugin(SimpleNamespace(data_provider=None, logdir=logdir))
    response = Client(plugin.get_plugin_apps()[route]).get("/?run=.&name=words")
    assert response.status_code == 200, response.text
    return response.data


def saved(value, path="logs/model", step=None):
    variable = (tf.global_variables() or [tf.Variable(value, name="words")])[0]
    with tf.Session() as sess:
        variable.load(value, sess)
        tf.train.Saver().save(sess, path, step)


def visualize(logdir="logs", tensor_name="words:0", **fields):
    config = projector.ProjectorConfig()
    config.embeddings.add(tensor_name=tensor_name, **fields)
    projector.visualize_embeddings(tf.summary.FileWriter(logdir), config)


@pytest.mark.parametrize("value", [VECTORS, VECTORS * 0 + 2, VECTORS.astype("float64")], ids=["raw", "text", "double"])
def test_saving_first(value):
    saved(value)
    visualize()
    assert served("/tensor") == value.astype("float32").tobytes()


@pytest.mark.parametrize("logdir", ["logs", "logs/train"])
def test_each_later_save_is_shown_but_not_one_elsewhere(logdir):
    visualize(logdir)
    for step in range(2):
        saved(VECTORS + step, step=step)
        saved(-VECTORS, "other/model")
        assert served("/tensor", logdir) == (VECTORS + step).tobytes()


def test_a_save_succeeds_when_the_projectors_file_cannot_be_written():
    visualize()
    Path("logs/projector_0.tensor").mkdir()
    with pytest.warns(UserWarning, match="logs/model was saved, but") as caught:
        saved(VECTORS)
    assert caught[0].filename == __file__
    assert (tf.train.load_variable("logs", "words") == VECTORS).all()


@pytest.mark.parametrize("absolute", [False, True])
@pytest.mark.parametrize(("given", "real"), [("w.tsv", "logs/w.tsv"), ("logs/w.tsv", "logs/w.tsv"), ("w.tsv", "w.tsv")])
def test_labels_are_found_wherever_the_script_put_them(given, real, absolute):
    visualize(metadata_path=str(Path(real).resolve()) if absolute else given)
    Path(real).write_bytes(b"a\nb\nc\n")
    saved(VECTORS)
    assert served("/metadata") == b"a\nb\nc\n"


def test_a_name_that_the_checkpoint_lacks_is_reported():
    visualize(tensor_name="wrods")
    with pytest.warns(UserWarning, match="cannot show 'wrods'"):
        saved(VECTORS)

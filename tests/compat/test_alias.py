"""`import tensorflow` in the spellings that old scripts use, and the errors for what minigraph lacks."""

import functools
import re
import subprocess
import sys
from types import ModuleType

import pytest

import minigraph
from minigraph.compat import alias, mnist
from minigraph.missing import _ADVICE, missing


@pytest.fixture
def tf():
    alias.install()
    import tensorflow

    yield tensorflow
    alias.uninstall()


@pytest.mark.parametrize(
    ("statement", "found", "expected"),
    [
        ("import tensorflow as tf", "tf.Session", "Session"),
        ("import tensorflow", "tensorflow.train.AdamOptimizer", "train.AdamOptimizer"),
        ("from tensorflow import *", "placeholder", "placeholder"),
        ("from tensorflow import nn, matmul", "nn.relu", "nn.relu"),
        ("from tensorflow.nn import relu", "relu", "nn.relu"),
        ("import tensorflow.compat.v1 as tf; tf.disable_v2_behavior()", "tf.nn.relu", "nn.relu"),
        ("from tensorflow.compat import v1", "v1.Variable", "Variable"),
        ("from tensorflow.compat.v1.train import AdamOptimizer", "AdamOptimizer", "train.AdamOptimizer"),
        ("import tensorflow.contrib.layers as L", "L.flatten", "contrib.layers.flatten"),
        ("from tensorflow.contrib import layers", "layers.flatten", "contrib.layers.flatten"),
        ("from tensorflow.contrib.layers import fully_connected as f", "f", "contrib.layers.fully_connected"),
        ("from tensorflow.contrib.layers import *", "xavier_initializer", "contrib.layers.xavier_initializer"),
        ("from tensorflow.python.framework import ops", "ops.reset_default_graph", "reset_default_graph"),
        ("from tensorflow.python.framework.ops import Graph", "Graph", "Graph"),
        ("from tensorflow.python.framework import dtypes", "dtypes.float32", "float32"),
        ("import tensorflow.python.platform", "tensorflow.Session", "Session"),
    ],
)
def test_import_spellings(tf, statement, found, expected):
    names = {}
    exec(statement, names)
    assert eval(found, names) is eval(f"minigraph.{expected}")


@pytest.mark.parametrize(
    "statement",
    [
        "from tensorflow.examples.tutorials.mnist import input_data; read = input_data.read_data_sets",
        "import tensorflow.examples.tutorials.mnist.input_data as data; read = data.read_data_sets",
        "from tensorflow.examples.tutorials import mnist; read = mnist.input_data.read_data_sets",
        "from tensorflow.contrib.learn.python.learn.datasets.mnist import read_data_sets as read",
        "import tensorflow as tf; read = tf.contrib.learn.datasets.mnist.read_data_sets",
    ],
)
def test_ways_to_the_mnist_loader(tf, statement):
    names = {}
    exec(statement, names)
    assert names["read"] is mnist.read_data_sets


@pytest.mark.parametrize("path", alias._HOMES)
def test_every_deep_path_imports(tf, path):
    assert __import__(path, fromlist=["*"]).__all__


def test_version(tf):
    assert tf.__version__ == tf.VERSION == tf.compat.v1.__version__ == "1.15.5"


@pytest.mark.parametrize(
    ("statement", "kind", "message"),
    [
        ("tf.placehodler", AttributeError, r"does not have tf.placehodler. Did you mean tf.placeholder\?"),
        ("tf.session", AttributeError, r"Did you mean tf.Session\?"),
        ("tf.train.AdamOptimiser", AttributeError, r"Did you mean tf.train.AdamOptimizer\?"),
        ("tf.nn.raw_rnn", AttributeError, "does not have tf.nn.raw_rnn. Use a cell"),
        ("tf.compat.v1.image.resize_images", AttributeError, "Pillow"),
        ("tf.acosh", AttributeError, "does not have tf.acosh. It covers"),
        ("tf.nn.conv3d", AttributeError, "does not have tf.nn.conv3d. It covers"),
        ("tf.unsorted_segment_max", AttributeError, "It covers"),
        ("tf.layers.Flatten", AttributeError, "Use this layer's function"),
        ("tf.contrib.layers.embed_sequence", AttributeError, "tf.nn.embedding_lookup"),
        ("tf.fft2d", AttributeError, "minigraph does not have tf.fft2d. It covers"),
        ("from tensorflow.contrib import cudnn_rnn", ImportError, "does not have tf.contrib.cudnn_rnn. Use a cell"),
        ("import tensorflow.contrib.slim as slim", ImportError, "tf.layers"),
        ("from tensorflow.keras.layers import Dense", ImportError, "does not have tf.keras"),
        ("from tensorflow.nn import rellu", ImportError, r"Did you mean tf.nn.relu\?"),
        ("from tensorflow.examples.tutorials.mnist import inputdata", ImportError, r"mnist.input_data\?"),
    ],
)
def test_what_is_missing_says_so(tf, statement, kind, message):
    with pytest.raises(kind, match=message):
        exec(statement, {"tf": tf})


@pytest.mark.parametrize("advice", _ADVICE, ids=lambda advice: _ADVICE[advice].split()[0])
def test_advice_is_for_names_that_we_lack_and_points_to_names_that_we_have(tf, advice):
    def exists(path):
        return functools.reduce(lambda found, name: getattr(found, name, None), path.split("."), tf) is not None

    assert not list(filter(exists, _ADVICE[advice].split()))
    assert all(map(exists, re.findall(r"tf\.(\w+(?:\.\w+)*)", advice)))


def test_probing_for_a_name_still_works(tf):
    assert hasattr(tf, "Session") and hasattr(tf, "contrib")
    assert not hasattr(tf, "keras") and not hasattr(tf.nn, "raw_rnn") and not hasattr(tf, "__wrapped__")
    assert {"Session", "examples"} <= set(dir(tf))


@pytest.mark.parametrize("namespace", ["tf.nn", "minigraph.nn", "tensorflow.nn"])
def test_a_namespace_may_have_any_root(namespace):
    error = missing(namespace, "softmx", ["softmax", "_softmx"])
    assert str(error) == "minigraph does not have tf.nn.softmx. Did you mean tf.nn.softmax?"


def test_the_alias_leaves_minigraph_alone(tf):
    import tensorflow.examples.tutorials.mnist.input_data
    import tensorflow.nn  # noqa: F401

    assert not hasattr(minigraph, "examples")
    assert minigraph.nn.__name__.startswith("minigraph.")


def test_an_imported_tensorflow_is_not_replaced(monkeypatch):
    real = ModuleType("tensorflow")
    monkeypatch.setitem(sys.modules, "tensorflow", real)
    with pytest.raises(RuntimeError, match="Restart"):
        alias.install()
    alias.uninstall()
    assert sys.modules["tensorflow"] is real


def test_load_ext_wins_over_an_installed_tensorflow_until_it_is_unloaded(tmp_path):
    (tmp_path / "tensorflow.py").write_text("__version__ = 'installed'")
    program = """
from IPython import InteractiveShell
shell = InteractiveShell.instance(ipython_dir=".")
for magic in "%load_ext", "%unload_ext":
    shell.run_cell(f"{magic} minigraph\\nimport tensorflow as tf\\nprint(tf.__version__)").raise_error()
"""
    result = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout.split() == ["1.15.5", "installed"], result.stderr

"""What importing minigraph and optim loads, in either order and beside a script's own optim.py."""

import subprocess
import sys

import pytest


def python(code, folder):
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("first", ["import optim", "tf.train"])
def test_a_students_optim_py_and_tf_train_both_work(first, tmp_path):
    (tmp_path / "optim.py").write_text("import minigraph as tf\nmine = tf.train.AdamOptimizer()")
    code = f"import minigraph as tf; {first}; import optim; print(type(optim.mine) is tf.train.AdamOptimizer)"
    assert python(code, tmp_path).stdout.strip() == "True"


@pytest.mark.parametrize("imports", ["optim, minigraph", "minigraph, optim"])
def test_packages_import_in_either_order(imports, tmp_path):
    code = f"import {imports}; print(minigraph.train.AdamOptimizer is optim.AdamOptimizer)"
    assert python(code, tmp_path).stdout.strip() == "True"


def test_import_loads_numpy_only(tmp_path):
    code = "import sys, numpy; before = set(sys.modules); import minigraph; print(*set(sys.modules) - before)"
    loaded = {name.partition(".")[0] for name in python(code, tmp_path).stdout.split()}
    assert loaded - sys.stdlib_module_names == {"minigraph"}

"""The course's lessons run and print what their text says."""

import ast
import functools
import re

import numpy as np
import pytest
from pytest import approx

import minigraph as tf
from minigraph.lessons import catalog, handout
from tests.lessons.test_lessons import NOTEBOOK, numbers, python

FILES = {
    "graph_and_session": ["graph_and_session.png"],
    "variables": ["variables.png"],
    "write_run": [],
    "backprop": ["backprop.html", "backprop.png"],
    "own_op_and_optimizer": ["own_op_and_optimizer.png"],
    "nan_and_none": ["nan_and_none.png"],
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("course")


@pytest.fixture(scope="module")
def printed(out):
    return functools.cache(lambda name: python("-m", "minigraph", "tutorial", name, "--out", out, cwd=out))


def source(name):
    return catalog.find(name).read_text(encoding="utf-8")


def line_of(name, start):
    number = next(number for number, line in enumerate(source(name).splitlines(), 1) if line.startswith(start))
    return f"{catalog.find(name).name}:{number}"


def functions_of(name):
    module = ast.parse(handout.solved(catalog.find(name)))
    module.body = [node for node in module.body if isinstance(node, ast.FunctionDef) and not node.decorator_list]
    namespace = {"np": np, "tf": tf}
    exec(compile(module, name, "exec"), namespace)
    return namespace


def test_graph_and_session(printed):
    text = printed("graph_and_session")
    assert "mul       = Mul(mul/x:0, add:0)" in text
    assert numbers(text, "Width 4") == [12, 14]
    assert "Cost with no price: You must feed a value for placeholder tensor 'price'" in text
    assert numbers(text, "Cost with area fed") == [10, 2, 20]
    assert numbers(text, "noise - noise in one") == [0]
    assert numbers(text, "noise - noise in two") == approx([-0.7191], abs=2e-4)


def test_variables(printed):
    text = printed("variables")
    assert "Before init: Attempting to use uninitialized value count" in text
    assert numbers(text, "After 3 increments") == [3, 0]
    assert numbers(text, r"2 \* count, built after") == [100, 0]
    assert numbers(text, r"2 \* count, made to depend") == [200]
    assert text.count("doubled 0, count 1") == 2
    assert numbers(text, "Built before") == [200, 13]
    assert numbers(text, "Built inside") == [200, 13 + 2 * 200]
    assert "After finalize: Graph is finalized" in text


def test_write_run(printed):
    assert numbers(printed("write_run"), "After 200 runs") == [2, 1]


def test_backprop(printed):
    text = printed("backprop")
    assert numbers(text, "dL/dx =") == approx([4 * np.sin(2) + 4 * np.cos(2)], abs=1e-3)
    assert numbers(text, "The rule of Mul gives a") == approx([np.sin(2)], abs=1e-3)


def test_own_op_and_optimizer(printed):
    text = printed("own_op_and_optimizer")
    assert "'HastyLogCosh' (HastyLogCosh) is wrong" in text
    assert "W b W/HeavyBall b/HeavyBall" in text
    x = np.linspace(0, 4, 40)
    y = 2 * x + 1 + np.random.RandomState(1).normal(0, 0.3, 40)
    y[-8::2] += 15
    assert numbers(text, "Squared error") == approx(np.polyfit(x, y, 1), abs=2e-3)
    W, b = numbers(text, "Log cosh")[:2]
    slopes = np.tanh(W * x + b - y)
    assert [np.mean(slopes * x), np.mean(slopes)] == approx([0, 0], abs=5e-3)  # the loss is least there


def test_nan_and_none(printed):
    text = printed("nan_and_none")
    assert numbers(text, "1. The loss") == approx([np.log(2), 0.059, 60, np.nan], rel=0.02, nan_ok=True)
    assert f"log_q (Log, {line_of('nan_and_none', 'log_q =')})" in text
    assert numbers(text, "Cured: after 200") == [0.02]
    assert "but its gradient is [nan nan]" in text and "distance (Sqrt)" in text
    assert numbers(text, "Cured: the gradient") == [-1, -1]
    assert numbers(text, "3. After 500")[0] > 0.1
    assert "None for W1 and b1" in text and f"{line_of('nan_and_none', 'hard =')}   hard = tf.round(soft)" in text
    assert numbers(text, "Cured: after 500")[0] < 0.01


@pytest.mark.parametrize("name", FILES)
def test_pictures_and_pages_are_saved_and_their_paths_printed(printed, out, name):
    assert re.findall(r"(?m)^Saved (.*)", printed(name)) == [str(out / file) for file in FILES[name]]
    for file in FILES[name]:
        assert (out / file).read_bytes().startswith(b"\x89PNG" if file.endswith("png") else b"<!DOCTYPE")


@pytest.mark.parametrize("name", FILES)
def test_a_lesson_prints_the_same_as_a_notebook(printed, tmp_path, name):
    def results(text):
        """A cell has no file or source, so leave out the lines that quote one, and the widths that follow from it."""
        return [line.split() for line in text.splitlines() if not re.search(r"\.py:\d|<cell>|^Saved|^---", line)]

    assert results(python("-c", NOTEBOOK, catalog.find(name), cwd=tmp_path)) == results(printed(name))


def test_a_copied_lesson_runs_with_plain_python(printed, out, tmp_path):
    handout.copy(catalog.find("backprop"), tmp_path)
    assert python(tmp_path / "12_backprop.py", "--out", out, cwd=tmp_path) == printed("backprop")


@pytest.mark.parametrize("seed", range(20))
def test_the_students_run_and_gradients_agree_with_ours_on_a_tangled_graph(seed):
    my_run, my_gradients = functions_of("write_run")["my_run"], functions_of("backprop")["my_gradients"]
    random = np.random.default_rng(seed)
    M, row, unused = (tf.placeholder(tf.float64, shape) for shape in ([None, 2], [None, 2], []))
    feed = {M: random.normal(size=(2, 2)), row: random.normal(size=(1, 2))}
    moves = [
        tf.matmul,
        tf.multiply,
        lambda a, b: a * row - b,
        lambda a, b: a + tf.reduce_mean(b, axis=1, keepdims=True),
        lambda a, b: tf.concat([tf.split(a, 2)[1], b[:1]], 0),
        lambda a, b: tf.gather(a, [1, 1]) * tf.stop_gradient(b),
    ]
    tensors = [M + row]
    for _ in range(12):
        move, a, b = (items[random.integers(len(items))] for items in (moves, tensors[-2:], tensors))
        tensors.append(tf.sin(move(a, b)))
    *mine, none = my_gradients(tensors[-1], [M, row, unused])
    assert none is None
    expected = tf.Session().run([tensors[-1], *tf.gradients(tensors[-1], [M, row])], feed)
    for actual, wanted in zip(my_run([tensors[-1], *mine], feed), expected, strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=1e-9, atol=1e-12, strict=True)

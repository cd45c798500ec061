"""Lessons 15 to 21 print numbers that support their text. The exact figures are TensorFlow 1.15.5's too."""

import contextlib
import functools
import io
import re
from types import SimpleNamespace

import matplotlib
import numpy as np
import pytest
from pytest import approx

import minigraph as tf
from minigraph.lessons import catalog, handout
from tests.lessons.test_lessons import NAMES, numbers


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    """Runs a lesson with its solutions, once. Gives what it printed, and its names."""

    @functools.cache
    def run(name):
        names, text = {}, io.StringIO()
        matplotlib.use("agg")
        with contextlib.chdir(tmp_path_factory.mktemp(name)), contextlib.redirect_stdout(text), matplotlib.rc_context():
            exec(handout.solved(catalog.find(name)), names)
        return text.getvalue(), SimpleNamespace(**names)

    return run


@pytest.mark.parametrize("name", NAMES[14:21])
def test_a_lesson_saves_one_picture(solved, name):
    text, names = solved(name)
    picture = names.lesson.folder / f"{name}.png"
    assert re.findall(r"(?m)^Saved (.*png)", text) == [str(picture)]
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_softmax(solved):
    text, names = solved("softmax")
    assert numbers(text, "step   0")[0] == approx(np.log(3), abs=0.1)
    assert numbers(text, "step 400") == approx([0.0185, 30, 30], abs=1e-3)
    assert numbers(text, "The long way") == numbers(text, "p - y") == numbers(text, "tf.gradients")
    assert numbers(text, "p - y") == [0.7054, -0.7405, 0.0351]
    assert re.findall(r"dL/d(\w+) by hand agrees", text) == ["W2", "b2", "W1", "b1"]
    assert 0 < abs(names.squared_error_gradient(np.array([0.998, 0.001, 0.001]), [0, 1, 0])).max() < 0.01


def test_vanishing_gradients(solved):
    text, names = solved("vanishing_gradients")
    for stddev, at_the_input in [("1", 1e17), ("0.14", 1), ("0.01", 1e-23)]:
        predicted, measured, size = numbers(text, f"relu, stddev {stddev} ")
        assert measured == approx(predicted, rel=0.01) and size == approx(at_the_input, rel=0.1, abs=0)
    predicted, measured, _ = numbers(text, "sigmoid, stddev 0.14")
    assert 0.8 * predicted < measured < predicted
    for sizes in map(np.log10, names.sizes.values()):  # straight on a log scale
        assert sizes == approx(np.linspace(sizes[0], sizes[-1], 21), abs=0.3)
    assert names.gradient_sizes(tf.sigmoid, 0.4)[0] ** (1 / 20) == approx(0.6, abs=0.05)


def test_through_time(solved):
    text, names = solved("through_time")
    assert numbers(text, "In 300 steps") == approx([0.3874, 0.0016], abs=2e-4)
    parts = [numbers(text, f"The part .* time {t}:")[0] for t in (3, 2, 1)]
    assert parts == [-0.1491, 0.0153, 0.0191]
    assert numbers(text, "tf.gradients gives") == numbers(text, "Through dynamic_rnn") == approx([sum(parts)], abs=2e-4)
    assert numbers(text, "The same ops on 50") == [16, 50, 4]
    assert numbers(text, "Plain") == approx([1.11, 0.639, 0.654, 3.624], abs=2e-3)
    assert numbers(text, "Clipped") == [1.11, 1.1, 1.044, 0]
    assert np.all(np.diff(names.savings_loss(names.clipped)) < 1e-9)  # it walks down


def test_loss_surface(solved):
    text, names = solved("loss_surface")
    for rate in (0.01, 0.038, 0.042):
        assert numbers(text, f"Rate {rate}") == approx([-4 * (1 - rate) ** 60, (1 - 50 * rate) ** 60], 1e-4, 1e-3)
    assert numbers(text, "Adam")[:2] == [0.25, -0.25]
    assert max(numbers(text, "Momentum")[2], numbers(text, "Adam")[2]) < 1e-6 < 0.05 < numbers(text, "Descent")[2]

    def turned(a, b):
        return names.valley((a + b) / 2**0.5, (a - b) / 2**0.5)

    for rate, falls in [(0.038, True), (0.042, False)]:
        path = names.walk(functools.partial(tf.train.GradientDescentOptimizer, rate), turned)
        assert (turned(*path[-1]) < turned(*path[0])) == falls
    path = names.walk(lambda: tf.train.AdamOptimizer(0.25), turned)
    assert path[1].sum() == approx(path[0].sum())  # a + b is the place along the valley


def test_forward_and_reverse(solved):
    text, _ = solved("forward_and_reverse")
    for inputs, outputs in [(20, 1), (20, 20), (1, 20)]:
        run = 50 * (inputs + 50 + outputs)
        assert numbers(text, f"{inputs} +{outputs} ") == [run, run * (1 + inputs), run * (1 + outputs)]
    assert numbers(text, "A pass for each row") == numbers(text, "tf.hessians") == [4, 6, 6, 12]
    assert numbers(text, "tf.gradients twice") == [4 + 6, 6 + 12]


def test_getting_data(solved):
    text, names = solved("getting_data")
    assert numbers(text, "Feeds") == numbers(text, "Queues") == numbers(text, "tf.data") == approx([15, 2.942801])
    assert "no batch ever comes" in text
    assert numbers(text, "In one run") == [0, 1, 2, 0, 10, 20]
    assert numbers(text, "In two runs") == [3, 4, 5, 60, 70, 80]
    for size, counts in [(10, [60, 0, 0]), (100, [47, 13, 0]), (300, [19, 19, 22])]:
        assert numbers(text, rf"shuffle\({size}\).*60:") == counts
        assert max(names.orders[size] - np.arange(300)) < size


def test_save_and_freeze(solved):
    text, names = solved("save_and_freeze")
    assert numbers(text, "Trained") == numbers(text, "With the checkpoint") == approx([100], abs=0.01)
    assert numbers(text, "The graph alone") == approx([1.193], abs=2e-3)
    assert numbers(text, "From that one file") == [*numbers(text, "Trained"), 0]
    assert set(names.saved) == {"W", "W/Adam", "W/Adam_1", "b", "b/Adam", "b/Adam_1", "beta1_power", "beta2_power"}
    assert [node.name for node in names.frozen.node] == ["x", "W", "W/read", "b", "b/read", "MatMul", "prediction"]
    for file, has_weights in [("model.meta", False), ("model.data-00000-of-00001", True), ("frozen.pb", True)]:
        assert (names.saved["W"].tobytes() in (names.folder / file).read_bytes()) == has_weights


@pytest.mark.parametrize(
    ("name", "right", "wrong", "hint"),
    [
        ("softmax", "scores - scores.max()", "scores", "exp(1000) is inf"),
        ("vanishing_gradients", "1 + alpha**2", "1 + alpha", "with alpha 0.5"),
        ("through_time", "balances[:-1]", "balances[1:]", "from before that turn"),
        ("through_time", "max(norm, limit)", "norm", "stays as it is"),
        ("loss_surface", "2 / (flat + steep)", "1 / steep", "a higher rate"),
        ("loss_surface", "2 / (flat + steep)", "2 / steep", "a lower rate"),
        ("forward_and_reverse", "-t * top", "t * top", "input 1"),
        ("getting_data", ".batch(size).repeat(epochs)", ".repeat(epochs).batch(size)", "came in batches of"),
        ("getting_data", ".shuffle(len(examples)).batch(size)", ".batch(size).shuffle(3)", "not right yet"),
        ("getting_data", "shuffle(len(examples))", "shuffle(size)", "buffer large enough"),
        ("save_and_freeze", '.lstrip("^")', "", "KeyError: '^a'"),
    ],
)
@pytest.mark.filterwarnings("ignore:overflow")
def test_a_check_catches_the_usual_mistake(name, right, wrong, hint, tmp_path, monkeypatch, capsys):
    source = handout.solved(catalog.find(name))
    assert source.count(right) == 1
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("minigraph.lessons.Lesson.show", lambda lesson, figure: matplotlib.pyplot.close(figure))
    matplotlib.use("agg")
    with matplotlib.rc_context():
        exec(source.replace(right, wrong), {})
    assert hint in capsys.readouterr().out

"""`minigraph homework` and `minigraph grade`, with the mistakes that students make."""

import json
import re
import runpy
from pathlib import Path

import pytest

from minigraph import debug
from tests.debug.test_export import CONVOLUTION, PLAIN, TRAINING, command  # noqa: F401

NET = """
import numpy as np, minigraph as tf
x, labels = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.float32, [None, 3])
W1, b1 = tf.Variable(tf.random_normal([3, 4], seed=1)), tf.Variable(tf.zeros([4]))
W2, b2 = tf.Variable(tf.zeros([4, 4])), tf.Variable(tf.zeros([3]))
W3 = tf.Variable(tf.random_normal([4, 3], seed=2))
z = tf.matmul(x, W1) + b1
h = tf.sigmoid(z)
mixed = tf.matmul(h, W2) + h
logits = tf.matmul(mixed, W3) + b2
loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(labels=labels, logits=logits))
with tf.Session() as sess:
    train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
    sess.run(tf.global_variables_initializer())
    sess.run(train, {x: np.sin(np.arange(18)).reshape(6, 3), labels: np.eye(3)[[0, 1, 2, 2, 1, 0]]})
"""
RNN = """
import numpy as np, minigraph as tf
xs = tf.placeholder(tf.float32, [4, 5, 2])
U, W = tf.Variable(tf.random_normal([2, 3], seed=1)), tf.Variable(tf.random_normal([3, 3], seed=2))
last = tf.foldl(lambda h, x: tf.tanh(x @ U + h @ W), xs, tf.zeros([5, 3]))
loss = tf.reduce_sum(last * last)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    sess.run(tf.gradients(loss, [U, W]), {xs: np.sin(np.arange(40)).reshape(4, 5, 2)})
"""


@pytest.fixture
def homework(command):  # noqa: F811
    def write(script, *options):
        Path("model.py").write_text(script)
        status, said = command("homework", "--out", "hw", *options, "model.py")
        assert status == 0, said
        return Path("hw/backprop.py").read_text(), Path("hw/solution.py").read_text()

    return write


def graded(text, *edits):
    """With no solution and no script anywhere near."""
    for old, new in edits:
        assert old in text, text
        text = text.replace(old, new, 1)
    Path("elsewhere").mkdir(exist_ok=True)
    Path("elsewhere/backprop.py").write_text(text)
    return debug.grade("elsewhere/backprop.py")


def blamed(grade):
    return [(mark.name, mark.mistake) for mark in grade.marks if mark.status != "right"]


@pytest.mark.parametrize("model", [*PLAIN.values(), CONVOLUTION])
def test_the_solution_is_right_and_the_sheet_is_blank(homework, model):
    sheet, _ = homework(TRAINING.format(model))
    assert debug.grade("hw/solution.py")
    assert {mark.status for mark in debug.grade("hw/backprop.py").marks} == {"blank"}
    assert "(p - " not in sheet and ".T @" not in sheet


@pytest.mark.parametrize(
    ("old", "new", "name", "mistake"),
    [
        ("mixed.T @ d_logits", "mixed @ d_logits", "d_W3", "transpose"),
        ("d_mixed @ W2.T", "d_mixed @ W2", "d_h", "transpose"),  # square, and zero on the sheet
        ("x.T @ d_z", "np.dot(x, d_z)", "d_W1", "transpose"),
        ("h.T @ d_mixed", "d_mixed.T @ h", "d_W2", "order"),
        ("d_logits.sum(axis=0)", "d_logits", "d_b2", "sum"),
        ("d_z.sum(axis=0)", "np.sum(d_z, axis=1)", "d_b1", "sum"),
        ("d_z.sum(axis=0)", "d_z.mean(axis=0)", "d_b1", "factor"),
        ("d_h = d_h + ", "d_h = ", "d_h", "fan-out"),
        ("d_h = d_mixed", "d_h = -d_mixed", "d_h", "sign"),  # in the first of two parts
        ("(p - labels)", "(labels - p)", "d_logits", "sign"),
        ("(1 - h)", "(1 + h)", "d_z", "sign"),
        ("d_cross_entropy[:, None] * (p - labels)", "p - labels", "d_logits", "factor"),
        ("np.full(6, 1 / 6, np.float32)", "np.ones(6)", "d_cross_entropy", "factor"),
        ("d_h * h * (1 - h)", "d_h * z * (1 - z)", "d_z", "saved value"),
        ("mixed.T @ d_logits", "h.T @ d_logits", "d_W3", "saved value"),
        ("x.T @ d_z", "x.T @ d_h", "d_W1", "gradient"),
        ("d_h * h * (1 - h)", "h * (1 - h)", "d_z", "chain rule"),
        ("d_z.sum(axis=0)", "np.array([0.1, 0.2, 0.3, 0.4])", "d_b1", "numbers"),
    ],
)
def test_one_slip_costs_one_line_and_is_named(homework, old, new, name, mistake):
    solution = homework(NET)[1]
    grade = graded(solution, (old, new))
    assert blamed(grade) == [(name, mistake)] and not grade
    (mark,) = [mark for mark in grade.marks if mark.name == name]
    assert old in solution.splitlines()[mark.line - 1] and old not in str(grade)


def test_any_correct_formula_is_accepted(homework):
    assert graded(
        homework(NET)[1],
        ("d_logits = d_cross_entropy[:, None] * (p - labels)", "d_logits = p\n    d_logits -= labels; d_logits /= 6"),
        ("d_b2 = d_logits.sum(axis=0)", "d_b2 = 0\n    for row in d_logits:\n        d_b2 = d_b2 + row"),
        ("mixed.T @ d_logits", "np.einsum('ni,nj->ij', mixed, d_logits)"),
        ("d_z = d_h * h * (1 - h)", "slope = mine(z); print(slope)\n    d_z = slope * d_h"),
        ("def backprop", "def mine(z):\n    return np.exp(-z) / (1 + np.exp(-z)) ** 2\ndef backprop"),
    )


def test_adding_to_a_shared_array_is_wrong_only_if_the_other_name_is_still_needed(homework):
    solution, in_place = homework(NET)[1], ("d_h = d_h + ", "d_h += ")
    assert graded(solution, in_place)
    later = [("d_W2 = h.T @ d_mixed", "pass"), ("    d_z = ", "    d_W2 = h.T @ d_mixed\n    d_z = ")]
    assert blamed(graded(solution, in_place, *later)) == [("d_h", "shared array")]


def test_the_sheets_own_numbers_fail_when_pasted(homework):
    solution, sheet = homework(NET)[1], runpy.run_path("hw/solution.py")
    numbers = sheet["backprop"](**sheet["FEEDS"], **sheet["VARIABLES"])[1]["d_W1"].tolist()
    assert [name for name, _ in blamed(graded(solution, ("x.T @ d_z", f"np.array({numbers})")))] == ["d_W1"]


def test_a_loop_is_graded_turn_by_turn(homework):
    solution = homework(RNN)[1]
    assert blamed(graded(solution, ("d_W += ", "d_W = "))) == [("d_W", "fan-out")]
    assert blamed(graded(solution, ("@ W.T", "@ W"))) == [("d_h", "transpose")]
    assert "Keep each of" in graded(solution, ("reversed(range(4))", "range(4)")).problem


@pytest.mark.parametrize(
    ("new", "said", "score"),
    [
        ("x.T @ d_zz", "NameError: name 'd_zz' is not defined", -1),
        ("exit()", "SystemExit", -1),
        ("None", "should be an array", -1),
        ("...", "still blank", -1),
        ("x.T @ (d_z", "Python cannot read line", 0),
    ],
)
def test_what_cannot_run_gets_a_plain_message_with_its_line(homework, new, said, score):
    solution = homework(NET)[1]
    line = solution[: solution.index("x.T @ d_z")].count("\n") + 1
    grade = graded(solution, ("x.T @ d_z", new))
    assert said in str(grade) and f"line {line}" in str(grade) and grade.score == score % len(grade.marks)


def test_only_and_seed(homework, command):  # noqa: F811
    sheet, _ = homework(NET, "--only", "d_W1", "b2", "--seed", "1")
    assert re.findall(r"(\w+) = \.\.\.", sheet) == ["d_b2", "d_W1"]
    assert graded(sheet, ("d_b2 = ...", "d_b2 = d_logits.sum(0)"), ("d_W1 = ...", "d_W1 = x.T @ d_z"))
    feeds = [homework(NET, "--seed", seed)[0].partition("FEEDS")[2].partition("#")[0] for seed in "112"]
    assert feeds[0] == feeds[1] != feeds[2]
    assert "Did you mean d_W1?" in command("homework", "--only", "dW1", "model.py")[1]


def test_the_command_and_its_json(homework, command):  # noqa: F811
    _, solution = homework(NET)
    assert command("grade", "hw/solution.py")[0] == 0
    Path("hw/backprop.py").write_text(solution.replace("x.T @ d_z", "-x.T @ d_z; print('noise')"))
    status, printed = command("grade", "--json", "hw/backprop.py")
    scores = json.loads(printed)
    assert (status, scores["passed"], scores["out_of"] - scores["score"]) == (1, False, 1)
    assert scores["gradients"][-1] | {"line": 0} == {
        "name": "d_W1",
        "status": "wrong",
        "line": 0,
        "mistake": "sign",
        "message": "A sign is wrong.",
    }
    assert command("homework", "--out", "hw", "model.py")[0] == 1  # the student has written on it


def test_a_teachers_key_overrules_the_sheets(homework):
    easy, _ = homework(NET, "--only", "b2")
    assert graded(easy, ("d_b2 = ...", "d_b2 = d_logits.sum(0)"), ("x.T @ d_z", "W1"))
    homework(NET)
    assert blamed(debug.grade("elsewhere/backprop.py", "hw/solution.py")) == [("d_W1", None)]
    assert "GRADER_KEY" in graded(easy, ('KEY = """\n', 'KEY = """\nAAAA')).problem


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-8", "\r"), ("utf-16", "\n")])
def test_a_file_as_editors_save_it(homework, encoding, ending):
    Path("saved.py").write_text(homework(NET)[1].replace("    ", "\t"), encoding, newline=ending)
    grade = debug.grade("saved.py")
    assert "Save it as UTF-8" in grade.problem if encoding == "utf-16" else grade


def test_a_function_from_a_notebook(homework):
    Path("cell.py").write_text(homework(NET)[1].replace("x.T @ d_z", "x @ d_z"))
    assert blamed(debug.grade(runpy.run_path("cell.py")["backprop"])) == [("d_W1", "transpose")]

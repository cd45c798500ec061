"""What holds for every lesson: its stubs are open, its solutions are right, and any of its cells can be run again."""

import re

import pytest

from minigraph.cli import main
from minigraph.lessons import catalog, handout
from tests.lessons.test_lessons import python

every_lesson = pytest.mark.parametrize("script", catalog.scripts(), ids=catalog.name)

# Runs each cell twice, and then all from last to first, so that each meets what the later ones left behind.
AGAIN = """
import json, pathlib, sys
cells = json.loads(pathlib.Path(sys.argv[1]).read_text(encoding="utf-8"))["cells"]
cells = [cell for cell in cells if cell["cell_type"] == "code"]
namespace = {"__name__": "__main__"}
for cell in [cell for cell in cells for _ in range(2)] + cells[::-1]:
    exec(compile(cell["source"], f"<cell that starts {cell['source'][:60]!r}>", "exec"), namespace)
"""


def verdicts(text):
    return re.findall(r"(?m)^Exercise (\d+) is (open|right|not right yet)", text)


def checked(script):
    """The numbers of the exercises that have a check."""
    return re.findall(r"(?m)^@exercise\((\d+)\)", script.read_text(encoding="utf-8"))


@every_lesson
def test_a_lesson_ends_with_exercises_and_holds_no_solution(script):
    source = script.read_text(encoding="utf-8")
    lesson, exercises = source.split("\n# ## Exercises\n")
    numbers = re.findall(r"(?m)^# \*\*(\d+)\.\*\*", exercises)
    assert len(numbers) >= 2 and numbers == [str(number + 1) for number in range(len(numbers))]
    assert checked(script) and set(checked(script)) <= set(numbers)
    assert catalog.title(script) and "NotImplementedError" not in lesson
    assert not re.search(r"(?m)^ +raise NotImplementedError", handout.solved(script))


@every_lesson
def test_the_stubs_are_open(script, tmp_path):
    text = python("-m", "minigraph", "tutorial", script.stem, cwd=tmp_path)
    assert verdicts(text) == [(number, "open") for number in checked(script)], text


@every_lesson
def test_a_stub_that_only_returns_is_wrong(script, tmp_path):
    source = script.read_text(encoding="utf-8").replace("raise NotImplementedError", "return")
    (tmp_path / script.name).write_text(source, encoding="utf-8")
    text = python(script.name, cwd=tmp_path)
    assert verdicts(text) == [(number, "not right yet") for number in checked(script)], text


@every_lesson
def test_the_solutions_are_right_and_any_cell_can_be_run_again(script, tmp_path):
    handout.copy(script, tmp_path, notebook=True, solutions=True)
    text = python("-c", AGAIN, f"{script.stem}_solved.ipynb", cwd=tmp_path)
    assert sorted(verdicts(text)) == sorted([(number, "right") for number in checked(script)] * 3), text


LEVEL_BY_LEVEL = "(ops := [y.op]) and ([ops.extend(x.op for x in op.inputs if x.op not in ops) for op in ops] and ops)"


@pytest.mark.parametrize(
    ("name", "right", "instead", "said"),
    [
        ("cost_curve", "value - nudge})) / (2 * nudge)", "value})) / nudge", "2 is right"),
        ("descent_by_hand", "2 * tf.reduce_mean(error)", "tf.reduce_mean(error)", "the slope along b is wrong"),
        ("linear_regression", "sess.run(cost) >=", "sess.run([cost, train])[0] >=", "it stops at a cost of"),
        ("graph_and_session", "first + second,", "first + first,", "How many random ops"),
        ("variables", "b, tf.assign_add(a, b))", "b, a), a.assign_add(b)", "with an edge between"),
        ("write_run", ", **op.attrs)\n        for", ")\n        for", "in my_run, line"),
        ("write_run", "values.setdefault(tensor, value)", "values[tensor] = value", "the feed must win"),
        ("backprop", "sums[x] + part if x in sums else part", "part", "x is used twice"),
        ("backprop", "reversed(y.graph.get_operations())", LEVEL_BY_LEVEL, "paths of unequal length"),
        ("backprop", "zip(op.inputs, parts)", "dict(zip(op.inputs, parts)).items()", "One tensor is both inputs"),
        ("backprop", "if op.definition.elementwise", "if False", "Do you unbroadcast?"),
        ("own_op", "grad * tf.clip_by_value", "tf.clip_by_value", "the gradient that comes in"),
        ("nan_and_none", "tf.where(p > 0, p, tf.ones_like(p))", "p + 1e-12", "Is p left exact?"),
    ],
)
def test_what_a_check_says_of_another_answer(tmp_path, name, right, instead, said):
    source = handout.solved(catalog.find(name))
    assert source.count(right) == 1
    (tmp_path / "mine.py").write_text(source.replace(right, instead), encoding="utf-8")
    assert said in python("mine.py", cwd=tmp_path)


def test_copies_are_valid_notebooks_and_never_replace_a_students_work(tmp_path, capsys):
    nbformat = pytest.importorskip("nbformat")
    (tmp_path / "12_backprop.ipynb").write_text("my work")
    assert main(["tutorial", "--copy", str(tmp_path), "--notebooks"]) == 0
    assert main(["tutorial", "11", "--copy", str(tmp_path), "--notebooks", "--solutions"]) == 0
    assert "Kept" in capsys.readouterr().out and (tmp_path / "12_backprop.ipynb").read_text() == "my work"
    (tmp_path / "12_backprop.ipynb").unlink()
    assert len(list(tmp_path.iterdir())) == len(catalog.scripts())
    for path in tmp_path.iterdir():
        notebook = nbformat.read(path, as_version=4)
        nbformat.validate(notebook)
        assert notebook.cells[0].source.startswith("# ") and notebook.cells[0].cell_type == "markdown"
        has_stubs = any("raise NotImplementedError\n" in cell.source for cell in notebook.cells)
        assert has_stubs != ("solved" in path.name)

"""What holds for every lesson: its stubs are open, its solutions are right, and any of its cells can be run again."""

import re

import pytest

from minigraph.lessons import catalog, handout
from tests.lessons.test_lessons import python

SCRIPTS = [script for script in catalog.scripts() if "@exercise" in script.read_text(encoding="utf-8")]
every_lesson = pytest.mark.parametrize("script", SCRIPTS, ids=catalog.name)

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

"""The `minigraph` command. `minigraph run` is compared with `python` itself."""

import subprocess
import sys

import pytest

from minigraph import __version__
from minigraph.cli import main
from minigraph.lessons import catalog

SCRIPTS = {
    "identity": "import sys, __main__\nprint(sys.argv, sys.path[0], __name__, __file__, __spec__, __package__)\n"
    "print(vars(__main__) is globals())",
    "sibling": "import helper; print(helper.VALUE)",
    "exit with a number": "import sys; sys.exit(3)",
    "exit with nothing": "raise SystemExit",
    "exit with a message": "import sys; sys.exit('no data')",
    "exception": "def f():\n    return 1 / 0\ntry:\n    f()\nexcept Exception as e:\n    raise KeyError('k') from e",
    "syntax error": "print 'Python 2'",
    "own excepthook": "import sys\nsys.excepthook = lambda kind, *_: print(kind)\nraise ValueError",
    "atexit": "import atexit, pickle, sys\nclass Point: pass\n"
    "atexit.register(lambda: print(sys.argv, len(pickle.dumps(Point()))))",
    "a late thread": "import threading\nVALUE = 5\nthreading.Timer(0.05, lambda: print(VALUE)).start()",
    "declared encoding": "# coding: latin-1\nprint(ascii('caf\xe9'))",
    "standard input": "print(input().upper())",
}


def run(*args, cwd):
    result = subprocess.run([sys.executable, *args], cwd=cwd, capture_output=True, text=True, input="typed\n")
    return result.returncode, result.stdout, result.stderr


@pytest.mark.parametrize("case", SCRIPTS)
def test_run_does_what_python_does(tmp_path, case):
    (tmp_path / "week 1").mkdir()
    (tmp_path / "week 1" / "helper.py").write_text("VALUE = 42")
    (tmp_path / "week 1" / "script.py").write_text(SCRIPTS[case] + "\n", encoding="latin-1")
    words = [str((tmp_path / "week 1" / "script.py").relative_to(tmp_path)), "--", "--help", "-x", "a b"]
    assert run("-m", "minigraph", "run", *words, cwd=tmp_path) == run(*words, cwd=tmp_path)


def test_ctrl_c_gives_the_shell_status_for_it(tmp_path):
    (tmp_path / "script.py").write_text("raise KeyboardInterrupt")
    status, _, errors = run("-m", "minigraph", "run", "script.py", cwd=tmp_path)
    assert status == 130
    assert errors.endswith("KeyboardInterrupt\n") and "launcher" not in errors


def test_a_missing_script(tmp_path, capsys):
    assert main(["run", str(tmp_path / "absent.py")]) == 2
    assert "absent.py: No such file" in capsys.readouterr().err


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"minigraph {__version__}\n"


def test_no_command_prints_help(capsys):
    assert main([]) == 0
    assert {"tutorial", "run", "debug", "explain"} <= set(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["train"], "invalid choice"),
        (["run"], "required: script"),
        (["tutorial", "calculus"], "there is no lesson 'calculus'"),
        (["tutorial", "hand"], "could be any of: descent_by_hand, by_hand_against_autodiff"),
        (["tutorial", "11", "--solutions"], "need --copy DIR"),
        (["tutorial", "--typo"], "unrecognized arguments: --typo"),
    ],
)
def test_mistakes_are_named(capsys, words, message):
    with pytest.raises(SystemExit) as stop:
        main(words)
    assert stop.value.code == 2
    assert message in capsys.readouterr().err


def test_tutorial_lists_every_script(capsys):
    assert main(["tutorial"]) == 0
    listed = [line.split()[:2] for line in capsys.readouterr().out.splitlines() if line[:2].isdigit()]
    assert ["08", "polynomial"] in listed
    assert ["_".join(words) for words in listed] == [script.stem for script in catalog.scripts()]


@pytest.mark.parametrize("wanted", ["5", "05", "noisy_line", "Noisy-Line", "noisy", "tutorials/05_noisy_line.py"])
def test_ways_to_name_a_lesson(wanted):
    assert catalog.find(wanted).name == "05_noisy_line.py"


def test_a_lesson_has_its_own_options(tmp_path):
    status, text, _ = run("-m", "minigraph", "tutorial", "insurance", "--help", cwd=tmp_path)
    assert status == 0 and "--csv FILE" in text
    status, _, errors = run("-m", "minigraph", "tutorial", "polynomial", "--csv", "mine.csv", cwd=tmp_path)
    assert status == 2 and "unrecognized arguments: --csv" in errors


def test_copy_keeps_a_students_edits(tmp_path, capsys):
    edited = tmp_path / "08_polynomial.py"
    edited.write_text("my work")
    assert main(["tutorial", "--copy", str(tmp_path)]) == 0
    assert f"Kept {edited}" in capsys.readouterr().out
    assert edited.read_text() == "my work"
    assert sorted(path.name for path in tmp_path.iterdir()) == [script.name for script in catalog.scripts()]


def test_run_gives_old_scripts_the_numpy_that_they_knew(tmp_path):
    script = "import numpy as np, tensorflow as tf\nprint(tf.Session().run([tf.constant(3.0)]), np.zeros(1, np.int))"
    (tmp_path / "old.py").write_text(script)
    assert run("-m", "minigraph", "run", "old.py", cwd=tmp_path) == (0, "[3.0] [0]\n", "")


def test_a_notebook_is_not_taken_for_a_script(tmp_path):
    (tmp_path / "old.ipynb").write_text('{"cells": []}')
    status, _, errors = run("-m", "minigraph", "run", "old.ipynb", cwd=tmp_path)
    assert status == 2 and "%load_ext minigraph" in errors

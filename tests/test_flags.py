"""tf.flags and tf.app.run. Flags are global, so each program has a process of its own."""

import subprocess
import sys

import pytest

DEFINITIONS = """
import minigraph as tf
FLAGS = tf.app.flags.FLAGS
tf.flags.DEFINE_integer("steps", 5, "How many steps.")
tf.flags.DEFINE_string(flag_name="log_dir", default_value="logs", docstring="Where to write.")
tf.flags.DEFINE_bool("train", True, "Whether to train.")
"""
MAIN = "def main(argv):\n    print(FLAGS.steps, argv[1:])\n    return STATUS\n"


@pytest.fixture
def run(tmp_path):
    def run(program, *arguments):
        (tmp_path / "script.py").write_text(program)
        return subprocess.run([sys.executable, "script.py", *arguments], cwd=tmp_path, capture_output=True, text=True)

    return run


def test_reading_a_flag_parses_and_passes_over_unknown_arguments(run):
    program = "print(FLAGS.steps, FLAGS.log_dir, FLAGS.train); FLAGS.steps += 1; del FLAGS.train\n"
    program += (
        "print(FLAGS['steps'].value, FLAGS.flag_values_dict()['steps'], 'train' in FLAGS, 'steps' in list(FLAGS))"
    )
    done = run(DEFINITIONS + program, "--steps", "7", "--other=1", "--notrain")
    assert done.stdout.split() == ["7", "logs", "False", "8", "8", "False", "True"], done.stderr


@pytest.mark.parametrize(
    ("argument", "status", "message"),
    [("--other", 3, "5 ['--other']"), ("--steps=x", 1, "--steps=x"), ("--help", 1, "How many steps.")],
)
def test_app_run(run, argument, status, message):
    done = run(DEFINITIONS + MAIN + "STATUS = 3; tf.app.run()", argument)
    assert done.returncode == status and message in done.stdout + done.stderr


def test_a_script_may_not_define_a_flag_twice(run):
    assert "DuplicateFlagError" in run(DEFINITIONS * 2).stderr


def test_a_notebook_may_run_a_cell_again_and_keeps_its_kernels_arguments_to_itself(run):
    cells = [DEFINITIONS + MAIN + "STATUS = None; tf.app.run()", DEFINITIONS.replace("5", "6") + "tf.app.run()"]
    program = f"""
from IPython import InteractiveShell
shell = InteractiveShell.instance(ipython_dir=".")
shell.kernel = object()
for cell in {cells!r}:
    shell.run_cell(cell).raise_error()
"""
    done = run(program, "-f", "kernel.json", "--steps=9")
    assert (done.returncode, done.stdout.splitlines()) == (0, ["5 []", "6 []"]), done.stderr

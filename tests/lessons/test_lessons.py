"""Every lesson runs as a user would run it. The expected figures are TensorFlow 1.15.5's, from the same scripts."""

import functools
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

from minigraph.lessons import catalog, load_iris

NAMES = [catalog.name(script) for script in catalog.scripts()]

# Runs a script cell by cell, as a kernel does: with no __file__, and with the kernel's own arguments.
NOTEBOOK = """
import pathlib, sys
cells = pathlib.Path(sys.argv[1]).read_text(encoding="utf-8").split("\\n# %%")
sys.argv = ["ipykernel_launcher.py", "-f", "kernel-1.json"]
namespace = {"__name__": "__main__"}
for cell in cells:
    exec(compile("#" + cell, "<cell>", "exec"), namespace)
"""


def python(*args, cwd, **env):
    env = {
        **os.environ,
        "MPLBACKEND": "agg",
        "PYTHONIOENCODING": "utf-8",
        "PYTHONWARNINGS": "error::RuntimeWarning",
        **env,
    }
    result = subprocess.run([sys.executable, *map(str, args)], cwd=cwd, env=env, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("lessons")


@pytest.fixture(scope="module")
def printed(out):
    return functools.cache(lambda name: python("-m", "minigraph", "tutorial", name, "--out", out, cwd=out))


def numbers(text, start):
    """The numbers after `start`, on the last line that begins with it."""
    rest = re.findall(rf"(?m)^ *{start}(.*)", text)[-1]
    return [float(number) for number in re.findall(r"-?\d+\.?\d*(?:e[-+]\d+)?|\bnan\b|\binf\b", rest)]


def test_cost_curve(printed):
    assert numbers(printed("cost_curve"), "W -3.0") == approx([16 * 14 / 3], abs=1e-3)
    assert numbers(printed("cost_curve"), "Lowest cost") == [0, 1]


def test_descent_by_hand(printed):
    assert numbers(printed("descent_by_hand"), "step  0") == approx([13.028295, -0.670861], rel=1e-5)
    assert numbers(printed("descent_by_hand"), "step 50") == approx([0.000724, 0.987546], abs=2e-6)


def test_by_hand_against_autodiff(printed):
    text = printed("by_hand_against_autodiff")
    assert "gradient for by_hand:0: None" in text
    for step, weight in [(1, 4.6266665), (10, 2.5015385), (100, 1.0002222)]:
        assert numbers(text, f"step {step:3d} ") == [weight, weight]


def test_linear_regression(printed):
    constants, placeholders = printed("linear_regression").split("With placeholders")
    assert numbers(constants, "step    0") == approx([13.005107, -0.495796, -0.401563], rel=1e-5)
    assert numbers(placeholders, "step    0") == approx([16.451134, -0.495796, -0.401563], rel=1e-5)
    assert numbers(placeholders, r"Prediction for \[5\]") == approx([4.9767785], rel=1e-5)
    assert numbers(placeholders, r"Prediction for \[1.8, 3.2\]") == approx([1.8040301, 3.1921074], rel=1e-5)


def test_noisy_line(printed):
    assert numbers(printed("noisy_line"), "step 20") == approx([0.001378, 0.105896, 0.205874], abs=2e-6)


def test_insurance(printed):
    text = printed("insurance")
    assert "generated" in text
    assert numbers(text, "Raw numbers") == approx([3.33305, 31.32056], rel=1e-4)
    assert "descent crawled" in text
    assert numbers(text, "Standard units") == approx([3.27896, 33.76271], rel=1e-5)
    assert numbers(text, "Least squares") == approx([3.27896, 33.76271], rel=1e-5)


@pytest.mark.parametrize(
    ("x_scale", "x_shift", "y_scale", "outcome"),
    [
        (1e3, 0, 1e6, "blew up: each step overshoots"),
        (1, 1.7e9, 1, "blew up: each step overshoots"),
        (1, 0, 1e60, "blew up: they are too large for float32"),
        (1e-6, 0, 1e-30, "crawled"),
        (1e3, 0, 0, "arrived"),
    ],
)
def test_insurance_fits_data_on_any_scale(tmp_path, x_scale, x_shift, y_scale, outcome):
    x, y = np.array([1.0, 2, 3, 4, 5]) * x_scale + x_shift, np.array([2.0, 5, 5, 9, 9]) * y_scale
    rows = "".join(f"{a};{b}\n".replace(".", ",") for a, b in zip(x, y))
    (tmp_path / "mine.csv").write_text("År $^$;Pris $_$\n" + rows, encoding="utf-8")
    text = python("-m", "minigraph", "tutorial", "insurance", "--csv", "mine.csv", cwd=tmp_path)
    slope = 1.8 * y_scale / x_scale
    assert f"On the raw numbers, descent {outcome}" in text
    assert numbers(text, "Standard units") == approx([slope, y.mean() - slope * x.mean()], rel=1e-3, abs=0)


def test_iris_learning_rates(printed):
    text = printed("iris_learning_rates")
    assert numbers(text, "10 ") == approx([np.inf, 6.51442e37, 1.5925e16, 40.026], rel=1e-3)
    assert numbers(text, "1000 ") == approx([np.nan, np.nan, np.nan, 6.31133], rel=1e-4, nan_ok=True)
    assert numbers(text, "Rate 0.0001") == approx([0.41426, -0.35631], abs=1e-4)


def test_iris_has_fishers_measurements():
    assert load_iris().shape == (150, 4)
    assert load_iris().sum(axis=0) == approx([876.5, 458.6, 563.7, 179.9])


def test_polynomial(printed, out):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    assert numbers(printed("polynomial"), "epoch  200") == approx([0.328903], rel=1e-4)
    assert numbers(printed("polynomial"), "epoch 8000") == approx([0.131746], rel=1e-4)
    events = EventAccumulator(str(out / "polynomial_logs")).Reload()
    assert [event.step for event in events.Scalars("cost")] == list(range(200, 8001, 200))
    assert events.Scalars("cost")[-1].value == approx(0.131746, rel=1e-4)
    assert "features/concat" in [node.name for node in events.Graph().node]


@pytest.mark.parametrize("name", NAMES[:8])
def test_the_figure_is_saved_and_its_path_printed(printed, out, name):
    assert f"Saved {out / name}.png" in printed(name)
    assert (out / f"{name}.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", NAMES[:8])  # test_course.py has the others, which print line numbers
def test_a_lesson_has_a_title_and_runs_as_a_notebook(printed, out, tmp_path, name):
    script = catalog.find(name)
    assert catalog.title(script)
    text = python("-c", NOTEBOOK, script, cwd=tmp_path)
    assert text.replace(str(tmp_path / "minigraph-output"), str(out)) == printed(name)


def test_a_copied_lesson_runs_with_plain_python(printed, out, tmp_path):
    python("-m", "minigraph", "tutorial", "noisy_line", "--copy", "mine", cwd=tmp_path)
    assert python(tmp_path / "mine" / "05_noisy_line.py", "--out", out, cwd=tmp_path) == printed("noisy_line")


def test_with_a_display_the_figure_is_shown_and_nothing_is_saved(tmp_path):
    backend = "from matplotlib.backends.backend_agg import FigureCanvas\ndef show(**options): print('window')\n"
    (tmp_path / "screen.py").write_text(backend)
    text = python("-c", NOTEBOOK, catalog.find("cost_curve"), cwd=tmp_path, MPLBACKEND="module://screen")
    assert "window" in text.splitlines()
    assert not (tmp_path / "minigraph-output").exists()


@pytest.mark.parametrize(
    ("name", "package"), [("cost_curve", "matplotlib"), ("graph_and_session", "pygraphviz"), ("backprop", "pygraphviz")]
)
def test_without_the_extra_a_lesson_says_what_to_install(tmp_path, name, package):
    program = f"import sys; sys.modules[{package!r}] = None; from minigraph.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", program, "tutorial", name]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 1 and done.stderr.startswith(f"This lesson needs {package}")
    assert "Saved" not in done.stdout

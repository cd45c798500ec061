"""Scripts in the manner of old courses print, under `minigraph run`, what they print on TensorFlow 1.15.5.

Each script's recorded output is the .txt file beside it. To record again, on a Python that has pytest and minigraph:

    python tests/test_course_scripts.py PYTHON_WITH_TENSORFLOW [SCRIPT ...]
"""

import gzip
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

SCRIPTS = sorted((Path(__file__).resolve().parent / "course_scripts").glob("*.py"))
DECIMAL = re.compile(r"(-?\d+\.\d*(?:e[-+]\d+)?)")


def write_images(folder):
    """A few noisy pictures in MNIST's files. The label says where the bright band is."""
    random = np.random.RandomState(0)
    folder.mkdir()
    for prefix, count in [("train", 220), ("t10k", 40)]:
        labels = random.randint(10, size=count)
        images = random.randint(100, size=(count, 28, 28)) + 150 * (np.arange(28) // 3 == labels[:, None, None])
        for name, array in [("images-idx3", images), ("labels-idx1", labels)]:
            header = np.array([0x800 + array.ndim, *array.shape], ">u4").tobytes()
            (folder / f"{prefix}-{name}-ubyte.gz").write_bytes(gzip.compress(header + array.astype("u1").tobytes(), 1))


def printed(command, script, folder):
    write_images(folder / "images")
    environment = {**os.environ, "PYTHONUTF8": "1"}
    done = subprocess.run(
        [*command, script, "images"], cwd=folder, env=environment, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def words_and_numbers(line):
    """NumPy pads an array's numbers to the longest, so the spaces beside a number do not count."""
    parts = DECIMAL.split(line.replace("\\", "/"))
    return [part.strip(" ") for part in parts[::2]], [float(part) for part in parts[1::2]]


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_script_prints_what_tensorflow_printed(script, tmp_path):
    if "import pandas" in script.read_text("utf-8"):
        pytest.importorskip("pandas")
    lines = printed([sys.executable, "-m", "minigraph", "run"], script, tmp_path).splitlines()
    for line, recorded in zip(lines, script.with_suffix(".txt").read_text("utf-8").splitlines(), strict=True):
        words, numbers = words_and_numbers(recorded)
        assert words_and_numbers(line) == (words, pytest.approx(numbers, rel=1e-3, abs=1e-4)), line


if __name__ == "__main__":
    for script in [Path(name).resolve() for name in sys.argv[2:]] or SCRIPTS:
        with tempfile.TemporaryDirectory() as folder:
            script.with_suffix(".txt").write_text(printed([sys.argv[1]], script, Path(folder)), "utf-8")

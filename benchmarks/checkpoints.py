"""Time listing, restoring and saving checkpoints beside TensorFlow 1.15.5, and measure the memory that it takes.

    python benchmarks/checkpoints.py --tf1 PYTHON_WITH_TF1

Both sides read files that TensorFlow wrote, from the system's cache. Each job has a process of its own. A cell gives
the first call, the best of the later ones, and how far the first raised the process's peak memory. It needs Linux.
"""

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MODELS = {"1,000 variables of 400 bytes": (1000, 100, 20), "One variable of 1 GB": (1, 250_000_000, 3)}


def megabytes(field):
    return int(Path("/proc/self/status").read_text().split(field + ":")[1].split()[0]) / 1000


def work(package, job, model, folder):
    tf = importlib.import_module(package)
    count, size, repeats = MODELS[model]
    ones = tf.fill([tf.placeholder_with_default(size, [])], 1.0)  # not a constant, which either side might keep
    ones.set_shape([size])
    for number in range(count):
        tf.Variable(ones, name=f"layer_{number}/weights")
    saver, session, prefix = tf.train.Saver(), tf.Session(), os.path.join(folder, "model")
    if job == "save":
        session.run(tf.global_variables_initializer())
    call = {
        "save": lambda: saver.save(session, prefix, write_meta_graph=False),
        "list": lambda: tf.train.list_variables(prefix),
        "restore": lambda: saver.restore(session, prefix),
    }[job]

    def seconds():
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before = megabytes("VmRSS")
    first = seconds()
    memory = megabytes("VmHWM") - before
    print(json.dumps([first, min(seconds() for _ in range(repeats)), memory]))


def cell(python, *arguments):
    done = subprocess.run([python, __file__, "--work", *arguments], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    first, later, memory = json.loads(done.stdout.splitlines()[-1])
    return f"{first * 1000:,.1f} ms, then {later * 1000:,.1f} ms, {memory:,.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tf1", required=True, help="a Python that has TensorFlow 1.15")
    sides = {"minigraph": sys.executable, "tensorflow": parser.parse_args().tf1}
    print("| Checkpoint | Job | minigraph | TF 1.15.5 |\n|---|---|---|---|")
    for model in MODELS:
        with tempfile.TemporaryDirectory() as folder:
            for job in ("save", "list", "restore"):
                cells = [cell(python, package, job, model, folder) for package, python in sides.items()]
                print("|", " | ".join([model, job, *cells]), "|", flush=True)


if __name__ == "__main__":
    work(*sys.argv[2:]) if sys.argv[1:2] == ["--work"] else main()

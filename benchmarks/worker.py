"""Time workloads on one side and print the results as JSON. run.py starts this, on Python 3.7 for TensorFlow 1.15."""

import importlib
import json
import statistics
import sys
import time
from contextlib import nullcontext

TF1_API = {"minigraph": "minigraph", "tf1": "tensorflow", "tf2": "tensorflow.compat.v1"}
FILES = "workloads", "course", "course_sized", "ways_in"


def prepared(side, name, **options):
    """A context to work in, and a function that returns the step (or None, if this side lacks the workload)."""
    if side in TF1_API:
        tf = importlib.import_module(TF1_API[side])
        build = next(getattr(file, name) for file in map(importlib.import_module, FILES) if hasattr(file, name))
        return tf.Graph().as_default(), lambda: build(tf, **options)
    model = getattr(importlib.import_module("models"), name, None)
    home = "by_hand" if side == "numpy" else "peers"
    if side == "torch" and hasattr(importlib.import_module("course"), name):
        home = "torch_modules"
    make_step = getattr(importlib.import_module(home), side + "_step")
    return nullcontext(), lambda: model and make_step(model(**options))


def measure(step, seconds=0.4):
    """The loss at the third step, and the median seconds for a step after that."""
    loss = [float(step()) for _ in range(3)][-1]
    times, deadline = [], time.perf_counter() + seconds
    while time.perf_counter() < deadline or len(times) < 3:
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return loss, statistics.median(times)


def peak_mebibytes():
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def whole_lesson(side):
    """The final loss, and the most memory used in MiB. run.py times the process from outside."""
    context, make_step = prepared(side, "polynomial_100_points")
    with context:
        step = make_step()
        for _ in range(8000):
            loss = step()
    return float(loss), peak_mebibytes()


def main(side, *names):
    results = {}
    for name in names:
        if name == "whole_process":
            results[name] = whole_lesson(side)
            continue
        context, make_step = prepared(side, name)
        with context:
            step = make_step()
            if step:
                results[name] = measure(step)
    print(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])

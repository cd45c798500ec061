"""Measure the peak memory of evaluating the deep MNIST convnet on a whole test set at once.

    python benchmarks/memory.py --tf1 PYTHON_WITH_TF1

Each side has a process of its own. The peak is the whole process's: after one run, and after three, by when minigraph
has rewritten its plan in any case. It needs Linux or macOS.
"""

import argparse
import json
import math
import sys

from worker import peak_mebibytes, prepared


def work(side, images):
    context, make_step = prepared(side, "deep_mnist_test_set", count=int(images))
    with context:
        step = make_step()
        before = peak_mebibytes()
        losses, peaks = zip(*[(float(step()), peak_mebibytes()) for _ in range(3)])
    print(json.dumps([losses[-1], before, peaks[0], peaks[-1]]))


def main():
    from run import TITLES, timed  # not at the top, which Python 3.7 also runs

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tf1", metavar="PYTHON", help="a Python 3.7 with TensorFlow 1.15.5")
    parser.add_argument("--images", type=int, default=10000, help="how many (default: 10000)")
    args = parser.parse_args()
    sides, losses = {"minigraph": sys.executable} | ({"tf1": args.tf1} if args.tf1 else {}), []
    print(f"| Peak memory, {args.images:,} images | Before | After one run | After three |\n|---|--:|--:|--:|")
    for side, python in sides.items():
        loss, *peaks = json.loads(timed(python, __file__, "--work", side, str(args.images))[0].splitlines()[-1])
        losses.append(loss)
        if not math.isclose(losses[0], loss, rel_tol=2e-3):
            sys.exit(f"The loss is {losses[0]} on minigraph but {loss} on {TITLES[side]}")
        print(f"| {TITLES.get(side, side)} | " + " | ".join(f"{peak:,.0f} MiB" for peak in peaks) + " |", flush=True)


if __name__ == "__main__":
    work(*sys.argv[2:]) if sys.argv[1:2] == ["--work"] else main()

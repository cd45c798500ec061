"""Time minigraph beside TensorFlow 1.15.5, hand-written NumPy, and whichever other frameworks are installed.

    python benchmarks/run.py --tf1 PYTHON_WITH_TF1 [--peers PYTHON] [TABLE | WORKLOAD ...]

The sides take turns, each in a process of its own, and must agree on the loss and, after ten steps, on the variables
(without the TF1 API, on the parameters alone). It prints Markdown tables of minigraph's time and of how many times
longer each other side takes, so above 1 means that minigraph is faster.

The tables are workloads, course, course_sized and ways_in. JAX and PyTorch cannot draw TensorFlow's dropout masks, so
they are checked with dropout off, and timed with their own.
"""

import argparse
import ast
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
PEERS = {"tf2": "tensorflow", "jax": "jax", "torch": "torch", "pytensor": "pytensor"}
TITLES = {"tf1": "TF 1.15.5", "numpy": "NumPy by hand", "jax": "JAX", "torch": "PyTorch", "pytensor": "PyTensor"}
TITLES["tf2"] = "TF 2"
# Each file of workloads makes a table, with these sides beside minigraph and TensorFlow 1.15.5.
TABLES = {"workloads": ["numpy", *PEERS], "course": ["tf2", "jax", "torch"], "course_sized": [], "ways_in": []}
WITH_DROPOUT = {"deep_mnist_step", "deep_mnist_test_set", "wide_mlp_with_dropout"}
OWN_MASKS = {"jax", "torch"}
# A pinned OpenBLAS kernel would slow a current NumPy, and users have compiled bytecode.
ENV = {k: v for k, v in os.environ.items() if not k.startswith(("OPENBLAS_", "PYTHONDONTWRITEBYTECODE"))}


def workloads_in(file):
    """Read the names without importing NumPy: a child process starts out with its parent's peak memory."""
    functions = [node for node in ast.parse((HERE / file).read_bytes()).body if isinstance(node, ast.FunctionDef)]
    return [function.name for function in functions if not function.name.startswith("_")]


def timed(python, *arguments, env=ENV, typed="", status=0):
    start = time.perf_counter()
    done = subprocess.run([python, *arguments], env=env, input=typed, capture_output=True, text=True)
    if done.returncode != status:
        sys.exit(f"{' '.join(arguments)} ended with status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout, time.perf_counter() - start


def shown(seconds):
    return f"{seconds * 1e6:.1f} µs" if seconds < 1e-3 else f"{seconds * 1e3:.2f} ms"


def same_numbers(side, name):
    return not (side in OWN_MASKS and name in WITH_DROPOUT)


def one_turn(side, python, names):
    """{workload: (loss, seconds)}, and the whole process's memory."""
    steps = [name for name in names if name != "whole_process"]
    results = json.loads(timed(python, str(HERE / "worker.py"), side, *steps)[0].splitlines()[-1])
    if "whole_process" in names:
        output, seconds = timed(python, str(HERE / "worker.py"), side, "whole_process")
        loss, results["memory"] = json.loads(output.splitlines()[-1])["whole_process"]
        results["whole_process"] = loss, seconds
    return results


def check_variables(sides, names):
    """Stop unless every side has TensorFlow 1.15.5's variables after ten steps, or minigraph's if it is absent."""
    reference, faults = "tf1" if "tf1" in sides else "minigraph", []
    with tempfile.TemporaryDirectory() as folder:
        for side in sorted(sides, key=lambda side: side != reference):
            checks = [name for name in names if same_numbers(side, name)]
            if side in OWN_MASKS or (side == reference and OWN_MASKS & sides.keys()):
                checks += [f"{name} without dropout" for name in names if name in WITH_DROPOUT]
            output = timed(sides[side], str(HERE / "variables.py"), side, folder, *checks)[0]
            for name, variables in json.loads(output.splitlines()[-1]).items():
                if variables:
                    faults.append(f"{name}: {side} and {reference} differ after ten steps in {', '.join(variables)}")
    if faults:
        sys.exit("\n".join(faults))


def compare(sides, names, rounds):
    """Print a table, and return how many times longer TensorFlow 1.15.5 took on each workload."""
    check_variables(sides, names)
    turns = [{side: one_turn(side, python, names) for side, python in sides.items()} for _ in range(rounds)]
    others, ratios = list(sides)[1:], []
    print("\n| Workload | minigraph | " + " | ".join(TITLES[side] for side in others) + " |")
    print("|---|" + "--:|" * len(sides))
    for name in names:
        best = {side: min(turn[side][name][1] for turn in turns) for side in sides if name in turns[0][side]}
        for side in best:
            ours, theirs = turns[0]["minigraph"][name][0], turns[0][side][name][0]
            if same_numbers(side, name) and not math.isclose(ours, theirs, rel_tol=2e-3):
                sys.exit(f"{name}: the loss is {ours} on minigraph but {theirs} on {TITLES[side]}")
        seconds = best["minigraph"]
        cells = [f"{best[side] / seconds:.2f}x" if side in best else "" for side in others]
        print(f"| {name} | {shown(seconds)} | " + " | ".join(cells) + " |")
        ratios += [best["tf1"] / seconds] if "tf1" in best else []
    if "whole_process" in names:
        print("| whole_process, peak memory | " + " | ".join(f"{turns[-1][s]['memory']:.0f} MiB" for s in sides) + " |")
    return ratios


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", help="tables or workloads to run (default: all)")
    parser.add_argument("--tf1", metavar="PYTHON", help="a Python 3.7 with TensorFlow 1.15.5")
    parser.add_argument("--peers", metavar="PYTHON", default=sys.executable, help="a Python with other frameworks")
    parser.add_argument("--rounds", type=int, default=3, help="each time is the best of this many (default: 3)")
    args = parser.parse_args()
    sys.stdout.reconfigure(encoding="utf-8")

    rows = {table: workloads_in(f"{table}.py") for table in TABLES}
    rows["workloads"].append("whole_process")
    if unknown := set(args.names).difference(rows, *rows.values()):
        parser.error(f"no such table or workload: {', '.join(unknown)}")
    pair = {"minigraph": sys.executable} | ({"tf1": args.tf1} if args.tf1 else {})
    if not args.tf1:
        print("Without --tf1, the variables are not checked against TensorFlow 1.15.5.")
    find = "import importlib.util, sys; print(*[name for name in sys.argv[1:] if importlib.util.find_spec(name)])"
    installed = timed(args.peers, "-c", find, *PEERS.values())[0].split()
    others = {"numpy": sys.executable} | {side: args.peers for side in PEERS if PEERS[side] in installed}

    for table, beside in TABLES.items():
        if names := [name for name in rows[table] if not args.names or {table, name} & set(args.names)]:
            ratios = compare(pair | {side: others[side] for side in beside if side in others}, names, args.rounds)
            if ratios and table != "workloads":
                print(f"\nGeometric mean against TF 1.15.5: {statistics.geometric_mean(ratios):.2f}x")
    if not args.names:
        turns = [
            [timed(sys.executable, "-c", f"import {name}")[1] for name in ("minigraph", "numpy")] for _ in range(20)
        ]
        ours, numpy = map(min, zip(*turns))
        print(f"\n`import minigraph` takes {ours / numpy:.2f}x as long as `import numpy` ({ours * 1e3:.0f} ms)")


if __name__ == "__main__":
    main()

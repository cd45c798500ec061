"""Time the `minigraph` commands as whole processes, on a small model and a large one.

    python benchmarks/tools.py

The small model is a 4-8-1 network, and the large one the deep MNIST convnet, with 3.3 million weights. The time for a
step is that of a long run, less that of a run of one step, over the number of steps added.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from run import HERE, shown, timed

# The file, the workload, and the steps in a long run
MODELS = {"Small": ("ways_in", "nested_fetches", 20000), "Large": ("course", "deep_mnist_step", 40)}
SCRIPT = """\
import sys

import tensorflow as tf

sys.path.insert(0, {folder!r})
from {file} import {workload}

step = {workload}(tf)
for number in range(int(sys.argv[1])):
    print("step", number, "loss", step())
"""


def with_a_wrong_line(solution, formula):
    """Put the first gradient that is a matrix product into `formula`."""
    wrong, count = re.subn(r"(?m)^( +d_\w+ = )([^#\n]* @ [^#\n]*)", rf"\1{formula}  ", solution, count=1)
    if not count:
        sys.exit("The solution has no matrix product to spoil.")
    return wrong


def measure(folder, file, workload, steps, rounds):
    """{row: seconds}"""
    script, program, page, sheets = (str(folder / name) for name in ("model.py", "step.py", "page.html", "hw"))
    solution, wrong = Path(sheets, "solution.py"), Path(sheets, "wrong.py")
    Path(script).write_text(SCRIPT.format(folder=str(HERE), file=file, workload=workload), "utf-8")

    def python(*arguments, prints="", **options):
        turns = [timed(sys.executable, *arguments, **options) for _ in range(rounds)]
        if prints not in turns[0][0]:
            sys.exit(f"{' '.join(arguments)} did not print {prints}:\n{turns[0][0]}")
        return min(seconds for _, seconds in turns)

    def command(*arguments, **options):
        return python("-m", "minigraph", *arguments, **options)

    def grade_wrong(formula):
        wrong.write_text(with_a_wrong_line(solution.read_text("utf-8"), formula), "utf-8")
        return command("grade", "--json", str(wrong), status=1, prints='"status": "wrong"')

    one_step = command("run", script, "1")
    return {
        "`run`, for one step": one_step,
        "`export`": command("export", "--out", program, script, "1"),
        "A step of the script": (command("run", script, str(steps + 1)) - one_step) / steps,
        "A step of the exported program": (python(program, str(steps + 1)) - python(program, "1")) / steps,
        "`homework`": command("homework", "--out", sheets, script, "1"),
        "`grade`, the solution": command("grade", str(solution)),
        "`grade`, a wrong sign": grade_wrong(r"-(\2)"),
        "`grade`, a line that no repair fixes": grade_wrong(r"np.cos(\2)"),
        "`explain`": command("explain", "--out", page, script, "1"),
        "`debug`, to the first prompt and quit": command("debug", script, "1", typed="q\n", status=1, prints="(Pdb)"),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3, help="each time is the best of this many (default: 3)")
    rounds, columns = parser.parse_args().rounds, []
    sys.stdout.reconfigure(encoding="utf-8")
    for model in MODELS.values():
        with tempfile.TemporaryDirectory() as folder:
            columns.append(measure(Path(folder), *model, rounds))
    print("| Command | " + " | ".join(MODELS) + " |\n|---|" + "--:|" * len(MODELS))
    for row in columns[0]:
        print(f"| {row} | " + " | ".join(shown(column[row]) for column in columns) + " |")


if __name__ == "__main__":
    main()

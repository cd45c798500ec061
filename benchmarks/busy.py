"""Time the course workloads while a busy process runs for each core, by default and with OPENBLAS_NUM_THREADS=1.

    python benchmarks/busy.py

A time is the mean step, since a median would hide the stalls, and is from the middle round, not the best.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack

from run import ENV, shown, timed, workloads_in
from worker import prepared

DEFAULT = {key: value for key, value in ENV.items() if not key.endswith("_NUM_THREADS")}
SPIN = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(100000))"  # it stops even if this process is killed


def mean_step(name, seconds):
    context, make_step = prepared("minigraph", name)
    with context:
        step = make_step()
        for _ in range(3):
            step()
        count, start = 0, time.perf_counter()
        while time.perf_counter() - start < seconds or count < 3:
            step()
            count += 1
        return (time.perf_counter() - start) / count


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3, help="how many times each is timed (default: 3)")
    parser.add_argument("--seconds", type=float, default=1.5, help="for how long each is timed (default: 1.5)")
    args = parser.parse_args()
    sys.stdout.reconfigure(encoding="utf-8")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()

    def seconds(name, env):
        return json.loads(timed(sys.executable, __file__, "--work", name, str(args.seconds), env=env)[0])

    print(f"Busy processes: {cores}\n\n| Workload | Default | `OPENBLAS_NUM_THREADS=1` | Ratio |\n|---|--:|--:|--:|")
    with ExitStack() as stack:
        for _ in range(cores):
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", SPIN])).kill)
        for name in workloads_in("course.py"):
            settings = DEFAULT, DEFAULT | {"OPENBLAS_NUM_THREADS": "1"}
            turns = [[seconds(name, env) for env in settings] for _ in range(args.rounds)]
            default, single = map(statistics.median, zip(*turns))
            print(f"| {name} | {shown(default)} | {shown(single)} | {default / single:.2f}x |", flush=True)


if __name__ == "__main__":
    print(mean_step(sys.argv[2], float(sys.argv[3]))) if sys.argv[1:2] == ["--work"] else main()

"""Pass models and random graphs between TensorFlow 1.15.5 and minigraph, in both directions."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

from ..random_graphs.writer import Style, write

RECORDED = Path(__file__).parent / "from_tensorflow"
CONTROL_FLOW = re.compile(
    r"tf\.(cond|case|while_loop|map_fn|scan|fold[lr]|py_func|Assert|assert_\w+)\b|initialized_value"
)


def sources(first, count):
    """Those of the random graphs that have no branch, loop or Python function. TensorFlow's asserts are branches."""
    written = {seed: write(Random(seed), Style(), None) for seed in range(first, first + count)}
    return {seed: source for seed, source in written.items() if not CONTROL_FLOW.search(source)}


def exchange(writer, reader, graphs, record):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sources.json").write_text(json.dumps(graphs))
        for (module, python), role in [(writer, "write"), (reader, "read")]:
            command = [python, "-m", "tests.exchange.sides", module, role, folder]
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode:
                sys.exit(done.stderr[-3000:])
        if record and writer[0] == "tensorflow":
            shutil.copytree(folder, RECORDED, ignore=shutil.ignore_patterns("*.json", "*.pickle"), dirs_exist_ok=True)
        results = json.loads(Path(folder, "results.json").read_text())
    failures = [f"  {case}: {outcome}" for case, outcome in results.items() if outcome != "ok"]
    print(f"{writer[0]} to {reader[0]}: {len(results) - len(failures)} of {len(results)} agree", *failures, sep="\n")
    return bool(failures)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="a Python that has TensorFlow 1.15.5")
    parser.add_argument("--count", type=int, default=500, help="how many random graphs to try")
    parser.add_argument("--first", type=int, default=0, help="the first graph's seed")
    parser.add_argument("--record", action="store_true", help="keep TensorFlow's files of the models, for the tests")
    args = parser.parse_args()
    sides, graphs = [("tensorflow", args.python), ("minigraph", sys.executable)], sources(args.first, args.count)
    with ThreadPoolExecutor() as pool:
        return any(list(pool.map(lambda pair: exchange(*pair, graphs, args.record), [sides, sides[::-1]])))


if __name__ == "__main__":
    sys.exit(main())

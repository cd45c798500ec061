"""Train random programs on minigraph and on TensorFlow 1.15.5, and print those that differ."""

import argparse
import json
import os
import pickle
import subprocess
import sys
from collections import Counter
from pathlib import Path

from . import sample
from .verdicts import answer_in, faults
from .writer import source_for

HERE = Path(__file__).parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "minigraph-random-programs")


def on_tensorflow(python, sources):
    """The outcome of each program. It is cached until the program, or the code that runs it, changes."""
    runners = [HERE / "reference.py", HERE / "training.py", HERE.parent / "random_graphs" / "script.py"]
    folder = CACHE / sample.digest("".join(path.read_text(encoding="utf-8") for path in runners))
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / sample.digest(source) for source in sources]
    missing = {str(path): source for path, source in zip(paths, sources) if not path.exists()}
    if missing:
        command = [python, "-m", f"{__package__}.reference"]
        done = subprocess.run(command, input=json.dumps(missing), capture_output=True, text=True)
        if done.returncode:
            stopped = next((source for path, source in missing.items() if not Path(path).exists()), "")
            sys.exit(f"{python} stopped before finishing this program:\n{stopped}\n\n{done.stderr[-3000:]}")
    return [pickle.loads(path.read_bytes()) for path in paths]


def report(seeds, sources, outcomes):
    """Print each program that differs or has no answer, and the counts. Returns the number that differ."""
    counts, differing = Counter(), 0
    for seed, source, outcome in zip(seeds, sources, outcomes):
        kind, answer = answer_in(outcome)
        if answer is None:
            verdict, details = "not compared", [outcome["message"]] if "refused" in outcome else []
        else:
            details = faults(source, answer)
            differing += bool(details)
            standard = "TensorFlow" if kind == "ordered" else "the rules"
            verdict = f"DIFFERS from {standard}" if details else f"agrees with {standard}"
        counts[f"{kind}: {verdict}"] += 1
        if details or answer is None:
            print(f"# Seed {seed}, {kind}: {verdict}", source, *(f"# {line}" for line in details), "", sep="\n")
    for what, count in sorted(counts.items()):
        print(f"{count:6}  {what}")
    print(f"{differing:6}  of {len(sources)} programs differ")
    return differing


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="a Python that has TensorFlow 1.15.5")
    parser.add_argument("--count", type=int, default=2000, help="how many programs")
    parser.add_argument("--first", type=int, default=0, help="the first program's seed")
    parser.add_argument("--script", type=Path, help="compare this file instead, such as a program cut down by hand")
    parser.add_argument("--record", action="store_true", help="keep these seeds' answers as the tests' sample")
    args = parser.parse_args()
    if args.script and args.record:
        parser.error("--record takes seeds, not a script")
    seeds = ["none"] if args.script else range(args.first, args.first + args.count)
    sources = [args.script.read_text(encoding="utf-8")] if args.script else [source_for(seed) for seed in seeds]
    outcomes = on_tensorflow(args.python, sources)
    if args.record:
        answers = [answer_in(outcome)[1] for outcome in outcomes]
        sample.save(program for program in zip(seeds, sources, answers) if program[2])
    return 1 if report(seeds, sources, outcomes) else 0


if __name__ == "__main__":
    sys.exit(main())

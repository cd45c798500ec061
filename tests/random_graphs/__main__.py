"""Run random graphs on minigraph and on TensorFlow 1.15.5, and count how they differ."""

import argparse
import json
import pickle
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from pprint import pprint
from random import Random

import minigraph

from . import script
from .differences import compare, refused
from .excuses import explanation
from .recipes import RECIPES
from .writer import Style, write


def source_for(seed):
    """Every other script tries one recipe alone, so that a refusal elsewhere cannot hide it."""
    random = Random(seed)
    style = Style(coarse=random.random() < 0.3, sloppy=random.random() < 0.35)
    return write(random, style, [random.choice(sorted(RECIPES))] if seed % 2 else None)


def on_tensorflow(python, sources):
    """The outcome of each script, or None if it killed the process, as some bad shapes do."""
    outcomes = []
    with tempfile.TemporaryDirectory() as folder:
        scripts, results = Path(folder, "scripts.json"), Path(folder, "outcomes.pickle")
        scripts.write_text(json.dumps(sources), encoding="utf-8")
        while len(outcomes) < len(sources):
            results.unlink(missing_ok=True)
            done = subprocess.run([python, script.__file__, scripts, str(len(outcomes)), results], capture_output=True)
            if not results.exists():
                sys.exit(f"{python} could not start TensorFlow:\n{done.stderr.decode(errors='replace')}")
            with results.open("rb") as file:
                while file.peek(1):
                    outcomes.append(pickle.load(file))
            outcomes += [None] * bool(done.returncode)
    return outcomes[: len(sources)]


def report(seeds, sources, outcomes):
    """Print the counts, and return the number of differences that have no explanation."""
    totals, reasons, unexplained = Counter(), Counter(), 0
    for seed, source, theirs in zip(seeds, sources, outcomes):
        if theirs is None:
            totals["crashed TensorFlow"] += 1
            continue
        ours = script.outcome(minigraph, source)
        ran = not any(refused(side) or refused(side["runs"][0]) for side in (ours, theirs))
        totals["ran on both"] += ran
        totals["had gradients on both"] += ran and all(
            side["gradients"] and not refused(side["gradients"]) for side in (ours, theirs)
        )
        differences = list(compare(source, ours, theirs))
        totals["differed in nothing"] += not differences
        found = [explanation(source, difference, theirs) for difference in differences]
        reasons.update(set(found) - {None})
        for difference in [difference for difference, reason in zip(differences, found) if not reason]:
            print(
                f"UNEXPLAINED, seed {seed}: {difference.kind}: {difference.detail[:300]}\n  at {difference.place[:300]}"
            )
            unexplained += 1
    print(f"{len(sources)} graphs: " + ", ".join(f"{count} {what}" for what, count in totals.items()))
    for reason, count in reasons.most_common():
        print(f"{count:6}  {reason}")
    print(f"{unexplained:6}  unexplained")
    return unexplained


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="a Python that has TensorFlow 1.15.5")
    parser.add_argument("--count", type=int, default=5000, help="how many graphs")
    parser.add_argument("--first", type=int, default=0, help="the first graph's seed")
    parser.add_argument("--show", type=int, metavar="SEED", help="print one graph and its outcomes")
    args = parser.parse_args()
    seeds = range(args.first, args.first + args.count) if args.show is None else [args.show]
    sources = [source_for(seed) for seed in seeds]
    outcomes = on_tensorflow(args.python, sources)
    if args.show is not None:
        print(sources[0])
        pprint({"minigraph": script.outcome(minigraph, sources[0]), "TensorFlow": outcomes[0]}, sort_dicts=False)
    return 1 if report(seeds, sources, outcomes) else 0


if __name__ == "__main__":
    sys.exit(main())

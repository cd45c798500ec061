"""Every case in parity/cases gives what TensorFlow 1.15.5 gave. parity/run.py says how to record them again."""

import json
import runpy
from pathlib import Path

import pytest

import minigraph
from minigraph.fast.program import Program

ROOT = Path(__file__).parent / "parity"
RUNNER = runpy.run_path(str(ROOT / "run.py"))
CASES = [
    pytest.param(
        case, json.loads((ROOT / "expected" / f"{path.stem}.json").read_bytes())[name], id=f"{path.stem}-{name}"
    )
    for path in sorted(ROOT.glob("cases/*.py"))
    for name, case in RUNNER["cases_in"](path).items()
]


@pytest.mark.parametrize("walks_first", [2, 0], ids=["walked", "fast"])
@pytest.mark.parametrize(("case", "expected"), CASES)
def test_case_matches_tensorflow(case, expected, walks_first, monkeypatch):
    monkeypatch.setattr(Program, "walks_first", walks_first)
    assert RUNNER["difference"](expected, RUNNER["outcome"](case, minigraph)) is None

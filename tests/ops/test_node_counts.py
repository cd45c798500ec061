"""Each row of the table of node counts is held to TensorFlow by the recorded cases in parity/cases/node_counts.py."""

import json
import runpy
from pathlib import Path

import pytest

import minigraph
from minigraph.ops.helpers.node_counts import NODES

ROOT = Path(__file__).parents[1] / "parity"
RUNNER = runpy.run_path(str(ROOT / "run.py"))
CASES = RUNNER["cases_in"](ROOT / "cases" / "node_counts.py")
RECORDED = json.loads((ROOT / "expected" / "node_counts.json").read_bytes())


def matches():
    return (RUNNER["outcome"](case, minigraph) == RECORDED[name] for name, case in CASES.items())


def test_the_table_gives_tensorflows_counts():
    assert all(matches())


@pytest.mark.parametrize("row", NODES)
def test_one_node_too_many_in_a_row_is_noticed(row, monkeypatch):
    right = NODES[row]

    def wrong(*facts, **options):
        return 1 + (right(*facts, **options) if callable(right) else right)

    monkeypatch.setitem(NODES, row, wrong)
    assert not all(matches())

"""docs/api.md is what the code gives. Building the page looks up every name, so each of them exists."""

import runpy
from pathlib import Path


def test_api_page_is_current():
    script = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "generate_api.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "Run python docs/generate_api.py."

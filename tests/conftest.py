import shutil
from itertools import takewhile
from pathlib import Path

import pytest

import minigraph as tf
from minigraph.debug.naming import user_names
from minigraph.storage.checkpoint import saver


@pytest.fixture(autouse=True)
def fresh_default_graph():
    tf.reset_default_graph()
    saver.AFTER_SAVE.clear()  # the Projector follows saves for as long as the process lives


@pytest.fixture(autouse=True)
def names_come_from_the_test_alone(monkeypatch):
    """Searching all of pytest's objects for tensors would take most of a listing's time."""
    frames = user_names.user_frames

    def is_ours(frame):
        return not str(frame.f_globals.get("__name__")).startswith(("_pytest.", "hypothesis."))

    monkeypatch.setattr(user_names, "user_frames", lambda: takewhile(is_ours, frames()))


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        paths = [*map(shutil.which, ["chromium", "google-chrome"]), playwright.chromium.executable_path]
        path = next((path for path in paths if path and Path(path).exists()), None)
        if path is None:
            pytest.skip("needs Chromium")
        yield playwright.chromium.launch(executable_path=path)

import shutil
from pathlib import Path

import pytest

import minigraph as tf
from minigraph.storage.checkpoint import saver


@pytest.fixture(autouse=True)
def fresh_default_graph():
    tf.reset_default_graph()
    saver.AFTER_SAVE.clear()  # the Projector follows saves for as long as the process lives


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        paths = [*map(shutil.which, ["chromium", "google-chrome"]), playwright.chromium.executable_path]
        path = next((path for path in paths if path and Path(path).exists()), None)
        if path is None:
            pytest.skip("needs Chromium")
        yield playwright.chromium.launch(executable_path=path)

import pytest

from tests.notebooks.jupyterlab import Notebook, serving


@pytest.fixture(scope="package")
def lab(tmp_path_factory):
    pytest.importorskip("jupyterlab")
    with serving(tmp_path_factory.mktemp("lab")) as server:
        yield server


@pytest.fixture
def notebook(browser, lab):
    """An empty notebook with a kernel of its own, open in JupyterLab."""
    with browser.new_page(viewport={"width": 1280, "height": 900}, reduced_motion="reduce") as page:
        notebook = Notebook(page, lab)
        yield notebook
        notebook.shut_down()

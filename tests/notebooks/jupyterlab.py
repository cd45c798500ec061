"""A real JupyterLab on localhost, and a notebook in it that a test drives through the browser."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import minigraph

PATIENCE = 120  # seconds; only a test that fails waits this long
FOLDERS = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR", "XDG_CACHE_HOME"]
OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--expose-app-in-browser",  # as window.jupyterapp
    "--LabApp.news_url=None",  # these three would use the network
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--ServerApp.jpserver_extensions=jupyter_lsp=False",
]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false"},
    "notebook-extension/tracker": {"windowingMode": "none"},  # cells that are out of sight stay in the page
}
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}


class Server(NamedTuple):
    url: str
    token: str
    folder: Path  # of the notebooks, and their kernels' working directory


@contextmanager
def serving(home):
    """Everything that the server reads or writes is under `home`."""
    token, folder = secrets.token_hex(), home / "notebooks"
    folder.mkdir()
    env = os.environ | {name: str(home / name) for name in FOLDERS}
    env |= {"JUPYTER_TOKEN": token, "PYTHONPATH": str(Path(minigraph.__file__).parents[1])}
    for name, values in SETTINGS.items():
        path = home / f"JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(values))
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    with (home / "log").open("w") as log:
        command = [sys.executable, "-m", "jupyterlab", f"--port={port}", "--port-retries=0", *OPTIONS]
        process = subprocess.Popen(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    try:
        end = time.monotonic() + PATIENCE
        while "is running at" not in (said := (home / "log").read_text(errors="replace")):
            assert process.poll() is None and time.monotonic() < end, said
            time.sleep(0.1)
        yield Server(f"http://127.0.0.1:{port}", token, folder)
    finally:
        process.terminate()  # it shuts its kernels down
        process.wait(PATIENCE)


class Notebook:
    def __init__(self, page, server):
        self.page, self.server = page, server
        self.cells = page.locator(".jp-NotebookPanel:visible .jp-Cell")
        page.set_default_timeout(PATIENCE * 1000)
        self.open([])

    def open(self, cells):
        """Open a new file with these cells, given as nbformat's dicts. Nobody signed it, so it is untrusted."""
        name = secrets.token_hex(4)
        content = {"cells": cells, "metadata": KERNEL, "nbformat": 4, "nbformat_minor": 4}
        (self.server.folder / f"{name}.ipynb").write_text(json.dumps(content))
        self.visit(name)

    def visit(self, name):
        """Open the file NAME.ipynb in the server's folder."""
        self.page.goto(f"{self.server.url}/lab/workspaces/{name}/tree/{name}.ipynb?token={self.server.token}")
        self._until("panel?.sessionContext?.session?.kernel?.status == 'idle'")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def reopen_untrusted(self):
        """Open a copy, with its outputs, as someone who was sent the file would."""
        cells = self._evaluate("panel.model.toJSON().cells")
        self.shut_down()
        self.open([{key: value for key, value in cell.items() if key != "id"} | {"metadata": {}} for cell in cells])

    def start(self, source, cell=None):
        """Put `source` in a new last cell, or in the one with this index, and run it. Gives its output's locator."""
        if cell is None:
            cell = self._evaluate("panel.model.cells.length")
            self._evaluate(f"void panel.model.sharedModel.insertCell({cell}, {{cell_type: 'code'}})")
        if source is not None:  # writing a cell clears its breakpoints
            self._evaluate(f"panel.model.cells.get({cell}).sharedModel.setSource({json.dumps(source)})")
        self._evaluate(f"panel.content.activeCellIndex = {cell}")
        self._evaluate("window.ran = false")
        self._evaluate("void jupyterapp.commands.execute('notebook:run-cell').finally(() => ran = true)")
        return self.cells.nth(cell).locator(".jp-OutputArea")

    def finish(self):
        """Wait for the cell that was started."""
        self._until("ran && panel.sessionContext.session.kernel.status == 'idle'")

    def run(self, source, cell=None):
        output = self.start(source, cell)
        self.finish()
        return output

    def text(self, source, cell=None):
        """Run a cell, and give what it shows."""
        return self.run(source, cell).inner_text().strip()

    def answer(self, line):
        """Type at the prompt of input() or pdb."""
        box = self.page.wait_for_selector(".jp-Stdin-input")
        box.fill(line)
        box.press("Enter")
        box.wait_for_element_state("hidden")  # it lingers, and would take the next line

    def switch_debugger(self, on):
        self.page.locator(".jp-DebuggerBugButton").click()
        self._until(f"panel.node.hasAttribute('data-jp-debugger') == {json.dumps(on)}")  # the button changes too soon

    def command(self, name):
        """One of JupyterLab's own, such as "notebook:interrupt-kernel"."""
        self._evaluate(f"jupyterapp.commands.execute('{name}').then(() => null)")

    def shut_down(self):
        self._evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")

    def _evaluate(self, expression):
        return self.page.evaluate(_with_panel(expression))

    def _until(self, condition):
        self.page.wait_for_function(_with_panel(condition))


def _with_panel(expression):
    return f"() => {{ const panel = window.jupyterapp?.shell.widgets('main').next().value; return {expression} }}"

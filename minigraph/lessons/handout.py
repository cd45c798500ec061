"""The copies of a lesson that are handed out: a script or a notebook, with the stubs or with the solutions."""

import ast
import json
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}  # the one that JupyterLab comes with


def copy(script: Path, folder: Path, notebook: bool = False, solutions: bool = False) -> str:
    """Copy a lesson into `folder`, never over a file that is there, and say what happened."""
    source = solved(script) if solutions else script.read_text(encoding="utf-8")
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"{script.stem}{'_solved' * solutions}{'.ipynb' if notebook else '.py'}"
    try:
        with target.open("x", encoding="utf-8") as file:
            file.write(as_notebook(source) if notebook else source)
    except FileExistsError:
        return f"Kept {target}, which was already there"
    return f"Copied {target}"


def how_to_open(folder: Path) -> str:
    """By way of this Python, because a JupyterLab from elsewhere has a kernel that lacks minigraph."""
    install = "" if find_spec("jupyterlab") else f'Get JupyterLab: "{sys.executable}" -m pip install jupyterlab\n'
    return f'{install}Open them: "{sys.executable}" -m jupyterlab "{folder}"'


def solved(script: Path) -> str:
    """The lesson, with each stub replaced by the function or class of that name in its file of solutions."""
    source = script.read_text(encoding="utf-8")
    solutions = (script.parent / "solutions" / script.name).read_text(encoding="utf-8")
    stubs = _definitions(source)
    for name, solution in _definitions(solutions).items():
        source = source.replace(stubs[name], solution)
    if answers := ast.get_docstring(ast.parse(solutions)):
        source += "\n\n# %% [markdown]\n" + re.sub("(?m)^", "# ", f"## Answers\n\n{answers}") + "\n"
    return source


def as_notebook(source: str) -> str:
    """The text of an .ipynb file, with a cell for each `# %%` of the script."""
    _, *parts = re.split(r"(?m)^# %%(.*)\n", source)
    cells: list[dict[str, Any]] = []
    for kind, text in zip(parts[::2], parts[1::2]):
        if "[markdown]" in kind:
            cell: dict[str, Any] = {"cell_type": "markdown", "source": re.sub("(?m)^# ?", "", text).strip()}
        else:
            cell = {"cell_type": "code", "source": text.strip(), "execution_count": None, "outputs": []}
        cells.append({"id": f"cell-{len(cells)}", "metadata": {}, **cell})
    metadata = {"kernelspec": _KERNEL, "language_info": {"name": "python"}}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}, indent=1)


def _definitions(source: str) -> dict[str, str]:
    nodes = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    return {node.name: "\n".join(source.split("\n")[node.lineno - 1 : node.end_lineno]) for node in nodes}

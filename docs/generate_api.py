"""Write docs/api.md and minigraph/__init__.pyi from the code: `python docs/generate_api.py`."""

from pathlib import Path
from types import ModuleType

import minigraph
from minigraph.compat.spellings import OLD_NAMES

PAGE = Path(__file__).with_name("api.md")
STUB = Path(__file__).parents[1] / "minigraph" / "__init__.pyi"
NAMESPACES = "nn layers losses metrics train summary math random linalg initializers debugging logging compat"

INTRODUCTION = """# API

These are the TensorFlow names that minigraph has. Their signatures and defaults are those of TensorFlow 1.15.
`tf.compat.v1` is `tf` itself. `python docs/generate_api.py` writes this page from the code.
"""


def _row(label: str, names: list[str]) -> str:
    return f"| {label} | {' '.join(f'`{name}`' for name in names)} |"


def _names(module: ModuleType) -> list[str]:
    """Looking each name up also shows that it exists."""
    return sorted(name for name in module.__all__ if not isinstance(getattr(module, name), ModuleType))


def page() -> str:
    by_letter: dict[str, list[str]] = {}
    for name in _names(minigraph):
        by_letter.setdefault(name[0].upper(), []).append(name)
    modules = {name: getattr(minigraph, name) for name in NAMESPACES.split()}
    modules["contrib.layers"] = minigraph.contrib.layers
    lines = [INTRODUCTION, "## tf\n", "| Initial | Names |", "|---|---|"]
    lines += [_row(letter, names) for letter, names in sorted(by_letter.items())]
    lines += ["\n## Namespaces\n", "| Namespace | Names |", "|---|---|"]
    lines += [_row(f"`tf.{path}`", _names(module)) for path, module in modules.items()]
    lines += ["\n## Older spellings\n", "| Name | Meaning |", "|---|---|"]
    for name, home in sorted(OLD_NAMES.items()):
        module, _, target = home.partition(":")
        meaning = (getattr(minigraph, name).__doc__ or "").partition("\n")[0]
        lines.append(f"| `tf.{name}` | {f'Now tf.{target}.' if module == 'minigraph' else meaning} |")
    lines.append("| `tf.train.SummaryWriter` | Now tf.summary.FileWriter. |")
    lines.append("\n`tf.concat` and `tf.split` also take the axis first, and `tf.reverse` a Boolean for each axis.\n")
    return "\n".join(lines)


def stub() -> str:
    lines = ["# Written by docs/generate_api.py from __init__.py, for editors and mypy.", "# ruff: noqa", "# fmt: off"]
    for name, home in sorted((minigraph._HOMES | OLD_NAMES).items(), key=lambda item: item[1]):
        module, _, target = home.partition(":") if ":" in home else home.rpartition(".")
        if module == "minigraph" and ":" in home:
            lines.append(f"{name} = {target}")
        elif target == name:
            lines.append(f"from {module} import {name} as {name}")
        else:
            lines += [f"from {module} import {target} as _{name}", f"{name} = _{name}"]
    lines.sort(key=lambda line: " = " in line)
    return "\n".join([*lines, "__version__: str", "newaxis: None", ""])


if __name__ == "__main__":
    STUB.write_text(stub(), encoding="utf-8")
    PAGE.write_text(page(), encoding="utf-8")

"""Write docs/api.md from the code: `python docs/generate_api.py`."""

from pathlib import Path
from types import ModuleType

import minigraph
from minigraph.compat import v0
from minigraph.compat.v0 import summaries

PAGE = Path(__file__).with_name("api.md")
NAMESPACES = "nn layers losses metrics train summary math random linalg initializers debugging logging gfile compat"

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
    modules |= {"data": minigraph.data, "data.experimental": minigraph.data.experimental}
    modules |= {"io": minigraph.io, "io.gfile": minigraph.io.gfile, "python_io": minigraph.python_io}
    modules["contrib.data"] = minigraph.contrib.data
    modules["contrib.layers"] = minigraph.contrib.layers
    lines = [INTRODUCTION, "## tf\n", "| Initial | Names |", "|---|---|"]
    lines += [_row(letter, names) for letter, names in sorted(by_letter.items())]
    lines += ["\n## Namespaces\n", "| Namespace | Names |", "|---|---|"]
    lines += [_row(f"`tf.{path}`", _names(module)) for path, module in modules.items()]
    lines += ["\n## Older spellings\n", "| Name | Meaning |", "|---|---|"]
    for name in sorted([*v0.__all__, *summaries.__all__]):
        thing = getattr(minigraph, name)
        now = next((other for other in minigraph.__all__ if getattr(minigraph, other) is thing), None)
        meaning = f"Now tf.{now}." if now else thing.__doc__.splitlines()[0]
        lines.append(f"| `tf.{name}` | {meaning} |")
    lines.append("| `tf.train.SummaryWriter` | Now tf.summary.FileWriter. |")
    lines.append("\n`tf.concat` and `tf.split` also take the axis first, and `tf.reverse` a Boolean for each axis.\n")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

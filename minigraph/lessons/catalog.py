"""Find and list the lesson scripts. The files in the folder are the only list of them."""

import re
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def scripts() -> list[Path]:
    """Every lesson, in order. A wheel carries them inside the package, and a checkout beside it."""
    packaged = _PACKAGE / "tutorials"
    return sorted((packaged if packaged.is_dir() else _PACKAGE.parent / "tutorials").glob("[0-9][0-9]_*.py"))


def name(script: Path) -> str:
    return script.stem[3:]


def title(script: Path) -> str:
    """The first heading of the script's Markdown cells."""
    heading = re.search(r"^# # (.+)", script.read_text(encoding="utf-8"), re.MULTILINE)
    return heading[1] if heading else ""


def listing() -> str:
    width = max(len(name(script)) for script in scripts())
    return "\n".join(f"{script.stem[:2]}  {name(script):<{width}}  {title(script)}" for script in scripts())


def find(wanted: str) -> Path:
    """The lesson with this number or name, or the only one whose name contains it."""
    word = re.sub("[- ]", "_", Path(wanted).name.lower().removesuffix(".py"))
    exact = [script for script in scripts() if word in (script.stem, name(script)) or word.zfill(2) == script.stem[:2]]
    found = exact or [script for script in scripts() if word in name(script)]
    if len(found) == 1:
        return found[0]
    if found:
        raise LookupError(f"{wanted!r} could be any of: {', '.join(map(name, found))}")
    raise LookupError(f"there is no lesson {wanted!r}. The lessons are:\n{listing()}")

"""Writing a program without losing anybody's work."""

import hashlib
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from minigraph.core.graph.opdef import Array


def _stamp(text: str) -> str:
    digest = hashlib.sha256(text.encode()).hexdigest()[:12]
    return f"\n# minigraph will write over this file only while it is unchanged ({digest}).\n"


def _is_untouched(path: Path) -> bool:
    text = path.read_text(encoding="utf-8", errors="replace")
    body = re.sub(r"\n# minigraph will write over .*\n\Z", "", text)
    return text == body + _stamp(body)


def write_programs(programs: Mapping[Path, str], data_file: Path, arrays: Mapping[str, Array]) -> list[Path]:
    """An existing data file is ours only if a program beside it is."""
    existing = [path for path in programs if path.exists()]
    theirs = [path for path in existing if not _is_untouched(path)]
    theirs += [data_file] * bool(arrays and data_file.exists() and not existing)
    if theirs:
        raise FileExistsError(f"{theirs[0]} exists, and may hold somebody's work. Move it, or give another --out.")
    data_file.parent.mkdir(parents=True, exist_ok=True)
    if arrays:
        with zipfile.ZipFile(data_file, "w") as archive:  # np.savez cannot take an array called `file`
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array)
    for path, text in programs.items():
        path.write_text(text + _stamp(text), encoding="utf-8")
    return [*programs, *[data_file] * bool(arrays)]

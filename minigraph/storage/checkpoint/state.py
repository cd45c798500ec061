"""The text file named `checkpoint`, which lists a folder's checkpoints and says which is the latest."""

import glob
import os
import re
import warnings
from dataclasses import dataclass

from google.protobuf.text_encoding import CEscape, CUnescape

from minigraph.storage import files
from minigraph.storage.checkpoint import archive

_LINE = re.compile(
    r"""\s*(?:
        (?P<field>model_checkpoint_path|all_model_checkpoint_paths) \s*:\s*
        (?P<quote>["']) (?P<path>(?:\\(?:[0-3][0-7][0-7]|[nrt"'\\])|(?!(?P=quote))[^\\])*) (?P=quote) [,;]?
      | (?:all_model_checkpoint_timestamps|last_preserved_timestamp) \s*:\s* [\d.e+]+
    )?\s*(?:\#.*)?""",
    re.VERBOSE,
)


@dataclass
class CheckpointState:
    model_checkpoint_path: str
    all_model_checkpoint_paths: list[str]

    def __repr__(self) -> str:
        """Protocol buffer text, which is both what TensorFlow prints and what the file holds."""
        fields = [("model_checkpoint_path", self.model_checkpoint_path)]
        fields += [("all_model_checkpoint_paths", path) for path in self.all_model_checkpoint_paths]
        return "".join(f'{field}: "{CEscape(os.fsencode(path), False)}"\n' for field, path in fields)


def write(state_file: str, prefixes: list[str]) -> None:
    """List these checkpoints, given by their real paths, oldest first."""
    # Those beside the file are listed by bare name, so that the folder can be moved or copied.
    folder = os.path.realpath(os.path.dirname(state_file))
    paths = [os.path.basename(prefix) if os.path.dirname(prefix) == folder else prefix for prefix in prefixes]
    with files.replacing(state_file) as file:
        file.write(str(CheckpointState(paths[-1], paths)).encode())


def get_checkpoint_state(checkpoint_dir: files.Path, latest_filename: str | None = None) -> CheckpointState | None:
    """What the folder's `checkpoint` file says, or None if it has none."""
    folder = os.fsdecode(checkpoint_dir)
    state_file = os.path.join(folder, latest_filename or "checkpoint")
    if not os.path.isfile(state_file):
        return None
    with open(state_file, encoding="utf-8-sig", errors="replace") as file:
        lines = file.read().split("\n")
    # TensorFlow returns None for a file that it cannot parse, and the script then trains over its checkpoints.
    expected = 'A line like model_checkpoint_path: "model.ckpt-100" should name the latest checkpoint'
    paths: dict[str, list[str]] = {"model_checkpoint_path": [], "all_model_checkpoint_paths": []}
    for number, line in enumerate(lines, 1):
        match = _LINE.fullmatch(line.strip())
        if not match:
            raise ValueError(f"Line {number} of {state_file!r} makes no sense: {line[:80]!r}. {expected}.")
        if match["field"]:
            paths[match["field"]].append(os.path.join(folder, os.fsdecode(CUnescape(match["path"]))))
    latest, every = paths.values()
    if len(latest) != 1:
        raise ValueError(f"{state_file!r} has {len(latest)} model_checkpoint_path lines. {expected}.")
    return CheckpointState(latest[0], every)


def latest_checkpoint(checkpoint_dir: files.Path, latest_filename: str | None = None) -> str | None:
    """The prefix of the checkpoint last saved in this folder, to pass to `Saver.restore`, or None."""
    state = get_checkpoint_state(checkpoint_dir, latest_filename)
    if state is None:
        return None
    prefix = state.model_checkpoint_path
    if archive.exists(prefix) or archive.is_tensorflows(prefix):
        return prefix
    warnings.warn(f"The latest checkpoint should be {prefix!r}, but its files are gone.", stacklevel=2)
    return None


def checkpoint_exists(checkpoint_prefix: files.Path) -> bool:
    """Whether a checkpoint has this prefix. As in TensorFlow, wildcards work, and any file or folder counts."""
    prefix = os.fsdecode(checkpoint_prefix)
    return (
        archive.exists(prefix) or os.path.exists(prefix) or bool(glob.glob(prefix + archive.INDEX) or glob.glob(prefix))
    )

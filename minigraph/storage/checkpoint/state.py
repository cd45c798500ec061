"""The text file named `checkpoint`, which lists a folder's checkpoints and says which is the latest."""

import codecs
import glob
import ntpath
import os
import re
import warnings
from dataclasses import dataclass

from google.protobuf import text_format
from google.protobuf.text_encoding import CEscape

from minigraph.storage import files, protos
from minigraph.storage.checkpoint import bundle, folder


@dataclass
class CheckpointState:
    model_checkpoint_path: str
    all_model_checkpoint_paths: list[str]

    def __repr__(self) -> str:
        """Protocol buffer text, which is both what TensorFlow prints and what the file holds."""
        fields = [("model_checkpoint_path", self.model_checkpoint_path)]
        fields += [("all_model_checkpoint_paths", path) for path in self.all_model_checkpoint_paths]
        return "".join(f'{field}: "{CEscape(os.fsencode(path), False)}"\n' for field, path in fields)


def listing(prefixes: list[str]) -> bytes:
    """A state file for these real paths, oldest first. It goes beside the last."""
    # Its neighbours are listed by bare name, so that the folder can be moved or copied.
    home = os.path.dirname(prefixes[-1])
    paths = [os.path.basename(prefix) if os.path.dirname(prefix) == home else prefix for prefix in prefixes]
    return str(CheckpointState(paths[-1], paths)).encode()


def get_checkpoint_state(checkpoint_dir: files.Path, latest_filename: str | None = None) -> CheckpointState | None:
    """What the folder's `checkpoint` file says, or None if it has none."""
    home = os.fsdecode(checkpoint_dir)
    state_file = os.path.join(home, latest_filename or "checkpoint")
    if not os.path.isfile(state_file):
        return None
    paths = _parse(state_file)
    written, name = os.path.join(home, paths[0]), ntpath.basename(paths[0])  # ntpath splits at both kinds of slash
    is_inside = os.path.abspath(written).startswith(os.path.join(os.path.abspath(home), ""))
    if not (is_inside and _is_checkpoint(written)) and _is_checkpoint(os.path.join(home, name)):
        # The folder was moved or copied. Its own checkpoints count, even if those at the old place still exist.
        old_home = ntpath.dirname(paths[0])
        paths = [ntpath.basename(path) if ntpath.dirname(path) == old_home else path for path in paths]
    latest, *every = (os.path.join(home, path) for path in paths)
    return CheckpointState(latest, every)


def _parse(state_file: str) -> list[str]:
    """The latest path, and then all."""
    with files.reading(state_file), open(state_file, "rb") as file:
        content = file.read().removeprefix(codecs.BOM_UTF8)
    # A file's name need not be UTF-8, as protobuf's strings must. So pass each byte through as a character.
    text = re.sub(r"\\([23][0-7]{2})|\\.", lambda m: chr(int(m[1], 8)) if m[1] else m[0], content.decode("latin-1"))
    try:
        state = text_format.Parse(text, protos.CheckpointState())
        if not state.model_checkpoint_path and "" not in state.all_model_checkpoint_paths:  # as from save(sess, "run/")
            raise ValueError("it has no model_checkpoint_path")
        paths = [state.model_checkpoint_path, *state.all_model_checkpoint_paths]
        return [os.fsdecode(path.encode("latin-1")) for path in paths]
    except (text_format.ParseError, ValueError) as error:
        # TensorFlow returns None, and the script then trains over its checkpoints.
        raise ValueError(
            f"{state_file!r} makes no sense ({str(error)[:200]}). A line like "
            'model_checkpoint_path: "model.ckpt-100" should name the latest checkpoint.'
        ) from None


def _is_checkpoint(prefix: str) -> bool:
    return folder.exists(prefix) or folder.is_tensorflows_v1(prefix)


def latest_checkpoint(checkpoint_dir: files.Path, latest_filename: str | None = None) -> str | None:
    """The prefix of the checkpoint last saved in this folder, to pass to `Saver.restore`, or None."""
    state = get_checkpoint_state(checkpoint_dir, latest_filename)
    if state is None:
        return None
    prefix = state.model_checkpoint_path
    if _is_checkpoint(prefix):
        return prefix
    warnings.warn(f"The latest checkpoint should be {prefix!r}, but its files are gone.", stacklevel=2)
    return None


def checkpoint_exists(checkpoint_prefix: files.Path) -> bool:
    """Whether a checkpoint has this prefix. As in TensorFlow, wildcards work, and any file or folder counts."""
    prefix = os.fsdecode(checkpoint_prefix)
    return (
        folder.exists(prefix) or os.path.exists(prefix) or bool(glob.glob(prefix + bundle.INDEX) or glob.glob(prefix))
    )

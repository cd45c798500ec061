"""The files for TensorBoard's Projector tab.

Without TensorFlow, TensorBoard cannot read a checkpoint. So whenever the checkpoint that it would have read is saved,
each embedding is copied from there to a file of its own, which the config names.
"""

import os
import shutil
import warnings
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from minigraph.core.graph.errors import OpError
from minigraph.core.graph.opdef import Array
from minigraph.namespace import publish
from minigraph.storage import files
from minigraph.storage.checkpoint import folder, saver
from minigraph.storage.checkpoint.reader import CheckpointReader
from minigraph.storage.checkpoint.state import latest_checkpoint
from minigraph.storage.protos import EmbeddingInfo, ProjectorConfig, SpriteMetadata

__all__ = ["EmbeddingInfo", "ProjectorConfig", "SpriteMetadata", "visualize_embeddings"]


def visualize_embeddings(summary_writer: Any, config: Any) -> None:
    """Show the variables that `config` names, as they are in the newest checkpoint, now and after each save."""
    given = summary_writer.get_logdir() if hasattr(summary_writer, "get_logdir") else summary_writer
    logdir = Path(given).resolve()
    logdir.mkdir(parents=True, exist_ok=True)
    saver.AFTER_SAVE[logdir] = partial(_after_save, logdir, config.SerializeToString())
    _write(logdir, config.SerializeToString(), None)


def _after_save(logdir: Path, serialized: bytes, prefix: str) -> None:
    """The checkpoint is safe by now, so training goes on even if its picture cannot be updated."""
    try:
        _write(logdir, serialized, prefix)
    except (OSError, OpError) as error:
        warnings.warn(f"{prefix} was saved, but the Projector's files in {logdir} were not: {error}", stacklevel=3)


def _write(logdir: Path, serialized: bytes, just_saved: str | None) -> None:
    config = ProjectorConfig.FromString(serialized)
    prefix = config.model_checkpoint_path or latest_checkpoint(logdir) or latest_checkpoint(logdir.parent)
    if just_saved and not (logdir.is_dir() and prefix and os.path.realpath(prefix) == os.path.realpath(just_saved)):
        return
    depth = 4 if just_saved else 3  # of the user's line
    for number, embedding in enumerate(config.embeddings):
        for part, field in [
            (embedding, "metadata_path"),
            (embedding, "bookmarks_path"),
            (embedding.sprite, "image_path"),
        ]:
            if path := getattr(part, field):
                setattr(part, field, _within(logdir, path, f"projector_{number}_{Path(path).name}"))
        if embedding.tensor_path or not (prefix and folder.exists(prefix)):
            continue
        with closing(CheckpointReader(prefix)) as reader:
            name = embedding.tensor_name.removesuffix(":0")
            if len(shape := reader.get_variable_to_shape_map().get(name, ())) != 2:
                warnings.warn(
                    f"The Projector cannot show {name!r}: {prefix} has no matrix of that name.", stacklevel=depth
                )
                continue
            embedding.tensor_path, embedding.tensor_shape[:] = f"projector_{number}.tensor", shape
            with files.replacing(str(logdir / embedding.tensor_path)) as file:
                _write_matrix(file, reader.read(name).astype(np.float32, copy=False))
    with files.replacing(str(logdir / "projector_config.pbtxt")) as file:
        file.write(str(config).encode())


def _within(logdir: Path, path: str, name_of_copy: str) -> str:
    """TensorBoard looks for `path` from the log folder, and never outside. Scripts often mean the working folder."""
    theirs, ours = (logdir / path).resolve(), Path(path).resolve()
    meant = ours if not theirs.exists() and (ours.exists() or ours.is_relative_to(logdir)) else theirs
    if meant.is_relative_to(logdir):
        return path if meant == theirs else meant.relative_to(logdir).as_posix()
    if not meant.is_file():
        return path
    shutil.copyfile(meant, logdir / name_of_copy)
    return name_of_copy


def _write_matrix(file: BinaryIO, matrix: Array) -> None:
    """Raw numbers are far quicker, but TensorBoard takes a file for those only if its first line is not text."""
    raw = matrix.tobytes()
    try:
        raw.partition(b"\n")[0].decode()
    except UnicodeDecodeError:
        file.write(raw)
    else:
        np.savetxt(file, matrix, "%.9g", "\t")


publish(__name__)

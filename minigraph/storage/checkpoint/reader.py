"""Look inside a checkpoint without a graph."""

import os
from typing import Any

from minigraph.core.graph.dtypes import DType, as_dtype
from minigraph.storage import files
from minigraph.storage.checkpoint import archive, state


class CheckpointReader:
    """The values in a checkpoint, by name."""

    def __init__(self, prefix: str, names: list[str] | None = None) -> None:
        self._prefix = prefix
        self._values = archive.read(prefix, names)

    def has_tensor(self, tensor_str: str) -> bool:
        return tensor_str in self._values

    def get_tensor(self, tensor_str: str) -> Any:
        if tensor_str not in self._values:
            raise archive.not_found(self._prefix, [tensor_str], self._values)
        return self._values[tensor_str].copy()[()]

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        return {name: list(value.shape) for name, value in self._values.items()}

    def get_variable_to_dtype_map(self) -> dict[str, DType]:
        return {name: as_dtype(value.dtype) for name, value in self._values.items()}

    def debug_string(self) -> bytes:
        from minigraph.storage.graphdef.writing import DTYPES  # protobuf is slow to load

        lines = (
            f"{name} ({DTYPES[as_dtype(value.dtype).name][0]}) [{','.join(map(str, value.shape))}]\n"
            for name, value in sorted(self._values.items())
        )
        return "".join(lines).encode()


def NewCheckpointReader(filepattern: files.Path) -> CheckpointReader:
    return CheckpointReader(os.fsdecode(filepattern))


def load_checkpoint(ckpt_dir_or_file: files.Path) -> CheckpointReader:
    """A reader for the checkpoint with this prefix, or for the latest in this folder."""
    return CheckpointReader(_prefix(ckpt_dir_or_file))


def list_variables(ckpt_dir_or_file: files.Path) -> list[tuple[str, list[int]]]:
    """The name and shape of every saved value."""
    return sorted(archive.shapes(_prefix(ckpt_dir_or_file)).items())


def load_variable(ckpt_dir_or_file: files.Path, name: str) -> Any:
    """One saved value."""
    name = name.removesuffix(":0")
    return CheckpointReader(_prefix(ckpt_dir_or_file), [name]).get_tensor(name)


def _prefix(ckpt_dir_or_file: files.Path) -> str:
    path = os.fsdecode(ckpt_dir_or_file)
    prefix = state.latest_checkpoint(path) if os.path.isdir(path) and not archive.exists(path) else path
    if prefix is None:
        raise ValueError(f"Couldn't find 'checkpoint' file or checkpoints in given directory {path}")
    return prefix

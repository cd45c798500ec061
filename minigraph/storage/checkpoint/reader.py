"""Look inside a checkpoint without a graph."""

import contextlib
import io
import os
import threading
import weakref
from typing import Any, BinaryIO

from minigraph.core.graph import errors
from minigraph.core.graph.dtypes import DType, variant
from minigraph.core.graph.opdef import Array
from minigraph.storage import files
from minigraph.storage.checkpoint import bundle, folder, npz, state
from minigraph.storage.graphdef.tensors import DTYPES


class CheckpointReader:
    """The values in a checkpoint of either format, each read when it is asked for. `entries` describes them."""

    def __init__(self, prefix: str, in_memory: bool = False) -> None:
        if folder.is_tensorflows_v1(prefix):
            message = (
                f"{prefix!r} is in TensorFlow's single-file V1 format, which minigraph cannot read. Restore it in "
                "TensorFlow 0.12 or later, and save it again."
            )
            raise errors.UnimplementedError(None, None, message)
        self._prefix, self._lock, stack = prefix, threading.Lock(), contextlib.ExitStack()
        self.close = weakref.finalize(self, stack.close)

        def keep_open(path: str) -> BinaryIO:
            file = stack.enter_context(files.open_regular(path))
            if not in_memory:
                return file
            with file:
                return io.BytesIO(file.read())

        self._source = npz.Archive(prefix, keep_open) if npz.is_current(prefix) else bundle.Bundle(prefix, keep_open)
        self.entries = self._source.entries

    def has_tensor(self, tensor_str: str | bytes) -> bool:
        return _text(tensor_str) in self.entries

    def get_tensor(self, tensor_str: str | bytes) -> Any:
        value = self.read(_text(tensor_str))
        return value if value.ndim else value[()]

    def read(self, name: str) -> Array:
        """A new array."""
        if name not in self.entries:
            self.require([name])
        self.dtype(name)  # which may be one that we lack
        if self.entries[name].partitioned:
            raise self._lacking(name, "is a partitioned variable")
        with self._lock:
            return self._source.read(name)

    def require(self, names: list[str]) -> None:
        if missing := [name for name in names if name not in self.entries]:
            message = (
                f"Key {some(missing)} not found in checkpoint {self._prefix!r}, which holds "
                f"{some(sorted(self.entries))}. Variables are matched by name. If the model was built twice, call "
                "tf.reset_default_graph() first; to restore part of it, give the Saver a var_list."
            )
            raise errors.NotFoundError(None, None, message)

    def dtype(self, name: str) -> DType:
        dtype = DTYPES.get(self.entries[name].dtype, variant)
        if dtype is variant:
            raise self._lacking(name, f"has the dtype {self.entries[name].type_name}")
        return dtype

    def _lacking(self, name: str, what: str) -> errors.OpError:
        message = f"In checkpoint {self._prefix!r}, {name} {what}, which minigraph lacks. The others can be read."
        return errors.UnimplementedError(None, None, message)

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        return {name: list(entry.shape) for name, entry in self.entries.items()}

    def get_variable_to_dtype_map(self) -> dict[str, DType]:
        return {name: self.dtype(name) for name in self.entries}

    def debug_string(self) -> bytes:
        lines = (
            f"{name} ({entry.type_name}) [{','.join(map(str, entry.shape))}]\n"
            for name, entry in sorted(self.entries.items())
        )
        return "".join(lines).encode()


def NewCheckpointReader(filepattern: files.Path) -> CheckpointReader:
    # A script may hold on to this while it saves, and Windows cannot replace or delete a file that is open.
    return CheckpointReader(os.fsdecode(filepattern), in_memory=os.name == "nt")


def load_checkpoint(ckpt_dir_or_file: files.Path) -> CheckpointReader:
    """A reader for the checkpoint with this prefix, or for the latest in this folder."""
    return NewCheckpointReader(_prefix(ckpt_dir_or_file))


def list_variables(ckpt_dir_or_file: files.Path) -> list[tuple[str, list[int]]]:
    """The name and shape of every saved value."""
    return sorted(CheckpointReader(_prefix(ckpt_dir_or_file)).get_variable_to_shape_map().items())


def load_variable(ckpt_dir_or_file: files.Path, name: str) -> Any:
    """One saved value."""
    return CheckpointReader(_prefix(ckpt_dir_or_file)).get_tensor(name.removesuffix(":0"))


def _prefix(ckpt_dir_or_file: files.Path) -> str:
    path = os.fsdecode(ckpt_dir_or_file)
    prefix = state.latest_checkpoint(path) if os.path.isdir(path) and not folder.exists(path) else path
    if prefix is None:
        raise ValueError(f"Couldn't find 'checkpoint' file or checkpoints in given directory {path}")
    return prefix


def some(names: list[str]) -> str:
    return (", ".join(names[:10]) or "none") + (f" and {len(names) - 10} more" if len(names) > 10 else "")


def _text(name: str | bytes) -> str:
    return name.decode() if isinstance(name, bytes) else name

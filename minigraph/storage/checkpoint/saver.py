"""tf.train.Saver: copy variables from a session to a checkpoint, and back."""

import numbers
import os
import time
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from minigraph.core.graph import errors
from minigraph.core.graph.dtypes import as_dtype
from minigraph.core.graph.opdef import Array
from minigraph.core.run.session import Session
from minigraph.ops.helpers.node_counts import count_extra
from minigraph.storage import files
from minigraph.storage.checkpoint import archive, state
from minigraph.storage.checkpoint.reader import NewCheckpointReader, list_variables, load_checkpoint, load_variable
from minigraph.storage.checkpoint.state import checkpoint_exists, get_checkpoint_state, latest_checkpoint
from minigraph.variables.collections import global_variables
from minigraph.variables.global_step import step_number
from minigraph.variables.variable import Variable, load_values

__all__ = [
    "NewCheckpointReader",
    "Saver",
    "checkpoint_exists",
    "get_checkpoint_state",
    "latest_checkpoint",
    "list_variables",
    "load_checkpoint",
    "load_variable",
]

VarList = Iterable[Variable] | Mapping[str, Variable]


class _Saved(NamedTuple):
    prefix: str  # as the user wrote it
    location: str  # the same however it was written, and wherever the working folder moves
    time: float


def _saved(prefix: str, when: float) -> _Saved:
    folder, name = os.path.split(prefix)
    return _Saved(prefix, os.path.join(os.path.realpath(folder), name), when)


class SaverDef:
    """The values of a Saver's `write_version`, which chose between TensorFlow's own formats."""

    V1, V2 = 1, 2


class Saver:
    """Saves and restores variables by name: all global variables, a list of them, or a dict from names to them."""

    def __init__(
        self,
        var_list: VarList | None = None,
        reshape: bool = False,
        sharded: bool = False,
        max_to_keep: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000.0,
        name: str | None = None,
        restore_sequentially: bool = False,
        saver_def: None = None,
        builder: None = None,
        defer_build: bool = False,
        allow_empty: bool = False,
        write_version: int = 2,
        pad_step_number: bool = False,
        save_relative_paths: bool = False,
        filename: str | None = None,
    ) -> None:
        if saver_def is not None or builder is not None:
            raise NotImplementedError("minigraph's Saver builds no ops, so it takes neither saver_def nor builder.")
        if defer_build and var_list:
            raise ValueError("With defer_build, build() finds the variables. Leave out var_list or defer_build.")
        self._var_list, self._allow_empty, self._name = var_list, allow_empty, name
        self._reshape, self._sharded, self._pad_step_number = reshape, sharded, pad_step_number
        self._max_to_keep = max_to_keep
        self._seconds_between_keepers = keep_checkpoint_every_n_hours * 3600
        self._next_keeper_time = time.time() + self._seconds_between_keepers
        self._recent: list[_Saved] = []
        self._variables: dict[str, Variable] | None = None
        if not defer_build:
            self.build()

    def build(self) -> None:
        """Settle which variables to save. Those made later are left out."""
        if self._variables is not None:
            return
        variables = _by_name(global_variables() if self._var_list is None else self._var_list)
        if variables:
            next(iter(variables.values())).graph.unique_name(self._name or "save")  # later names depend on it
            count_extra("saver", *variables.values(), reshape=self._reshape, sharded=self._sharded)
        elif not self._allow_empty:
            raise ValueError("No variables to save. Create the Saver after the variables, and in the same graph.")
        self._variables = variables

    @property
    def last_checkpoints(self) -> list[str]:
        """The prefixes that `max_to_keep` counts, oldest first."""
        return [saved.prefix for saved in self._recent]

    def recover_last_checkpoints(self, checkpoint_paths: Iterable[str]) -> None:
        """Take over the checkpoints of an earlier run, so that they too are deleted in their turn."""
        found = [prefix for prefix in checkpoint_paths if os.path.isfile(prefix + archive.DATA)]
        self._recent = [_saved(prefix, os.path.getmtime(prefix + archive.DATA)) for prefix in found]

    def save(
        self,
        sess: Session,
        save_path: files.Path,
        global_step: Any = None,
        latest_filename: str | None = None,
        meta_graph_suffix: str = "meta",
        write_meta_graph: bool = True,
        write_state: bool = True,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> str | None:
        """Write a checkpoint and return its prefix: `save_path`, with "-" and the step if one is given."""
        variables = self._variables_for(sess)
        prefix = os.fsdecode(save_path)
        if global_step is not None:
            step = step_number(global_step if isinstance(global_step, numbers.Integral) else sess.run(global_step))
            prefix += f"-{step:08d}" if self._pad_step_number else f"-{step}"
        folder, name = os.path.split(prefix)
        latest_filename = latest_filename or "checkpoint"
        if os.path.dirname(latest_filename):
            raise ValueError(f"'latest_filename' must be a bare file name, not {latest_filename!r}.")
        if name == latest_filename:
            raise ValueError(f"'save_path' {prefix!r} collides with the file that lists checkpoints. Use another name.")
        if not variables:
            return None
        fetched = sess.run(variables)
        values = {name: np.asarray(fetched[name], variable.dtype.numpy) for name, variable in variables.items()}
        _make_folder(folder)

        # In this order, a save that stops anywhere leaves the `checkpoint` file naming a complete checkpoint.
        markers = [f".{meta_graph_suffix}", archive.INDEX]
        archive.write(prefix, values, markers if write_meta_graph else [archive.INDEX])
        if write_state:
            new = _saved(prefix, time.time())
            recent = [saved for saved in self._recent if saved.location != new.location] + [new]
            surplus = max(len(recent) - (self._max_to_keep or 1), 0)
            state.write(os.path.join(folder, latest_filename), [saved.location for saved in recent[surplus:]])
            if self._max_to_keep:
                self._recent = recent[surplus:]
                for saved in recent[:surplus]:
                    self._retire(saved, markers)
        return prefix

    def _retire(self, saved: _Saved, markers: list[str]) -> None:
        if saved.time > self._next_keeper_time:
            self._next_keeper_time += self._seconds_between_keepers
            return
        try:
            archive.remove(saved.location, markers)
        except OSError as error:  # the save itself succeeded, so training may go on
            warnings.warn(f"Could not delete the old checkpoint {saved.prefix!r}: {error}", stacklevel=3)

    def restore(self, sess: Session, save_path: files.Path | None) -> None:
        """Set the variables, which need not be initialized, from a checkpoint. If any cannot be set, none is."""
        variables = self._variables_for(sess)
        if not variables:
            return
        if save_path is None:
            raise ValueError("Can't load save_path when it is None. Did latest_checkpoint look in the right folder?")
        prefix = os.fsdecode(save_path)
        _require_checkpoint(prefix)
        values = archive.read(prefix, variables)
        load_values(
            sess, {variable: self._fit(values[name], variable, name, prefix) for name, variable in variables.items()}
        )

    def _fit(self, value: Array, variable: Variable, name: str, prefix: str) -> Array:
        shape, dtype = variable.shape, variable.dtype.base_dtype
        if self._reshape and shape.num_elements() == value.size:
            value = value.reshape(tuple(shape))
        if value.dtype != dtype.numpy or not shape.is_compatible_with(value.shape):
            message = (
                f"Cannot restore {variable.name}, which is {dtype.name} of shape {shape}: in checkpoint {prefix!r}, "
                f"{name} is {as_dtype(value.dtype).name} of shape {value.shape}. The model has changed since it was "
                "saved. Build it as it was, or give the Saver a var_list without this variable."
            )
            raise errors.InvalidArgumentError(None, None, message)
        return value

    def _variables_for(self, sess: object) -> dict[str, Variable]:
        if not isinstance(sess, Session):
            raise TypeError(f"'sess' must be a Session, not {sess!r}. The session comes first, then the path.")
        if self._variables is None:
            raise RuntimeError("This Saver has defer_build=True, so call its build() first.")
        return self._variables


def _by_name(var_list: VarList) -> dict[str, Variable]:
    if not isinstance(var_list, Mapping | list | tuple | set):
        raise TypeError(f"Variables to save should be passed in a dict or a list: {var_list!r}")
    for variable in var_list.values() if isinstance(var_list, Mapping) else var_list:
        if not isinstance(variable, Variable):
            raise TypeError(f"Variable to save is not a Variable: {variable!r}")
    named = var_list.items() if isinstance(var_list, Mapping) else [(each.op.name, each) for each in var_list]
    variables: dict[str, Variable] = {}
    seen: set[Variable] = set()
    for name, variable in named:
        if not isinstance(name, str):
            raise TypeError(f"The keys of var_list are the names to save under, but {name!r} is not a string.")
        if name in variables or variable in seen:
            raise ValueError(f"var_list has {name} twice. Each variable needs exactly one name, of its own.")
        variables[name] = variable
        seen.add(variable)
    return variables


def _make_folder(folder: str) -> None:
    """As TensorFlow does, make the last folder of the path but no others."""
    try:
        os.mkdir(folder or ".")
    except OSError as error:
        if not os.path.isdir(folder or "."):
            message = (
                f"Parent directory {folder!r} doesn't exist, can't save ({error.strerror}). Make it with os.makedirs."
            )
            raise ValueError(message) from None


def _require_checkpoint(prefix: str) -> None:
    if archive.exists(prefix) or archive.is_tensorflows(prefix):
        return
    folder = os.path.dirname(prefix) or "."
    message = f"The passed save_path is not a valid checkpoint: {prefix}. "
    if not os.path.isdir(folder):
        raise errors.NotFoundError(None, None, f"{message}There is no folder {os.path.abspath(folder)!r}.")
    if os.path.isdir(prefix):
        raise errors.DataLossError(None, None, f"{message}It is a folder: pass tf.train.latest_checkpoint({prefix!r}).")
    found = sorted(name.removesuffix(archive.DATA) for name in os.listdir(folder) if name.endswith(archive.DATA))
    message += f"Pass the prefix that save() returned, without a file ending. That folder has: {archive.some(found)}."
    raise errors.NotFoundError(None, None, message) if os.path.isfile(prefix) else ValueError(message)

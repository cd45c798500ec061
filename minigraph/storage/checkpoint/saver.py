"""tf.train.Saver: copy variables from a session to a checkpoint, and back."""

import contextlib
import numbers
import os
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from minigraph.core.graph import dims, errors
from minigraph.core.graph.graph import Graph
from minigraph.core.graph.opdef import Array
from minigraph.core.graph.scopes import get_default_graph
from minigraph.core.run.session import Session
from minigraph.ops.helpers.node_counts import count_extra
from minigraph.storage import files
from minigraph.storage.checkpoint import bundle, folder, npz, state
from minigraph.storage.checkpoint.reader import (
    CheckpointReader,
    NewCheckpointReader,
    list_variables,
    load_checkpoint,
    load_variable,
    some,
)
from minigraph.storage.checkpoint.state import checkpoint_exists, get_checkpoint_state, latest_checkpoint
from minigraph.storage.graphdef import meta
from minigraph.storage.protos import SaverDef
from minigraph.variables.collections import global_variables
from minigraph.variables.global_step import step_number
from minigraph.variables.variable import Variable, load_values, snapshot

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
AFTER_SAVE: dict[Any, Callable[[str], None]] = {}  # each is given the prefix, as the Projector needs


class _Saved(NamedTuple):
    prefix: str  # as the user wrote it
    location: str  # the same however it was written, and wherever the working folder moves
    time: float


def _saved(prefix: str, when: float) -> _Saved:
    home, name = os.path.split(prefix)
    return _Saved(prefix, os.path.join(os.path.realpath(home), name), when)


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
        saver_def: Any = None,
        builder: None = None,
        defer_build: bool = False,
        allow_empty: bool = False,
        write_version: int = 2,
        pad_step_number: bool = False,
        save_relative_paths: bool = False,
        filename: str | None = None,
    ) -> None:
        if builder is not None:
            raise NotImplementedError("minigraph's Saver builds no ops, so it takes no builder.")
        self._variables: dict[str, Variable] | None = None
        if saver_def is not None:
            self._variables, reshape = meta.restored_by(saver_def, get_default_graph())
            max_to_keep = saver_def.max_to_keep
            keep_checkpoint_every_n_hours = saver_def.keep_checkpoint_every_n_hours
        if defer_build and var_list:
            raise ValueError("With defer_build, build() finds the variables. Leave out var_list or defer_build.")
        if write_version != SaverDef.V2:
            message = f"minigraph lacks write_version={write_version}. It writes V2, for TensorFlow 0.12 and later."
            warnings.warn(message, stacklevel=2)
        self._var_list, self._allow_empty, self._name = var_list, allow_empty, name
        self._reshape, self._sharded, self._pad_step_number = reshape, sharded, pad_step_number
        self._max_to_keep = max_to_keep
        self._seconds_between_keepers = keep_checkpoint_every_n_hours * 3600
        self._next_keeper_time = time.time() + self._seconds_between_keepers
        self._recent: list[_Saved] = []
        self.saver_def = saver_def
        self._meta_graph: tuple[Any, bytes] = None, b""
        if not defer_build:
            self.build()

    def build(self) -> None:
        """Settle which variables to save. Those made later are left out."""
        if self._variables is not None:
            return
        variables = _by_name(global_variables() if self._var_list is None else self._var_list)
        if variables:
            self.saver_def = meta.new_saver_def(self._name or "save", variables, self._reshape)
            self.saver_def.max_to_keep = self._max_to_keep or 0
            self.saver_def.keep_checkpoint_every_n_hours = self._seconds_between_keepers / 3600
            count_extra("saver", *variables.values(), reshape=self._reshape, sharded=self._sharded)
        elif not self._allow_empty:
            raise ValueError("No variables to save. Create the Saver after the variables, and in the same graph.")
        self._variables = variables

    @property
    def last_checkpoints(self) -> list[str]:
        """The prefixes that `max_to_keep` counts, oldest first."""
        return [saved.prefix for saved in self._recent if folder.exists(saved.location)]

    def recover_last_checkpoints(self, checkpoint_paths: Iterable[str]) -> None:
        """Take over the checkpoints of an earlier run, so that they too are deleted in their turn."""
        found = [
            _saved(prefix, os.path.getmtime(prefix + suffix))
            for prefix in checkpoint_paths
            for suffix in (npz.DATA, bundle.INDEX)
            if os.path.isfile(prefix + suffix)
        ]
        self._recent = list({saved.location: saved for saved in found}.values())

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
        home, name = os.path.split(prefix)
        latest_filename = latest_filename or "checkpoint"
        if os.path.dirname(latest_filename):
            raise ValueError(f"'latest_filename' must be a bare file name, not {latest_filename!r}.")
        if name == latest_filename:
            raise ValueError(f"'save_path' {prefix!r} collides with the file that lists checkpoints. Use another name.")
        if not variables:
            return None
        if "" in variables:
            raise ValueError("A variable cannot be saved under an empty name. Give it another in var_list.")
        values = dict(zip(variables, snapshot(sess, variables.values())))
        meta_graph = self._meta_graph_bytes(sess.graph) if write_meta_graph else None
        _make_folder(home)
        new = _saved(prefix, time.time())
        state_file = os.path.join(os.path.dirname(new.location), latest_filename)
        with folder.saving(new.location, meta_graph_suffix) as journal:
            kept, retiring, next_keeper_time = self._count(new, meta_graph_suffix) if write_state else ([], [], 0.0)
            listing = state.listing([saved.location for saved in kept]) if write_state else None
            folder.announce(journal, new.location, state_file, listing, retiring)
            # In this order, a save that stops anywhere leaves the `checkpoint` file naming a complete checkpoint.
            bundle.write(new.location, values)
            for path, content in [(f"{new.location}.{meta_graph_suffix}", meta_graph), (state_file, listing)]:
                if content is not None:
                    with files.replacing(path, bundle.DRAFT) as file:
                        file.write(content)
            for location in retiring:
                folder.remove(location, meta_graph_suffix)
            if write_state and self._max_to_keep:
                self._recent, self._next_keeper_time = kept, next_keeper_time
        for listener in list(AFTER_SAVE.values()):
            listener(prefix)
        return prefix

    def as_saver_def(self) -> Any:
        return self.saver_def

    def export_meta_graph(
        self,
        filename: files.Path | None = None,
        collection_list: Any = None,
        as_text: bool = False,
        export_scope: str | None = None,
        clear_devices: bool = False,
        clear_extraneous_savers: bool = False,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> Any:
        """Like tf.train.export_meta_graph, for a file from which `import_meta_graph` gives this Saver."""
        options = collection_list, as_text, None, export_scope, clear_devices
        return meta.export_meta_graph(filename, None, None, self.saver_def, *options)

    def _meta_graph_bytes(self, graph: Graph) -> bytes:
        """A training loop saves one graph again and again."""
        collections = {key: list(map(id, graph.get_collection(key))) for key in graph.get_all_collection_keys()}
        version = graph, len(graph.ops), collections
        if self._meta_graph[0] != version:
            message = meta.export_meta_graph(saver_def=self.saver_def, graph=graph)
            self._meta_graph = version, message.SerializeToString()
        return self._meta_graph[1]

    def _count(self, new: _Saved, meta_suffix: str) -> tuple[list[_Saved], list[str], float]:
        """Once `new` is saved: the checkpoints to list, those to delete, and when the next is to be spared."""
        if not self._max_to_keep:
            return [new], [], self._next_keeper_time
        others = []
        for saved in self._recent:
            if not folder.exists(saved.location):  # its save or its deletion was cut short
                folder.remove(saved.location, meta_suffix)
            elif saved.location != new.location:
                others.append(saved)
        self._recent = [*others, new]  # already, since Ctrl-C may come just as it is complete
        retiring, next_keeper_time = [], self._next_keeper_time
        for saved in self._recent[: -self._max_to_keep]:
            if saved.time > next_keeper_time:
                next_keeper_time += self._seconds_between_keepers
            else:
                retiring.append(saved.location)
        return self._recent[-self._max_to_keep :], retiring, next_keeper_time

    def restore(self, sess: Session, save_path: files.Path | None) -> None:
        """Set the variables, which need not be initialized, from a checkpoint. If any cannot be set, none is."""
        variables = self._variables_for(sess)
        if not variables:
            return
        if save_path is None:
            raise ValueError("Can't load save_path when it is None. Did latest_checkpoint look in the right folder?")
        prefix = os.fsdecode(save_path)
        _require_checkpoint(prefix)
        with contextlib.closing(CheckpointReader(prefix)) as reader:
            reader.require(list(variables))
            values = {variable: self._read(reader, name, variable, prefix) for name, variable in variables.items()}
        load_values(sess, values)

    def _read(self, reader: CheckpointReader, name: str, variable: Variable, prefix: str) -> Array:
        dtype, value = reader.dtype(name), reader.read(name)
        if self._reshape and variable.shape.num_elements() == value.size:
            value = value.reshape(tuple(variable.shape))
        if dtype is not variable.dtype.base_dtype or not dims.compatible(variable.dims, value.shape):
            message = (
                f"Cannot restore {variable.name}, which is {variable.dtype.base_dtype.name} of shape {variable.shape}: "
                f"in checkpoint {prefix!r}, {name} is {dtype.name} of shape {value.shape}. The model has changed since "
                "it was saved. Build it as it was, or give the Saver a var_list without this variable."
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


def _make_folder(home: str) -> None:
    """As TensorFlow does, make the last folder of the path but no others."""
    try:
        os.mkdir(home or ".")
    except OSError as error:
        if not os.path.isdir(home or "."):
            message = (
                f"Parent directory {home!r} doesn't exist, can't save ({error.strerror}). Make it with os.makedirs."
            )
            raise ValueError(message) from None


def _require_checkpoint(prefix: str) -> None:
    if folder.exists(prefix) or folder.is_tensorflows_v1(prefix):
        return
    home = os.path.dirname(prefix) or "."
    message = f"The passed save_path is not a valid checkpoint: {prefix}. "
    if not os.path.isdir(home):
        raise errors.NotFoundError(None, None, f"{message}There is no folder {os.path.abspath(home)!r}.")
    if os.path.isdir(prefix):
        raise errors.DataLossError(None, None, f"{message}It is a folder: pass tf.train.latest_checkpoint({prefix!r}).")
    found = some(folder.names(home))
    message += f"Pass the prefix that save() returned, without a file ending. That folder has: {found}."
    raise errors.NotFoundError(None, None, message) if os.path.isfile(prefix) else ValueError(message)

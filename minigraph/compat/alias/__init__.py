"""Make `import tensorflow` give minigraph, in this process and its `multiprocessing` workers.

Each `tensorflow.a.b` is a thin module that forwards to `minigraph.a.b`, so the alias can report
TensorFlow's version and offer TensorFlow's deep import paths while minigraph stays as it is.
"""

import importlib
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import minigraph
from minigraph.compat.alias import old_numpy, workers
from minigraph.missing import explain_missing, missing

VERSION = "1.15.5"
_NO_TENSORFLOW = "tensorboard.compat.notf"  # if this can be imported, TensorBoard does not try to use TensorFlow

# Modules that minigraph has under another path: where each is, and the `tensorflow.` paths that mean it.
_ELSEWHERE = {
    "minigraph.compat.mnist": "examples.tutorials.mnist.input_data contrib.learn.datasets.mnist "
    "contrib.learn.python.learn.datasets.mnist",
    "minigraph": "python.framework.ops python.framework.dtypes python.framework.constant_op "
    "python.framework.tensor_shape python.framework.random_seed python.client.session python.ops.array_ops "
    "python.ops.math_ops python.ops.clip_ops python.ops.control_flow_ops python.ops.init_ops python.ops.random_ops "
    "python.ops.state_ops python.ops.variables python.ops.variable_scope python.ops.gradients "
    "python.ops.tensor_array_ops python.ops.data_flow_ops python.ops.io_ops",
    "minigraph.graph_util": "python.framework.graph_util python.framework.importer",
    "minigraph.storage.protos": "core.framework.graph_pb2 core.framework.node_def_pb2 core.framework.attr_value_pb2 "
    "core.protobuf.meta_graph_pb2 core.protobuf.saver_pb2 core.example.example_pb2 core.example.feature_pb2",
    "minigraph.data": "python.data.ops.dataset_ops python.data.ops.iterator_ops python.data.ops.readers",
    "minigraph.python_io": "python.lib.io.tf_record python.lib.io.python_io",
    "minigraph.errors": "python.framework.errors python.framework.errors_impl",
    "minigraph.nn": "python.ops.nn python.ops.nn_ops python.ops.rnn",
    "minigraph.contrib.rnn": "python.ops.rnn_cell python.ops.rnn_cell_impl contrib.rnn.python.ops.core_rnn_cell",
    "minigraph.contrib.legacy_seq2seq": "python.ops.seq2seq contrib.legacy_seq2seq.python.ops.seq2seq",
    "minigraph.test": "python.platform.test python.ops.gradient_checker",
    "minigraph.train": "python.training.optimizer python.training.saver python.pywrap_tensorflow "
    "python.framework.graph_io python.training.coordinator python.training.queue_runner python.training.input "
    "python.training.monitored_session python.training.session_run_hook python.training.basic_session_run_hooks "
    "train.queue_runner",
    "minigraph.variables.averages": "python.training.moving_averages",
    "minigraph.app": "python.platform.app",
    "minigraph.flags": "python.platform.flags",
    "minigraph.layers": "python.layers.core python.layers.convolutional",
    "minigraph.gfile": "python.platform.gfile",
    "minigraph.logging": "python.platform.tf_logging",
    "minigraph.contrib.layers": "contrib.layers.python.layers.layers contrib.layers.python.layers.initializers "
    "contrib.layers.python.layers.regularizers",
}
_HOMES = {f"tensorflow.{path}": home for home, paths in _ELSEWHERE.items() for path in paths.split()}


def _deep_children(package: str) -> set[str]:
    """The names directly under `package` that lead to one of the paths above."""
    return {path[len(package) + 1 :].partition(".")[0] for path in _HOMES if path.startswith(package + ".")}


def _target(path: str) -> ModuleType | None:
    """The module that `path` forwards to, an empty one if it only leads to others, or None."""
    if path == "tensorflow":
        return minigraph
    if path in _HOMES:
        module = minigraph
        for part in _HOMES[path].split(".")[1:]:
            module = getattr(module, part, None) or importlib.import_module(f"{module.__name__}.{part}")
        return module
    parent, _, name = path.rpartition(".")
    found = getattr(_target(parent), name, None)
    if isinstance(found, ModuleType):
        return found
    return ModuleType(path) if _deep_children(path) else None


class _Alias(ModuleType):
    def __init__(self, path: str, target: ModuleType) -> None:
        super().__init__(path, target.__doc__)
        self._target = target
        self.__file__ = getattr(target, "__file__", None) or __file__
        if target is minigraph:
            self.__version__ = self.VERSION = VERSION

    def __dir__(self) -> list[str]:
        return sorted({*dir(self._target), *_deep_children(self.__name__)})

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return getattr(self._target, name, None) or [word for word in dir(self._target) if word[0] != "_"]
        path = f"{self.__name__}.{name}"
        if _target(path) is not None:
            return importlib.import_module(path)
        if not hasattr(self._target, name):
            raise missing(self.__name__, name, dir(self))
        value = getattr(self._target, name)
        setattr(self, name, value)  # the next look-up is an ordinary one
        return value


class _Importer:
    """The finder and loader of every module under `tensorflow`."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in workers.STARTERS:
            workers.send_to_each(_worker_setup)
        if name == _NO_TENSORFLOW:
            return ModuleSpec(name, self)  # type: ignore[arg-type]
        if name.partition(".")[0] != "tensorflow":
            return None
        found = _target(name)
        if found is None:
            parent, _, child = name.rpartition(".")
            # Python would replace the text of an error that carried the module's name.
            raise ModuleNotFoundError(explain_missing(parent, child, dir(sys.modules[parent])))
        # All are packages, so that `from tensorflow.nn import typo` also comes here for its message.
        return ModuleSpec(name, self, loader_state=found, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return ModuleType(spec.name) if spec.name == _NO_TENSORFLOW else _Alias(spec.name, spec.loader_state)

    def exec_module(self, module: ModuleType) -> None:
        """An alias has no code to run."""


_IMPORTER = _Importer()


def install() -> None:
    """From now on, `tensorflow` and its submodules import as minigraph."""
    if _IMPORTER in sys.meta_path:
        return
    if sys.modules.get("tensorflow") is not None:
        raise RuntimeError(
            "Another tensorflow is already imported, and minigraph will not replace it. "
            "Restart Python or the kernel, and load minigraph before `import tensorflow`."
        )
    sys.meta_path.insert(0, _IMPORTER)
    if workers.STARTERS & sys.modules.keys():
        workers.send_to_each(_worker_setup)


def _worker_setup() -> list[Callable[[], None]]:
    in_force = {install: _IMPORTER in sys.meta_path, old_numpy.restore: old_numpy.is_restored()}
    return [function for function, wanted in in_force.items() if wanted]


def uninstall() -> None:
    """Undo `install`. Names that are already bound to the alias stay bound."""
    if _IMPORTER in sys.meta_path:
        sys.meta_path.remove(_IMPORTER)
        for name in [name for name in sys.modules if name.partition(".")[0] == "tensorflow"]:
            del sys.modules[name]


def load_ipython_extension(shell: object) -> None:
    """What `%load_ext minigraph` calls."""
    install()
    old_numpy.restore()


def unload_ipython_extension(shell: object) -> None:
    """What `%unload_ext minigraph` calls."""
    uninstall()

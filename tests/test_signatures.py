"""Signatures are TensorFlow's, as parity/signatures.py recorded them, and no argument that matters is ignored."""

import ast
import inspect
import json
import runpy
import textwrap
from pathlib import Path

import minigraph as tf

TOOLS = runpy.run_path(str(Path(__file__).parent / "parity" / "signatures.py"))
RECORDED = json.loads(TOOLS["RECORD"].read_bytes())

NEVER_CALLED_BY_SCRIPTS = {"DType", "OpError", "Operation", "Tensor", "VariableScope", "Graph.as_graph_element"}
NEVER_CALLED_BY_SCRIPTS |= {"data.Dataset", "data.Iterator", "contrib.data.Dataset", "contrib.data.Iterator"}
FEWER_OPTIONS = {"io.TFRecordOptions", "python_io.TFRecordOptions"}  # Python refuses the ones that tune zlib
OWN_DEFAULTS = {"synchronization", "aggregation", "unconnected_gradients"}  # TensorFlow's are enums

IGNORED = {
    "placement": "aggregation caching_device colocate_gradients_with_ops colocate_with_first_write_call "
    "device_name_or_function force_gpu swap_memory tensor_array_name use_gpu "
    "synchronization use_cudnn_on_gpu use_resource",
    "scheduling, where a run here is deterministic and a write is immediate": "aggregation_method flush_secs "
    "gate_gradients max_queue parallel_iterations restore_sequentially run_metadata stateful use_locking",
    "reading ahead, where a dataset here makes each element on demand": "buffer_size num_parallel_batches",
    "can only be tf.Tensor": "output_classes",
    "hints, or leave to do less than we do": "a_is_sparse b_is_sparse clear_after_read "
    "infer_shape optimize sorted stable",
    "unused by TensorFlow too": "expected_shape session shift validate_indices var",
    "only matter in a cluster": "max_wait_secs",
    "only matter with something that is refused": "conjugate import_scope padding_value partition_strategy "
    "renorm_clipping renorm_decay renorm_momentum",
    "about TensorFlow's own checkpoint files": "clear_extraneous_savers filename op_dict producer_op_list "
    "save_debug_info save_relative_paths strip_default_attrs",
}
HARMLESS = set(" ".join(IGNORED.values()).split())


def ours():
    for path in sorted(RECORDED.keys() - NEVER_CALLED_BY_SCRIPTS - FEWER_OPTIONS):
        owner, _, name = path.rpartition(".")
        found = getattr(TOOLS["find"](tf, owner) if owner else tf, name, None)  # we lack some methods
        function = found.__init__ if inspect.isclass(found) else found
        if inspect.isfunction(function):
            yield path, function


def test_names_order_and_defaults_are_tensorflows():
    def comparable(path, parameters):
        return [name if name in OWN_DEFAULTS or path == "train.Optimizer" else (name, d) for name, d in parameters]

    functions = dict(ours())
    assert len(functions) > 450
    differing = [
        path
        for path, function in functions.items()
        if comparable(path, TOOLS["parameters"](function)) != comparable(path, RECORDED[path])
    ]
    assert differing == []


def test_only_harmless_arguments_are_ignored():
    ignored = set()
    for path, function in ours():
        if function.__code__.co_filename.startswith("<"):  # a dataclass stores all of its arguments
            continue
        source = ast.parse(textwrap.dedent(inspect.getsource(function)))
        used = {node.id for node in ast.walk(source) if isinstance(node, ast.Name)}
        ignored |= {f"{path}:{name}" for name, _ in TOOLS["parameters"](function) if name not in used | HARMLESS}
    assert sorted(ignored) == []

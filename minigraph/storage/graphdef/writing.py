"""Describe a graph as a GraphDef, which is what TensorFlow prints for a graph and what TensorBoard draws."""

import re
from typing import Any

import numpy as np

from minigraph.control_flow.block import Block
from minigraph.core.graph.dims import Dims
from minigraph.core.graph.dtypes import DType, as_dtype
from minigraph.core.graph.graph import Graph, Operation, Tensor
from minigraph.core.graph.opdef import Array
from minigraph.storage.protos import DataType, GraphDef, NodeDef

_PRODUCER = 134  # the GraphDef version of TensorFlow 1.15

# A dtype's name in a GraphDef, and the field that holds its elements.
DTYPES = {
    "float16": ("DT_HALF", "half_val"),
    "float32": ("DT_FLOAT", "float_val"),
    "float64": ("DT_DOUBLE", "double_val"),
    "int8": ("DT_INT8", "int_val"),
    "int16": ("DT_INT16", "int_val"),
    "int32": ("DT_INT32", "int_val"),
    "int64": ("DT_INT64", "int64_val"),
    "uint8": ("DT_UINT8", "int_val"),
    "uint16": ("DT_UINT16", "int_val"),
    "bool": ("DT_BOOL", "bool_val"),
    "string": ("DT_STRING", "string_val"),
    "variant": ("DT_VARIANT", ""),
}

# Attributes that name the dtype of an input, with that input's position. Ops not listed have {"T": 0}.
_FAMILIES: dict[str, dict[str, int]] = {
    "Sum Mean Max Min Prod ArgMax ArgMin ConcatV2 LinSpace Cumsum ReverseV2": {"T": 0, "Tidx": -1},
    "All Any Range": {"Tidx": -1},
    "Slice StridedSlice StridedSliceAssign": {"T": 0, "Index": 1},
    "Select SelectV2 Split Conv2DBackpropInput ScalarSummary HistogramSummary ImageSummary": {"T": 1},
    "LogicalAnd LogicalOr LogicalNot MergeSummary": {},
    "Cast": {"SrcT": 0},
    "ExpandDims": {"T": 0, "Tdim": 1},
    "Fill": {"T": 1, "index_type": 0},
    "GatherV2": {"Tparams": 0, "Tindices": 1, "Taxis": 2},
    "OneHot": {"T": 2, "TI": 0},
    "Pad": {"T": 0, "Tpaddings": 1},
    "PlaceholderWithDefault": {"dtype": 0},
    "Reshape": {"T": 0, "Tshape": 1},
    "SparseSoftmaxCrossEntropyWithLogits": {"T": 0, "Tlabels": 1},
    "Tile": {"T": 0, "Tmultiples": 1},
    "Transpose": {"T": 0, "Tperm": 1},
}
_INPUT_TYPES = {name: attrs for names, attrs in _FAMILIES.items() for name in names.split()}

# Attributes that TensorFlow prints and that our kernels have no use for.
_UNUSED: dict[str, dict[str, Any]] = {
    "Assign": {"use_locking": True, "validate_shape": True},
    "AssignAdd": {"use_locking": False},
    "AssignSub": {"use_locking": False},
    "BiasAdd": {"data_format": "NHWC"},
    "Cast": {"Truncate": False},
    "Equal": {"incompatible_shape_error": True},
    "GatherV2": {"batch_dims": 0},
    "NotEqual": {"incompatible_shape_error": True},
    "VariableV2": {"container": "", "shared_name": ""},
}


def graph_def(graph: Graph, from_version: int = 0, add_shapes: bool = False) -> Any:
    """The whole graph. As in TensorFlow, `from_version` makes no difference."""
    message = GraphDef()
    for op in graph.ops:
        node = _describe(op, message.node.add())
        if add_shapes:  # TensorBoard labels the edges with these
            for tensor in op.outputs:
                _set_shape(node.attr["_output_shapes"].list.shape.add(), tensor.dims)
    message.versions.producer = _PRODUCER
    return message


def node_def(op: Operation) -> Any:
    return _describe(op, NodeDef())


def _describe(op: Operation, node: Any) -> Any:
    node.name, node.op, node.device = op.name, op.type, op.device
    node.input.extend(_input_names(op))
    for key, value in attributes(op).items():
        if key == "shape":
            _set_shape(node.attr[key].shape, value)
        elif isinstance(value, DType):
            node.attr[key].type = DataType.Value(DTYPES[value.name][0])
        elif isinstance(value, np.ndarray):
            _set_tensor(node.attr[key].tensor, value, op)
        elif isinstance(value, tuple | list) and None not in map(_field, value):
            node.attr[key].list.SetInParent()
            for item in value:
                getattr(node.attr[key].list, _field(item) or "").append(_plain(item))
        elif field := _field(value):  # what remains, such as a Python function, has no form in a GraphDef
            setattr(node.attr[key], field, _plain(value))
    return node


def _input_names(op: Operation) -> list[str]:
    inputs: list[Tensor] = list(op.inputs)
    control_inputs = list(op.control_inputs)
    # Join a branch or loop body to the graph around it, or TensorBoard would draw it as an island.
    if op.block and op.outputs and op.outputs[0] in op.block.source:
        inputs.append(op.block.source[op.outputs[0]])
    for value in op.attrs.values():
        if isinstance(value, Block):
            control_inputs += [result.op for result in value.results if result is not None]
    return [tensor.name.removesuffix(":0") for tensor in inputs] + [f"^{each.name}" for each in control_inputs]


def attributes(op: Operation) -> dict[str, Any]:
    """The op's own attributes, and those that TensorFlow adds, such as the dtype T."""
    attrs = {**_UNUSED.get(op.type, {}), **op.attrs}
    if op.inputs:
        attrs.update({key: op.inputs[place].dtype for key, place in _INPUT_TYPES.get(op.type, {"T": 0}).items()})
        if op.inputs[0].holds_cell:
            attrs["_class"] = [f"loc:@{op.inputs[0].op.name}"]
    if op.type == "Const":
        attrs["dtype"] = op.outputs[0].dtype
    if any(name.startswith("*") for name in op.definition.inputs):
        attrs["N"] = len(op.inputs) - len(op.definition.inputs) + 1
    return attrs


_FIELDS = {"b": bool | np.bool_, "i": int | np.integer, "f": float | np.floating, "s": str | bytes}


def _field(value: Any) -> str | None:
    return next((field for field, types in _FIELDS.items() if isinstance(value, types)), None)


def _plain(value: Any) -> Any:
    return value.encode() if isinstance(value, str) else np.asarray(value).item()


def _set_shape(message: Any, dims: Dims) -> None:
    message.unknown_rank = dims is None
    for size in dims or ():
        message.dim.add(size=-1 if size is None else size)


def _set_tensor(message: Any, array: Array, op: Operation) -> None:
    type_name, field = DTYPES[as_dtype(array.dtype).name]
    message.dtype = DataType.Value(type_name)
    _set_shape(message.tensor_shape, array.shape)
    elements = array.ravel()
    # One element stands for all in a constant that was filled, not written out. By now that can only be guessed.
    if (array.size > 4 or re.search(r"(zeros|ones)[^/]*$", op.name)) and (elements == elements[:1]).all():
        elements = elements[:1]
    if elements.size > 1 and field not in ("half_val", "bool_val", "string_val"):
        message.tensor_content = elements.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    else:
        getattr(message, field).extend((elements.view(np.uint16) if field == "half_val" else elements).tolist())

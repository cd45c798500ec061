"""How each type of op is written in TensorFlow's graphs. Reading and writing both go by this table.

An op of ours with no row here has the same inputs on both sides, and no attribute but its dtype T.
The rows for optimizers' updates are in train/update_ops.py.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from minigraph.control_flow import slices, tensor_array
from minigraph.core.graph.build import build, build_op
from minigraph.core.graph.dtypes import DType, int32, int64, string
from minigraph.core.graph.graph import Tensor
from minigraph.core.ops import state
from minigraph.core.ops.basic import PLACEHOLDER, identity
from minigraph.core.ops.shapes import RANK, shape
from minigraph.ops.array import creation, joining, slicing
from minigraph.ops.array.basic import placeholder_with_default
from minigraph.ops.effects import writes
from minigraph.ops.indexing import gathering, lookup, ranking
from minigraph.ops.linalg import diagonals, factoring
from minigraph.ops.math import arithmetic, functions
from minigraph.ops.math.matmul import BATCH_MATMUL
from minigraph.ops.nn import activations, composed, statistics
from minigraph.ops.random.drawing import UNIFORM_INT
from minigraph.ops.registry import OPS
from minigraph.storage import summaries  # it adds its ops to the registry
from minigraph.storage.graphdef import incoming, outgoing
from minigraph.storage.graphdef.tensors import Elements, Shape


@dataclass(frozen=True)
class Row:
    types: Mapping[str, int | slice] = field(default_factory=lambda: {"T": 0})  # attribute -> the inputs of that dtype
    attrs: Mapping[str, Any] = field(default_factory=dict)  # that we honour, each with its default or else its type
    fixed: Mapping[str, Any] = field(default_factory=dict)  # of which we have only this value
    idle: Mapping[str, Any] = field(default_factory=dict)  # that change no result, each with the value to write
    read: Callable[..., Any] | None = None  # see incoming.py; None: build our op of that type
    write: Callable[..., Any] | None = None  # see outgoing.py; None: the op as it is


TABLE: dict[str, Row] = {}


def rows(names: str, **columns: Any) -> None:
    TABLE.update(dict.fromkeys(names.split(), Row(**columns)))


def row_for(type: str) -> Row | None:
    return TABLE.get(type) or (Row() if type in OPS else None)


def _with_attributes(type: str, convert: Callable[..., dict[str, Any]]) -> Callable[..., Tensor]:
    return lambda *inputs, **attrs: build(OPS[type], *inputs, **convert(**attrs))


# Inputs and variables

_UNLOCKED, _SHARED = {"use_locking": False}, {"container": "", "shared_name": ""}
_DECLARED = {"dtype": DType, "shape": Shape(None)}
_MASKS = dict.fromkeys(slicing.MASKS, 0)
_ROWS = {"T": 0, "Tindices": 1}


def _variable(dtype: DType, shape: Shape) -> Tensor:
    return state.new_storage(dtype, shape.dims)


rows("Const", types={}, attrs={"value": Elements}, idle={"dtype": None}, read=incoming.const)
rows(
    "Placeholder",
    types={},
    attrs=_DECLARED,
    read=lambda dtype, shape: build(PLACEHOLDER, dtype=dtype, shape=shape.dims),
)
rows(
    "PlaceholderWithDefault",
    types={"dtype": 0},
    attrs={"shape": Shape},
    read=lambda x, shape: placeholder_with_default(x, shape.dims),
)
rows("VariableV2 Variable VarHandleOp", types={}, attrs=_DECLARED, idle=_SHARED, read=_variable)
rows("Assign", attrs={"validate_shape": True}, idle={"use_locking": True}, read=writes.assign)
rows("AssignAdd", idle=_UNLOCKED, read=state.assign_add)
rows("AssignSub", idle=_UNLOCKED, read=state.assign_sub)
rows("ScatterUpdate", types=_ROWS, idle={"use_locking": True}, read=writes.scatter_update)
rows("ScatterAdd", types=_ROWS, idle=_UNLOCKED, read=writes.scatter_add)
rows("ScatterSub", types=_ROWS, idle=_UNLOCKED, read=writes.scatter_sub)
rows(
    "StridedSliceAssign", types={"T": 0, "Index": 1}, attrs=_MASKS, read=partial(state.build_write, writes.SLICE_ASSIGN)
)
rows("IsVariableInitialized VarIsInitializedOp", types={"dtype": 0}, read=writes.is_variable_initialized)

# A resource variable comes in as an ordinary one.
rows("ReadVariableOp", types={"dtype": 0}, read=identity)
rows("VariableShape", attrs={"out_type": int32}, read=shape)
rows(
    "ResourceGather",
    types={"dtype": 0, "Tindices": 1},
    fixed={"batch_dims": 0},
    idle={"validate_indices": True},
    read=gathering.gather,
)
for _name in ("Assign", "AssignAdd", "AssignSub"):
    rows(f"{_name}VariableOp", types={"dtype": 1}, read=TABLE[_name].read)
for _name in ("ScatterUpdate", "ScatterAdd", "ScatterSub"):
    rows(f"Resource{_name}", types={"dtype": 2, "Tindices": 1}, read=TABLE[_name].read)

# Arrays

rows("NoOp MergeSummary LogicalAnd LogicalOr LogicalNot", types={})
rows("Snapshot DeepCopy", read=identity)
rows("PreventGradient", idle={"message": ""}, read=identity)  # it guards a second derivative, which we do have
rows("IdentityN", types={"T": slice(None)})
rows("Cast", types={"SrcT": 0}, attrs={"DstT": DType}, fixed={"Truncate": False})
rows("Shape Size", attrs={"out_type": int32})
rows("ShapeN", attrs={"out_type": int32}, read=lambda *inputs, out_type: [shape(x, None, out_type) for x in inputs])
rows("Rank", read=partial(build, RANK, out_type=int32), write=lambda op, x: {})
rows("OnesLike", read=creation.ones_like)
rows("Fill", types={"T": 1, "index_type": 0})
rows("Range", types={"Tidx": 0})
rows("OneHot", types={"T": 2, "TI": 0}, attrs={"axis": -1})
rows("Reshape", types={"T": 0, "Tshape": 1})
rows("ExpandDims", types={"T": 0, "Tdim": 1})
rows("Squeeze", attrs={"squeeze_dims": ()})
rows("Transpose", types={"T": 0, "Tperm": 1})
rows("Tile", types={"T": 0, "Tmultiples": 1})
rows("Pad PadV2", types={"T": 0, "Tpaddings": 1})
rows("MirrorPad", types={"T": 0, "Tpaddings": 1}, attrs={"mode": str}, read=incoming.mirror_pad)
rows("BroadcastTo ConcatV2 LinSpace ReverseV2", types={"T": 0, "Tidx": -1})
rows("Concat", types={"T": 1}, read=lambda axis, *values: joining.concat(values, axis))
rows("Pack", attrs={"axis": 0})
rows("Unpack", attrs={"num": int, "axis": 0})
rows("Split", types={"T": 1}, attrs={"num_split": int})
rows("SplitV", types={"T": 0, "Tlen": 1}, attrs={"num_split": int})
rows("Slice", types={"T": 0, "Index": 1})
rows("StridedSlice", types={"T": 0, "Index": 1}, attrs=_MASKS)
rows("Select SelectV2", types={"T": 1})
rows("GatherV2", types={"Tparams": 0, "Tindices": 1, "Taxis": 2}, fixed={"batch_dims": 0})
rows("Gather", types={"Tparams": 0, "Tindices": 1}, idle={"validate_indices": True}, read=gathering.gather)
rows("GatherNd", types={"Tparams": 0, "Tindices": 1})
rows("ScatterNd", types={"T": 1, "Tindices": 0})
rows("SparseToDense", types={"T": 2, "Tindices": 0}, attrs={"validate_indices": True})
rows("Unique", attrs={"out_idx": int32})
rows("UnsortedSegmentSum", types=_ROWS | {"Tnumsegments": 2})
rows("SegmentSum", types=_ROWS, read=lookup.segment_sum)
rows("SegmentMean", types=_ROWS, read=lookup.segment_mean)
rows("DynamicPartition", attrs={"num_partitions": int}, read=lookup.dynamic_partition)
rows("DynamicStitch", read=incoming.dynamic_stitch)
rows("ListDiff", attrs={"out_idx": int32}, read=incoming.list_diff)
rows("SpaceToBatchND", types={"T": 0, "Tblock_shape": 1, "Tpaddings": 2}, read=incoming.space_to_batch)
rows("BatchToSpaceND", types={"T": 0, "Tblock_shape": 1, "Tcrops": 2}, read=incoming.batch_to_space)
rows(
    "SparseTensorDenseAdd",
    types={"T": 1, "Tindices": 0},
    read=lambda indices, values, sizes, dense: dense + gathering.scatter_nd(indices, values, sizes),
)

# Maths

_REDUCED = {"T": 0, "Tidx": 1}
rows("AddV2", write=outgoing.add_v2)
rows("Inv", read=functions.reciprocal)
rows("Rint", read=functions.round)
rows("Div", read=incoming.div)
rows("TruncateDiv", read=arithmetic.truncatediv)
rows("DivNoNan", read=composed.div_no_nan)
rows("Cross", read=composed.cross)
rows("AccumulateNV2", idle={"shape": None}, read=lambda *terms: arithmetic.add_n(terms))
rows("Equal NotEqual", fixed={"incompatible_shape_error": True})
rows("Sum Mean Max Min Prod", types=_REDUCED, attrs={"keep_dims": False})
rows("All Any", types={"Tidx": 1}, attrs={"keep_dims": False})
rows("ArgMax ArgMin", types=_REDUCED, attrs={"output_type": int64})
rows("Cumsum Cumprod", types=_REDUCED, attrs={"exclusive": False, "reverse": False})
rows("TopKV2", idle={"sorted": True})
rows("TopK", attrs={"k": int}, idle={"sorted": True}, read=ranking.top_k)
rows("InTopKV2", types={"T": 1})
rows("InTopK", types={"T": 1}, attrs={"k": int}, read=ranking.in_top_k)
rows("MatMul", attrs={"transpose_a": False, "transpose_b": False})
rows(
    "BatchMatMul BatchMatMulV2",
    attrs={"adj_x": False, "adj_y": False},
    read=lambda a, b, adj_x, adj_y: build(BATCH_MATMUL, a, b, transpose_a=adj_x, transpose_b=adj_y),
    write=lambda op, a, b: {"adj_x": op.attrs["transpose_a"], "adj_y": op.attrs["transpose_b"]},
)
rows("MatrixBandPart", types={"T": 0, "Tindex": 1})
rows("MatrixInverse MatrixSolve", attrs={"adjoint": False})
rows("MatrixTriangularSolve", attrs={"lower": True, "adjoint": False}, read=factoring.matrix_triangular_solve)
rows("SelfAdjointEigV2", idle={"compute_v": True})
rows("Svd", attrs={"full_matrices": False}, idle={"compute_uv": True})
rows("Diag", read=diagonals.diag)
rows("DiagPart", read=diagonals.diag_part)

# Neural networks

_CHANNELS_LAST = {"data_format": "NHWC"}
_POOL = {"ksize": tuple, "strides": tuple, "padding": str}
_LRN = {"depth_radius": 5, "bias": 1.0, "alpha": 1.0, "beta": 0.5}
_BATCH_NORM = {"types": {"T": 0, "U": 2}, "attrs": {"epsilon": 1e-4, "is_training": True}, "fixed": _CHANNELS_LAST}
rows("BiasAdd BiasAddV1", fixed=_CHANNELS_LAST, read=activations.bias_add)
rows("LeakyRelu", attrs={"alpha": 0.2})
rows("LRN", attrs=_LRN, read=statistics.local_response_normalization)
rows("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", read=incoming.fused_batch_norm, **_BATCH_NORM)
for _name in ("Softmax", "LogSoftmax"):
    rows(_name, read=partial(build, OPS[_name], axis=-1), write=outgoing.softmax)
rows(
    "SoftmaxCrossEntropyWithLogits",
    read=lambda *inputs: build_op(OPS["SoftmaxCrossEntropyWithLogits"], inputs, None, {"axis": -1}),
    write=outgoing.cross_entropy,
)
rows("SparseSoftmaxCrossEntropyWithLogits", types={"T": 0, "Tlabels": 1}, write=outgoing.sparse_cross_entropy)
for _name in ("MaxPool", "AvgPool", "MaxPoolGrad", "MaxPoolGradGrad"):
    rows(_name, attrs=_POOL, fixed=_CHANNELS_LAST, read=_with_attributes(_name, incoming.pool_attributes))
for _name in ("Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter"):
    rows(
        _name,
        types={"T": -1},
        attrs={"strides": tuple, "padding": str, "dilations": (1, 1, 1, 1), "explicit_paddings": ()},
        fixed=_CHANNELS_LAST,
        idle={"use_cudnn_on_gpu": True},
        read=_with_attributes(_name, incoming.conv_attributes),
        write=outgoing.convolution,
    )

# Random numbers and effects


def _text_summary(tag: Tensor, tensor: Tensor, metadata: Tensor) -> Tensor:
    if tensor.dtype is not string:
        raise NotImplementedError("of numbers")
    return build(summaries.TEXT, tag, tensor, metadata)


_SEEDS = {"seed": 0, "seed2": 0}
rows("RandomUniform RandomStandardNormal TruncatedNormal", attrs=_SEEDS | {"dtype": DType})
rows(
    "RandomUniformInt",
    types={"T": 0, "Tout": 1},
    attrs=_SEEDS,
    read=lambda *inputs, **seeds: build(UNIFORM_INT, *inputs, dtype=inputs[1].dtype, **seeds),
    write=lambda op, *inputs: {key: op.attrs[key] for key in _SEEDS},
)
rows("RandomShuffle", attrs=_SEEDS)
rows("Multinomial", attrs=_SEEDS | {"output_dtype": int64})
rows(
    "LogUniformCandidateSampler UniformCandidateSampler",
    types={},
    attrs=_SEEDS | {"num_true": int, "num_sampled": int, "unique": bool, "range_max": int},
)
rows("Assert", types={"T": slice(1, None)}, attrs={"summarize": 3})
rows("Print", types={"T": 0, "U": slice(1, None)}, attrs={"message": "", "first_n": -1, "summarize": 3})
rows("CheckNumerics", attrs={"message": str})
rows(
    "PyFunc",
    types={"Tin": slice(None)},
    attrs={"Tout": tuple, "token": str},
    read=incoming.py_func,
    write=lambda op, *inputs: {"Tout": op.attrs["Tout"], "token": "not saved"},
)
rows("ScalarSummary HistogramSummary", types={"T": 1})
rows("TensorSummaryV2", types={"T": 1}, read=_text_summary)
rows("ImageSummary", types={"T": 1}, attrs={"max_images": 3}, idle={"bad_color": None})

# TensorFlow's gradient ops

for _name in ("Tanh", "Sigmoid", "Sqrt", "Rsqrt", "Reciprocal"):
    rows(f"{_name}Grad", read=incoming.rule_of(OPS[_name], grad_first=False))
TABLE["InvGrad"] = TABLE["ReciprocalGrad"]
for _name in ("Relu6", "Elu", "Selu", "Softplus", "Softsign", "LeakyRelu"):
    rows(f"{_name}Grad", attrs=TABLE.get(_name, Row()).attrs, read=incoming.rule_of(OPS[_name], grad_first=True))
rows("BroadcastGradientArgs", read=lambda x, y: [incoming.ones_among(x, y), incoming.ones_among(y, x)])
rows("ConcatOffset", read=incoming.concat_offset)
rows("BiasAddGrad", fixed=_CHANNELS_LAST, read=incoming.bias_add_grad)
rows("MirrorPadGrad", types={"T": 0, "Tpaddings": 1}, attrs={"mode": str}, read=incoming.mirror_pad_grad)
rows("LRNGrad", attrs=_LRN, read=incoming.lrn_grad)
rows("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3", read=incoming.fused_batch_norm_grad, **_BATCH_NORM)
rows("AvgPoolGrad", attrs=_POOL, fixed=_CHANNELS_LAST, read=incoming.avg_pool_grad, write=outgoing.avg_pool_grad)
rows(
    "StridedSliceGrad",
    types={"T": -1, "Index": 0},
    attrs=_MASKS,
    read=incoming.strided_slice_grad,
    write=outgoing.strided_slice_grad,
)

rows("ReverseSequence", types={"T": 0, "Tlen": 1}, attrs={"seq_dim": int, "batch_dim": 0})

# Ours, which come back into minigraph alone

OPS.update(
    {
        op.type: op
        for op in (tensor_array.NEW, tensor_array.WRITE, tensor_array.READ, tensor_array.SIZE, slices.ADD_SLICES)
    }
)
rows("NewTensorArray", attrs={"dynamic_size": False})
rows(
    "ArrayRead",
    attrs={"dtype": DType, "shape": Shape},
    read=lambda *inputs, dtype, shape: build(tensor_array.READ, *inputs, dtype=dtype, shape=shape.dims),
)
rows("AddSlices", attrs={"cut": str} | _MASKS)

# Ours, which go out as TensorFlow's

rows("Unbroadcast", write=outgoing.unbroadcast)
rows("Count", write=outgoing.count)
rows("KeptShape", write=outgoing.kept_shape)
rows("ReversedAxes", write=outgoing.reversed_axes)
rows("SplitLike", write=outgoing.split_like)
rows("GatherGrad", write=outgoing.gather_grad)
rows("SliceGrad", write=outgoing.slice_grad)

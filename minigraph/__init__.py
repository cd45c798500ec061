"""A miniature TensorFlow 1 on NumPy: `import minigraph as tf`. To read how it works, start in core/."""

# fmt: off
from typing import TYPE_CHECKING

from minigraph import fast  # noqa: F401, these plug themselves into the core
from minigraph import storage  # noqa: F401, these plug themselves into the core
from minigraph import tracebacks  # noqa: F401, this plugs itself into Python and IPython
from minigraph import compat
from minigraph import debugging
from minigraph import initializers
from minigraph import layers
from minigraph import linalg
from minigraph import losses
from minigraph import math
from minigraph import metrics
from minigraph import nn
from minigraph import random
from minigraph import test
from minigraph.compat.v0 import *  # noqa: F403
from minigraph.compat.v0.ops import concat, split
from minigraph.compat.v2_switches import (
    disable_eager_execution, disable_resource_variables, disable_v2_behavior, executing_eagerly,
)
from minigraph.control_flow.case import case
from minigraph.control_flow.cond import cond
from minigraph.control_flow.functional import foldl, foldr, map_fn, scan, while_loop
from minigraph.control_flow.tensor_array import TensorArray
from minigraph.core.autodiff import gradients
from minigraph.core.graph import dtypes, errors, nest
from minigraph.core.graph.build import build, convert_to_tensor
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.context import get_default_session
from minigraph.core.graph.dtypes import (
    DType, as_dtype, bool, float16, float32, float64, int16, int32, int64, int8, string, uint16, uint8,
)
from minigraph.core.graph.errors import OpError
from minigraph.core.graph.graph import Graph, Operation, Tensor
from minigraph.core.graph.opdef import Spec, not_differentiable
from minigraph.core.graph.scopes import control_dependencies, device, get_default_graph, name_scope, reset_default_graph
from minigraph.core.ops.arithmetic import add, multiply, negative, realdiv, square, subtract
from minigraph.core.ops.basic import constant, group, identity, no_op, placeholder
from minigraph.core.ops.broadcasting import broadcast_to, fill
from minigraph.core.ops.shapes import rank, reshape, shape
from minigraph.core.ops.state import assign_add, assign_sub
from minigraph.core.run.session import Session
from minigraph.core.variable import global_variables_initializer, variables_initializer
from minigraph.interactive import InteractiveSession
from minigraph.namespace import publish
from minigraph.ops.array.basic import (
    cast, identity_n, is_tensor, placeholder_with_default, stop_gradient, to_double, to_float, to_int32, to_int64,
    tuple_ as tuple,
)
from minigraph.ops.array.creation import linspace, one_hot, ones, ones_like, range, zeros, zeros_like
from minigraph.ops.array.indexed_slices import IndexedSlices
from minigraph.ops.array.joining import stack, unstack
from minigraph.ops.array.shaping import expand_dims, invert_permutation, size, squeeze, transpose
from minigraph.ops.array.slicing import slice, strided_slice
from minigraph.ops.effects.assertions import (
    Assert, assert_equal, assert_greater, assert_greater_equal, assert_less, assert_less_equal, assert_none_equal,
)
from minigraph.ops.effects.own_gradients import RegisterGradient, custom_gradient
from minigraph.ops.effects.python import Print, check_numerics, py_func
from minigraph.ops.effects.writes import assign, is_variable_initialized, scatter_add, scatter_sub, scatter_update
from minigraph.ops.helpers.tensor_shape import Dimension, TensorShape, broadcast_static_shape
from minigraph.ops.helpers.user_ops import UserOpDef as OpDef
from minigraph.ops.indexing.filling import sparse_to_dense
from minigraph.ops.indexing.gathering import gather, gather_nd, scatter_nd, unique, unsorted_segment_sum
from minigraph.ops.indexing.lookup import (
    boolean_mask, confusion_matrix, dynamic_partition, segment_mean, segment_sum, sequence_mask, unsorted_segment_mean,
)
from minigraph.ops.indexing.ranking import argsort, sort
from minigraph.ops.indexing.tiling import meshgrid, pad, reverse, reverse_sequence, tile
from minigraph.ops.linalg.contraction import einsum, tensordot
from minigraph.ops.linalg.diagonals import (
    diag, diag_part, eye, matrix_band_part, matrix_diag, matrix_diag_part, matrix_set_diag, matrix_transpose, trace,
)
from minigraph.ops.linalg.factoring import (
    cholesky, cholesky_solve, matrix_determinant, matrix_inverse, matrix_solve, matrix_triangular_solve,
    self_adjoint_eig, self_adjoint_eigvals, svd,
)
from minigraph.ops.linalg.hessians import hessians
from minigraph.ops.math.arithmetic import (
    abs, add_n, div, divide, floor_div, floordiv, log, maximum, minimum, mod, pow, sign, squared_difference, truediv,
    truncatediv,
)
from minigraph.ops.math.clipping import clip_by_global_norm, clip_by_norm, clip_by_value, global_norm
from minigraph.ops.math.cumulative import cumprod, cumsum
from minigraph.ops.math.functions import (
    acos, asin, atan, ceil, cos, cosh, exp, expm1, floor, log1p, reciprocal, round, rsqrt, sigmoid, sin, sinh, sqrt,
    tan, tanh,
)
from minigraph.ops.math.logic import (
    equal, greater, greater_equal, is_finite, is_inf, is_nan, less, less_equal, logical_and, logical_not, logical_or,
    logical_xor, not_equal, where, where_v2,
)
from minigraph.ops.math.matmul import matmul
from minigraph.ops.math.reductions import (
    arg_max, arg_min, argmax, argmin, count_nonzero, reduce_all, reduce_any, reduce_logsumexp, reduce_max, reduce_mean,
    reduce_min, reduce_prod, reduce_sum,
)
from minigraph.ops.nn.composed import accumulate_n, cross, div_no_nan, log_sigmoid, scalar_mul
from minigraph.ops.nn.statistics import norm
from minigraph.ops.random.drawing import (
    multinomial, random_normal, random_shuffle, random_uniform, set_random_seed, truncated_normal,
)
from minigraph.session_options import ConfigProto, GPUOptions, GraphOptions, OptimizerOptions, RunMetadata, RunOptions
from minigraph.variables.collections import (
    add_to_collection, add_to_collections, get_collection, get_collection_ref, global_variables, local_variables,
    local_variables_initializer, model_variables, moving_average_variables, report_uninitialized_variables,
    tables_initializer, trainable_variables,
)
from minigraph.variables.initializers import (
    constant_initializer, glorot_normal_initializer, glorot_uniform_initializer, ones_initializer,
    random_normal_initializer, random_uniform_initializer, truncated_normal_initializer, variance_scaling_initializer,
    orthogonal_initializer, zeros_initializer,
)
from minigraph.variables.sharing import AUTO_REUSE, VariableScope, get_variable, get_variable_scope, variable_scope
from minigraph.variables.variable import Variable

if TYPE_CHECKING:  # these are heavy, so at run time they load on first use
    from minigraph import app
    from minigraph import data
    from minigraph import debug
    from minigraph import flags
    from minigraph import gfile
    from minigraph import graph_util
    from minigraph import io
    from minigraph import logging
    from minigraph import python_io
    from minigraph import summary
    from minigraph import train
    from minigraph.compat import contrib
    from minigraph.compat.v0.summaries import *  # noqa: F403
    from minigraph.data.decoding import decode_csv, decode_raw, read_file, string_to_number
    from minigraph.data.examples import FixedLenFeature, parse_example, parse_single_example
    from minigraph.data.queues.ops import FIFOQueue, PaddingFIFOQueue, QueueBase, RandomShuffleQueue
    from minigraph.data.queues.readers import FixedLengthRecordReader, TFRecordReader, TextLineReader, WholeFileReader
    from minigraph.graph_util import import_graph_def
    from minigraph.storage.protos import AttrValue, GraphDef, MetaGraphDef, NodeDef
    from minigraph.summary import Event, HistogramProto, Summary

__version__ = "0.1.0"
newaxis = None

__all__ = [
    "AUTO_REUSE", "Assert", "AttrValue", "ConfigProto", "DType", "Dimension", "Event", "FIFOQueue", "FixedLenFeature",
    "FixedLengthRecordReader", "GPUOptions", "Graph", "GraphDef", "GraphKeys", "GraphOptions", "HistogramProto",
    "IndexedSlices", "InteractiveSession", "MetaGraphDef", "NodeDef", "OpDef", "OpError", "Operation",
    "OptimizerOptions", "PaddingFIFOQueue", "Print", "QueueBase", "RandomShuffleQueue", "RegisterGradient",
    "RunMetadata", "RunOptions", "Session", "Spec", "Summary", "TFRecordReader", "Tensor", "TensorArray", "TensorShape",
    "TextLineReader", "Variable", "VariableScope", "WholeFileReader", "abs", "accumulate_n", "acos", "add", "add_n",
    "add_to_collection", "add_to_collections", "app", "arg_max", "arg_min", "argmax", "argmin", "argsort", "as_dtype",
    "asin", "assert_equal", "assert_greater", "assert_greater_equal", "assert_less", "assert_less_equal",
    "assert_none_equal", "assign", "assign_add", "assign_sub", "atan", "bool", "boolean_mask", "broadcast_static_shape",
    "broadcast_to", "build", "case", "cast", "ceil", "check_numerics", "cholesky", "cholesky_solve",
    "clip_by_global_norm", "clip_by_norm", "clip_by_value", "compat", "concat", "cond", "confusion_matrix", "constant",
    "constant_initializer", "contrib", "control_dependencies", "convert_to_tensor", "cos", "cosh", "count_nonzero",
    "cross", "cumprod", "cumsum", "custom_gradient", "data", "debug", "debugging", "decode_csv", "decode_raw", "device",
    "diag", "diag_part", "disable_eager_execution", "disable_resource_variables", "disable_v2_behavior", "div",
    "div_no_nan", "divide", "dtypes", "dynamic_partition", "einsum", "equal", "errors", "executing_eagerly", "exp",
    "expand_dims", "expm1", "eye", "fill", "flags", "float16", "float32", "float64", "floor", "floor_div", "floordiv",
    "foldl", "foldr", "gather", "gather_nd", "get_collection", "get_collection_ref", "get_default_graph",
    "get_default_session", "get_variable", "get_variable_scope", "gfile", "global_norm", "global_variables",
    "global_variables_initializer", "glorot_normal_initializer", "glorot_uniform_initializer", "gradients",
    "graph_util", "greater", "greater_equal", "group", "hessians", "identity", "identity_n", "import_graph_def",
    "initializers", "int16", "int32", "int64", "int8", "invert_permutation", "io", "is_finite", "is_inf", "is_nan",
    "is_tensor", "is_variable_initialized", "layers", "less", "less_equal", "linalg", "linspace", "local_variables",
    "local_variables_initializer", "log", "log1p", "log_sigmoid", "logging", "logical_and", "logical_not", "logical_or",
    "logical_xor", "losses", "map_fn", "math", "matmul", "matrix_band_part", "matrix_determinant", "matrix_diag",
    "matrix_diag_part", "matrix_inverse", "matrix_set_diag", "matrix_solve", "matrix_transpose",
    "matrix_triangular_solve", "maximum", "meshgrid", "metrics", "minimum", "mod", "model_variables",
    "moving_average_variables", "multinomial", "multiply", "name_scope", "negative", "nest", "newaxis", "nn", "no_op",
    "norm", "not_differentiable", "not_equal", "one_hot", "ones", "ones_initializer", "ones_like",
    "orthogonal_initializer", "pad", "parse_example", "parse_single_example", "placeholder", "placeholder_with_default",
    "pow", "py_func", "python_io", "random", "random_normal", "random_normal_initializer", "random_shuffle",
    "random_uniform", "random_uniform_initializer", "range", "rank", "read_file", "realdiv", "reciprocal", "reduce_all",
    "reduce_any", "reduce_logsumexp", "reduce_max", "reduce_mean", "reduce_min", "reduce_prod", "reduce_sum",
    "report_uninitialized_variables", "reset_default_graph", "reshape", "reverse", "reverse_sequence", "round", "rsqrt",
    "scalar_mul", "scan", "scatter_add", "scatter_nd", "scatter_sub", "scatter_update", "segment_mean", "segment_sum",
    "self_adjoint_eig", "self_adjoint_eigvals", "sequence_mask", "set_random_seed", "shape", "sigmoid", "sign", "sin",
    "sinh", "size", "slice", "sort", "sparse_to_dense", "split", "sqrt", "square", "squared_difference", "squeeze",
    "stack", "stop_gradient", "strided_slice", "string", "string_to_number", "subtract", "summary", "svd",
    "tables_initializer", "tan", "tanh", "tensordot", "test", "tile", "to_double", "to_float", "to_int32", "to_int64",
    "trace", "train", "trainable_variables", "transpose", "truediv", "truncated_normal", "truncated_normal_initializer",
    "truncatediv", "tuple", "uint16", "uint8", "unique", "unsorted_segment_mean", "unsorted_segment_sum", "unstack",
    "variable_scope", "variables_initializer", "variance_scaling_initializer", "where", "where_v2", "while_loop",
    "zeros", "zeros_initializer", "zeros_like",
]

publish(__name__, {
    "minigraph": [
        "app", "data", "debug", "flags", "gfile", "graph_util", "io", "logging", "python_io", "summary", "train",
    ],
    "minigraph.data.decoding": ["decode_csv", "decode_raw", "read_file", "string_to_number"],
    "minigraph.data.examples": ["FixedLenFeature", "parse_example", "parse_single_example"],
    "minigraph.data.queues.ops": ["FIFOQueue", "PaddingFIFOQueue", "QueueBase", "RandomShuffleQueue"],
    "minigraph.data.queues.readers": ["FixedLengthRecordReader", "TFRecordReader", "TextLineReader", "WholeFileReader"],
    "minigraph.graph_util": ["import_graph_def"],
    "minigraph.storage.protos": ["AttrValue", "GraphDef", "MetaGraphDef", "NodeDef"],
    "minigraph.compat": ["contrib"],
    "minigraph.compat.alias": ["load_ipython_extension", "unload_ipython_extension"],
    "minigraph.compat.v0.summaries": [
        "histogram_summary", "image_summary", "merge_all_summaries", "merge_summary", "scalar_summary",
    ],
    "minigraph.summary": ["Event", "HistogramProto", "Summary"],
})

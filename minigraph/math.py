"""`tf.math`: elementwise functions and reductions."""

# fmt: off
from minigraph.core.ops.arithmetic import add, multiply, negative, square, subtract
from minigraph.namespace import publish
from minigraph.ops.array.shaping import invert_permutation
from minigraph.ops.indexing.gathering import unsorted_segment_sum
from minigraph.ops.indexing.lookup import confusion_matrix, segment_mean, segment_sum, unsorted_segment_mean
from minigraph.ops.indexing.ranking import in_top_k, top_k
from minigraph.ops.math.arithmetic import (
    abs, add_n, divide, floordiv, log, maximum, minimum, mod, mod as floormod, multiply_no_nan, pow, sign,
    squared_difference, truediv,
)
from minigraph.ops.math.cumulative import cumprod, cumsum
from minigraph.ops.math.functions import (
    acos, asin, atan, ceil, cos, cosh, exp, expm1, floor, log1p, reciprocal, round, rsqrt, sigmoid, sin, sinh, sqrt,
    tan, tanh,
)
from minigraph.ops.math.logic import (
    equal, greater, greater_equal, is_finite, is_inf, is_nan, less, less_equal, logical_and, logical_not, logical_or,
    logical_xor, not_equal,
)
from minigraph.ops.math.reductions import (
    argmax, argmin, count_nonzero, reduce_all, reduce_any, reduce_logsumexp, reduce_max, reduce_mean, reduce_min,
    reduce_prod, reduce_sum,
)
from minigraph.ops.nn.activations import softplus, softsign
from minigraph.ops.nn.composed import accumulate_n, div_no_nan as divide_no_nan, log_sigmoid, scalar_mul
from minigraph.ops.nn.softmax import log_softmax, softmax
from minigraph.ops.nn.statistics import l2_normalize, reduce_std, reduce_variance, zero_fraction

__all__ = [
    "abs", "accumulate_n", "acos", "add", "add_n", "argmax", "argmin", "asin", "atan", "ceil", "confusion_matrix",
    "cos", "cosh", "count_nonzero", "cumprod", "cumsum", "divide", "divide_no_nan", "equal", "exp", "expm1", "floor",
    "floordiv", "floormod", "greater", "greater_equal", "in_top_k", "invert_permutation", "is_finite", "is_inf",
    "is_nan", "l2_normalize", "less", "less_equal", "log", "log1p", "log_sigmoid", "log_softmax", "logical_and",
    "logical_not", "logical_or", "logical_xor", "maximum", "minimum", "mod", "multiply", "multiply_no_nan", "negative",
    "not_equal", "pow", "reciprocal", "reduce_all", "reduce_any", "reduce_logsumexp", "reduce_max", "reduce_mean",
    "reduce_min", "reduce_prod", "reduce_std", "reduce_sum", "reduce_variance", "round", "rsqrt", "scalar_mul",
    "segment_mean", "segment_sum", "sigmoid", "sign", "sin", "sinh", "softmax", "softplus", "softsign", "sqrt",
    "square", "squared_difference", "subtract", "tan", "tanh", "top_k", "truediv", "unsorted_segment_mean",
    "unsorted_segment_sum", "zero_fraction",
]

publish(__name__)

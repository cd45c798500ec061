"""Norms, means and variances, and scaling by them."""

import math
from typing import Any

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.build import convert_to_tensor
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.arithmetic import multiply, realdiv, square
from minigraph.core.ops.basic import identity
from minigraph.core.ops.rules import require
from minigraph.ops.array.basic import cast
from minigraph.ops.array.shaping import expand_dims, invert_permutation, squeeze, transpose
from minigraph.ops.helpers.composing import known_rank
from minigraph.ops.helpers.node_counts import counted_as
from minigraph.ops.helpers.rules import either_spelling
from minigraph.ops.indexing.tiling import pad
from minigraph.ops.linalg.factoring import svd
from minigraph.ops.math.arithmetic import abs, maximum, pow, squared_difference
from minigraph.ops.math.functions import rsqrt, sqrt
from minigraph.ops.math.logic import equal
from minigraph.ops.math.reductions import reduce_max, reduce_mean, reduce_sum


def norm(
    tensor: TensorLike,
    ord: Any = "euclidean",
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """The p-norm of all the elements, or of the vectors along an axis. A pair of axes gives a matrix norm."""
    of_matrices = isinstance(axis, list | tuple) and len(axis) == 2
    if of_matrices:
        require(axis[0] != axis[1], "The two axes of a matrix norm must differ.")
        require(ord in ("euclidean", "fro", 1, 2, math.inf), f"{ord!r} is not the order of a matrix norm.")
    else:
        require(axis is None or isinstance(axis, int), "axis must be None, a number or a pair of numbers.")
        require(ord == "euclidean" if isinstance(ord, str) else ord > 0, f"{ord!r} is not the order of a vector norm.")
        axis = None if axis is None else [axis]
    with name_scope(name, "norm", [tensor]):
        x = convert_to_tensor(tensor)
        if isinstance(ord, str) or (ord == 2 and not of_matrices):
            result = sqrt(reduce_sum(x * x, axis, True))
        elif ord == 2:
            result = _largest_singular_value(x, axis)
        elif of_matrices:
            summed, compared = axis if ord == 1 else axis[::-1]
            result = reduce_max(reduce_sum(abs(x), summed, True), compared, True)
        elif ord in (1, math.inf):
            result = (reduce_sum if ord == 1 else reduce_max)(abs(x), axis, True)
        else:
            result = pow(reduce_sum(pow(abs(x), ord), axis, True), 1.0 / ord)
        return result if either_spelling("keepdims", keepdims, "keep_dims", keep_dims) else squeeze(result, axis)


def _largest_singular_value(x: Tensor, axes: Any) -> Tensor:
    rank = known_rank(x, "A matrix 2-norm")
    last = [dims.positive_axis(axis, rank) for axis in axes]
    order = [axis for axis in range(rank) if axis not in last] + last
    largest = reduce_max(svd(transpose(x, order), compute_uv=False), -1, True)
    return transpose(expand_dims(largest, -1), invert_permutation(order))


def l2_normalize(
    x: TensorLike, axis: TensorLike = None, epsilon: float = 1e-12, name: str | None = None, dim: TensorLike = None
) -> Tensor:
    """Scale each vector along `axis` to length 1."""
    with name_scope(name, "l2_normalize", [x]) as scope:
        x = convert_to_tensor(x, name="x")
        squared_length = reduce_sum(square(x), either_spelling("axis", axis, "dim", dim), True)
        return multiply(x, rsqrt(maximum(squared_length, epsilon)), scope)


def moments(
    x: TensorLike,
    axes: Any,
    shift: TensorLike = None,
    name: str | None = None,
    keep_dims: bool | None = None,
    keepdims: bool | None = None,
) -> tuple[Tensor, Tensor]:
    """The mean and the variance over `axes`."""
    with name_scope(name, "moments", [x]):
        half = getattr(x, "dtype", None) == dtypes.float16  # too narrow to hold the sums
        x = cast(x, dtypes.float32) if half else x
        mean = reduce_mean(x, axes, True, "mean")
        # TensorFlow stops the gradient at the mean. That leaves the first derivative right, but not the second.
        variance = reduce_mean(squared_difference(x, identity(mean, "StopGradient")), axes, True, "variance")
        if not either_spelling("keepdims", keepdims, "keep_dims", keep_dims):
            mean, variance = squeeze(mean, axes), squeeze(variance, axes)
        return (cast(mean, dtypes.float16), cast(variance, dtypes.float16)) if half else (mean, variance)


def reduce_variance(
    input_tensor: TensorLike, axis: TensorLike = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The mean squared distance from the mean."""
    with name_scope(name, "reduce_variance", [input_tensor]):
        return reduce_mean(square(input_tensor - reduce_mean(input_tensor, axis, True)), axis, keepdims)


def reduce_std(
    input_tensor: TensorLike, axis: TensorLike = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The standard deviation."""
    with name_scope(name, "reduce_std", [input_tensor]):
        return sqrt(reduce_variance(input_tensor, axis, keepdims))


def batch_normalization(
    x: TensorLike,
    mean: TensorLike,
    variance: TensorLike,
    offset: TensorLike,
    scale: TensorLike,
    variance_epsilon: TensorLike,
    name: str | None = None,
) -> Tensor:
    """(x − mean) / √(variance + epsilon) · scale + offset. `scale` and `offset` may be None."""
    with name_scope(name, "batchnorm", [x, mean, variance, scale, offset]):
        factor = rsqrt(variance + variance_epsilon)
        factor = factor if scale is None else factor * scale
        dtype = getattr(x, "dtype", factor.dtype)
        scaled: Tensor = x * cast(factor, dtype)
        return scaled + cast(-mean * factor if offset is None else offset - mean * factor, dtype)


def local_response_normalization(
    input: TensorLike,
    depth_radius: int = 5,
    bias: float = 1,
    alpha: float = 1,
    beta: float = 0.5,
    name: str | None = None,
) -> Tensor:
    """x / (bias + alpha · s) ^ beta, where s sums the squares in the channels within `depth_radius`."""
    with name_scope(name, "LRN", [input]) as scope:
        x = convert_to_tensor(input, name="input")
        dims.with_rank(x.dims, 4, "The input of tf.nn.lrn")
        with counted_as("lrn"):
            width = 2 * depth_radius
            squares = pad(square(x), [[0, 0]] * 3 + [[depth_radius] * 2])
            first, *rest = [squares[..., start : start - width or None] for start in range(width + 1)]
            return realdiv(x, (bias + alpha * sum(rest, first)) ** beta, scope)


def zero_fraction(value: TensorLike, name: str | None = None) -> Tensor:
    """The share of the elements that are zero."""
    with name_scope(name, "zero_fraction", [value]):
        x = convert_to_tensor(value, name="value")
        with counted_as("zero_fraction", x):
            return identity(reduce_mean(cast(equal(x, cast(0, x.dtype)), dtypes.float32)), "fraction")

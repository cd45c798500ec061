"""Short formulas that have names of their own."""

from collections.abc import Sequence
from typing import Any

from minigraph.core.graph import dims
from minigraph.core.graph.build import convert_to_tensor
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.arithmetic import add, multiply, negative, realdiv
from minigraph.core.ops.rules import require
from minigraph.ops.array.indexed_slices import in_form_of, values_of
from minigraph.ops.array.joining import concat, stack, unstack
from minigraph.ops.helpers.composing import like
from minigraph.ops.helpers.node_counts import counted_as
from minigraph.ops.helpers.rules import either_spelling
from minigraph.ops.math.arithmetic import add_n
from minigraph.ops.math.logic import equal, where_v2
from minigraph.ops.math.matmul import matmul
from minigraph.ops.nn.activations import bias_add, relu, softplus


def div_no_nan(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x / y, or 0 where y is 0."""
    with name_scope(name, "div_no_nan", [x, y]) as scope:
        x = convert_to_tensor(x, name="x")
        y = like(x, y, "y")
        with counted_as("div_no_nan"):
            is_zero, zero, one = equal(y, 0.0), like(y, 0.0, "zero"), like(y, 1.0, "one")
            return realdiv(where_v2(is_zero, zero, x), where_v2(is_zero, one, y), scope)


def scalar_mul(scalar: TensorLike, x: TensorLike, name: str | None = None) -> Any:
    """One number times a tensor. A sparse gradient stays sparse."""
    scalar = convert_to_tensor(scalar, x.dtype, "scalar")
    dims.with_rank(scalar.dims, 0, "The first argument of tf.scalar_mul")
    return in_form_of(x, multiply(scalar, values_of(x), name))


def accumulate_n(
    inputs: Sequence[TensorLike], shape: Any = None, tensor_dtype: Any = None, name: str | None = None
) -> Tensor:
    """The sum of tensors of one shape."""
    result = convert_to_tensor(add_n(inputs, name or ("AccumulateNV2" if len(inputs) > 1 else None)), tensor_dtype)
    result.set_shape(shape)
    return result


def log_sigmoid(x: TensorLike, name: str | None = None) -> Tensor:
    """log(σ(x)), without underflow."""
    with name_scope(name, "LogSigmoid", [x]) as scope:
        return negative(softplus(-convert_to_tensor(x, name="x")), scope)


def cross(a: TensorLike, b: TensorLike, name: str | None = None) -> Tensor:
    """The cross products of vectors of three elements, along the last axis."""
    with name_scope(name, "Cross", [a, b]) as scope:
        a = convert_to_tensor(a, name="a")
        b = like(a, b, "b")
        dims.merge(a.dims, b.dims)
        with counted_as("cross"):
            (ax, ay, az), (bx, by, bz) = unstack(a, 3, -1), unstack(b, 3, -1)
            return stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx], -1, scope)


def xw_plus_b(x: TensorLike, weights: TensorLike, biases: TensorLike, name: str | None = None) -> Tensor:
    """x · weights + biases."""
    with name_scope(name, "xw_plus_b", [x, weights, biases]) as scope:
        x = convert_to_tensor(x, name="x")
        weights, biases = like(x, weights, "weights"), like(x, biases, "biases")
        return bias_add(matmul(x, weights), biases, name=scope)


def relu_layer(x: TensorLike, weights: TensorLike, biases: TensorLike, name: str | None = None) -> Tensor:
    """relu(x · weights + biases)."""
    with name_scope(name, "relu_layer", [x, weights, biases]) as scope:
        return relu(xw_plus_b(x, weights, biases), scope)


def crelu(features: TensorLike, name: str | None = None, axis: int = -1) -> Tensor:
    """relu(x) and relu(−x), side by side."""
    with name_scope(name, "CRelu", [features]) as scope:
        x = convert_to_tensor(features, name="features")
        return relu(concat([x, -x], axis, scope))


def weighted_cross_entropy_with_logits(
    labels: TensorLike = None,
    logits: TensorLike = None,
    pos_weight: TensorLike = None,
    name: str | None = None,
    targets: TensorLike = None,
) -> Tensor:
    """The sigmoid cross-entropy, with the positive examples counted `pos_weight` times."""
    labels = either_spelling("labels", labels, "targets", targets)
    with name_scope(name, "logistic_loss", [logits, labels]) as scope:
        x, z = convert_to_tensor(logits, name="logits"), convert_to_tensor(labels, name="labels")
        require(dims.compatible(x.dims, z.dims), f"logits {x.shape} and labels {z.shape} must have the same shape.")
        weight = 1 + (pos_weight - 1) * z
        with counted_as("weighted_cross_entropy"):
            return add((1 - z) * x, weight * softplus(-x), scope)

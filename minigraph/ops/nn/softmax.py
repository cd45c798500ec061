"""Softmax and the cross-entropy losses. Each subtracts the largest logit first, so that exp cannot overflow."""

from typing import Any

import numpy as np

from minigraph.core.graph import dims
from minigraph.core.graph.build import build, convert_to_tensor
from minigraph.core.graph.dtypes import FLOAT, INDEX
from minigraph.core.graph.graph import Operand, Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.arithmetic import add
from minigraph.core.ops.broadcasting import UNBROADCAST
from minigraph.core.ops.rules import Gradients, require
from minigraph.core.ops.shapes import reshape, shape
from minigraph.ops.array.basic import cast, stop_gradient
from minigraph.ops.array.creation import zeros_like
from minigraph.ops.array.shaping import expand_dims
from minigraph.ops.helpers.node_counts import count_extra
from minigraph.ops.helpers.rules import either_spelling
from minigraph.ops.helpers.summing import add_up, row_maxima
from minigraph.ops.helpers.traits import FRESH, Traits
from minigraph.ops.indexing.gathering import check_indices
from minigraph.ops.math.functions import exp, log1p
from minigraph.ops.math.logic import where
from minigraph.ops.math.reductions import reduce_sum


def _exponentials(logits: Array, axis: int) -> tuple[Array, Array, Array]:
    """The shifted logits, their exponentials, and the sums of those."""
    axis = dims.positive_axis(axis, logits.ndim)
    shifted = logits - row_maxima(logits, axis)
    powers = np.exp(shifted)
    return shifted, powers, add_up(powers, (axis,), keepdims=True)


def probabilities(logits: Array, axis: int = -1) -> Array:
    _, powers, sums = _exponentials(logits, axis)
    return np.divide(powers, sums, powers)


def _softmax_shape(logits: Spec, axis: int) -> Spec:
    if logits.dims is not None:
        dims.positive_axis(axis, len(logits.dims))
    return Spec(logits.dtype, logits.dims)


def _through_softmax(grad: Tensor, y: Tensor, axis: int) -> Tensor:
    """Raising one logit raises its own probability and lowers all the others."""
    return (grad - reduce_sum(grad * y, axis, keepdims=True)) * y


def softmax_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [_through_softmax(grad, op.outputs[0], op.attrs["axis"])]


SOFTMAX = OpDef(
    "Softmax", probabilities, _softmax_shape, softmax_gradient, {"logits": FLOAT}, "softmax({0})", traits=FRESH
)


def log_probabilities(logits: Array, axis: int = -1) -> Array:
    shifted, _, sums = _exponentials(logits, axis)
    return np.subtract(shifted, np.log(sums), shifted)


def log_softmax_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [grad - reduce_sum(grad, op.attrs["axis"], keepdims=True) * exp(op.outputs[0])]


LOG_SOFTMAX = OpDef(
    "LogSoftmax",
    log_probabilities,
    _softmax_shape,
    log_softmax_gradient,
    SOFTMAX.inputs,
    "log_softmax({0})",
    traits=FRESH,
)


def _axis(axis: Any, dim: Any) -> int:
    axis = either_spelling("axis", axis, "dim", dim)
    if isinstance(axis, Operand):
        raise TypeError("The axis of a softmax must be a Python int.")
    return -1 if axis is None else int(axis)


def _along(definition: OpDef, logits: TensorLike, axis: int, name: str | None) -> Tensor:
    result = build(definition, logits, name=name, axis=axis)
    count_extra("softmax", result, axis)
    return result


def softmax(logits: TensorLike, axis: int | None = None, name: str | None = None, dim: int | None = None) -> Tensor:
    return _along(SOFTMAX, logits, _axis(axis, dim), name)


def log_softmax(logits: TensorLike, axis: int | None = None, name: str | None = None, dim: int | None = None) -> Tensor:
    return _along(LOG_SOFTMAX, logits, _axis(axis, dim), name)


# Each cross-entropy op has two outputs: the loss, and the error (probabilities − labels), which is its slope.


def _rows_in_order(logits: dims.Dims, labels: dims.Dims, axis: int) -> bool:
    """If the ranks differ, as in (1, n, 7) and (n, 7), rows of labels are paired with rows of logits in order."""
    return bool(logits and labels and 1 < len(labels) != len(logits) and axis in (-1, len(logits) - 1))


def cross_entropy(logits: Array, labels: Array, axis: int = -1) -> list[Array]:
    if _rows_in_order(logits.shape, labels.shape, axis):
        rows = logits.reshape(-1, logits.shape[-1])
        labels = np.broadcast_to(labels.reshape(-1, labels.shape[-1]), rows.shape).reshape(logits.shape)
    elif labels.shape != logits.shape:
        require(labels.ndim == logits.ndim or labels.size == logits.shape[axis])
        labels = np.broadcast_to(labels, logits.shape)
    shifted, powers, sums = _exponentials(logits, axis)
    surprise = np.subtract(np.log(sums), shifted, shifted)
    loss = add_up(np.multiply(surprise, labels, surprise), (axis % logits.ndim,))
    return [loss, np.subtract(np.divide(powers, sums, powers), labels, powers)]


def _cross_entropy_shape(logits: Spec, labels: Spec, axis: int) -> list[Spec]:
    given, wanted = labels.dims, logits.dims
    if given and wanted and _rows_in_order(wanted, given, axis):
        given, wanted = given[-1:], wanted[-1:]
    require(
        dims.compatible(dims.broadcast(wanted, given), wanted),
        "labels must have the shape of logits. For class numbers use sparse_softmax_cross_entropy_with_logits",
    )
    if logits.dims is None:
        return [Spec(logits.dtype, None)] * 2
    place = dims.positive_axis(axis, len(logits.dims))
    return [Spec(logits.dtype, logits.dims[:place] + logits.dims[place + 1 :]), Spec(logits.dtype, logits.dims)]


def _logits_gradient(op: Operation, grad: Tensor | None, error_grad: Tensor | None, axis: int) -> Tensor:
    terms = [] if grad is None else [expand_dims(grad, axis) * op.outputs[1]]
    if error_grad is not None:  # only in a second derivative
        terms.append(_through_softmax(error_grad, softmax(op.inputs[0], axis), axis))
    return sum(terms[1:], terms[0])


def cross_entropy_gradient(op: Operation, grad: Tensor | None, error_grad: Tensor | None) -> Gradients:
    (logits, labels), axis = op.inputs, op.attrs["axis"]
    terms = [] if grad is None else [expand_dims(grad, axis) * log_softmax(logits, axis)]
    terms += [] if error_grad is None else [error_grad]
    d_logits, d_labels = _logits_gradient(op, grad, error_grad, axis), -sum(terms[1:], terms[0])
    if _rows_in_order(logits.dims, labels.dims, axis):
        d_rows, rows = (reshape(x, [-1, shape(x)[-1]]) for x in (d_labels, labels))
        return [d_logits, reshape(build(UNBROADCAST, d_rows, rows), shape(labels))]
    return [d_logits, build(UNBROADCAST, d_labels, labels)]


CROSS_ENTROPY = OpDef(
    "SoftmaxCrossEntropyWithLogits",
    cross_entropy,
    _cross_entropy_shape,
    cross_entropy_gradient,
    {"features": FLOAT, "labels": FLOAT},
    "−sum({1} ⊙ log_softmax({0}))",
    traits=Traits(
        fresh=True,
        noun="cross_entropy",
        second_output="softmax({0}) − {1}",
        caveat="As in TensorFlow, this rule holds only if each row of labels adds up to 1.",
    ),
)


def softmax_cross_entropy_with_logits_v2(
    labels: TensorLike, logits: TensorLike, axis: int | None = None, name: str | None = None, dim: int | None = None
) -> Tensor:
    """The loss of each row, where a row of `labels` is a probability for each class."""
    with name_scope(name, "softmax_cross_entropy_with_logits", [logits, labels]) as scope:
        logits = convert_to_tensor(logits, name="logits")
        labels = cast(convert_to_tensor(labels, name="labels"), logits.dtype)
        count_extra("softmax_cross_entropy")
        return build(CROSS_ENTROPY, logits, labels, name=scope, axis=_axis(axis, dim))


def _by_keyword(sentinel: Any, labels: TensorLike, logits: TensorLike) -> None:
    if sentinel is not None or labels is None or logits is None:
        raise ValueError(
            "Name both arguments, as in (labels=y, logits=z). Their order was swapped between TensorFlow versions, "
            "so a call by position could mean either."
        )


def softmax_cross_entropy_with_logits(
    _sentinel: Any = None,
    labels: TensorLike = None,
    logits: TensorLike = None,
    dim: int = -1,
    name: str | None = None,
    axis: int | None = None,
) -> Tensor:
    """Like the _v2 form, but no gradient flows into the labels."""
    _by_keyword(_sentinel, labels, logits)
    with name_scope(name, "softmax_cross_entropy_with_logits_sg", [logits, labels]) as scope:
        labels = stop_gradient(labels, "labels_stop_gradient")
    return softmax_cross_entropy_with_logits_v2(labels, logits, axis, scope, None if dim == -1 else dim)


def sparse_cross_entropy(logits: Array, labels: Array) -> list[Array]:
    require(logits.ndim and labels.shape == logits.shape[:-1])
    classes = logits.shape[-1]
    check_indices(labels, classes, "label")
    shifted, powers, sums = _exponentials(np.ascontiguousarray(logits), -1)
    chosen = np.arange(0, logits.size, classes or 1) + labels.reshape(-1)
    error = np.divide(powers, sums, powers)
    error.reshape(-1)[chosen] -= 1
    return [(np.log(sums).reshape(-1) - shifted.take(chosen)).reshape(labels.shape), error]


def _sparse_shape(logits: Spec, labels: Spec) -> list[Spec]:
    rows = None if logits.dims is None else logits.dims[:-1]
    require(
        logits.dims != () and dims.compatible(rows, labels.dims),
        "labels must hold one class number for each row of logits. "
        "For one-hot labels use softmax_cross_entropy_with_logits",
    )
    return [Spec(logits.dtype, dims.merge(rows, labels.dims)), Spec(logits.dtype, logits.dims)]


def sparse_cross_entropy_gradient(op: Operation, grad: Tensor | None, error_grad: Tensor | None) -> Gradients:
    return [_logits_gradient(op, grad, error_grad, -1)]


SPARSE_CROSS_ENTROPY = OpDef(
    "SparseSoftmaxCrossEntropyWithLogits",
    sparse_cross_entropy,
    _sparse_shape,
    sparse_cross_entropy_gradient,
    {"features": FLOAT, "labels": INDEX},
    "−log_softmax({0})[{1}]",
    traits=Traits(fresh=True, noun="cross_entropy", second_output="softmax({0}) − one_hot({1})"),
)


def sparse_softmax_cross_entropy_with_logits(
    _sentinel: Any = None, labels: TensorLike = None, logits: TensorLike = None, name: str | None = None
) -> Tensor:
    """The loss of each row, where a label is the number of the right class."""
    _by_keyword(_sentinel, labels, logits)
    with name_scope(name, "SparseSoftmaxCrossEntropyWithLogits", [labels, logits]):
        labels, logits = convert_to_tensor(labels), convert_to_tensor(logits)
        shape(labels)  # unused, but scripts that list the graph's ops see it
        count_extra("sparse_softmax_cross_entropy", labels, logits)
        return build(SPARSE_CROSS_ENTROPY, logits, labels, name=name)


def sigmoid_cross_entropy_with_logits(
    _sentinel: Any = None, labels: TensorLike = None, logits: TensorLike = None, name: str | None = None
) -> Tensor:
    """max(x, 0) − x·z + log(1 + e^−|x|), for logit x and label z."""
    _by_keyword(_sentinel, labels, logits)
    with name_scope(name, "logistic_loss", [logits, labels]) as scope:
        x, z = convert_to_tensor(logits, name="logits"), convert_to_tensor(labels, name="labels")
        require(dims.compatible(x.dims, z.dims), f"logits {x.shape} and labels {z.shape} must have the same shape.")
        # `where`, not relu and abs, whose slopes of 0 at x = 0 would give the wrong gradient there.
        zeros = zeros_like(x)
        positive = x >= zeros
        rectified, minus_abs = where(positive, x, zeros), where(positive, -x, x)
        return add(rectified - x * z, log1p(exp(minus_abs)), scope)

"""A neural network's activation functions, biases and weight penalty."""

from typing import Any

import numpy as np

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.build import build, convert_to_tensor
from minigraph.core.graph.dtypes import FLOAT, NUMBER
from minigraph.core.graph.graph import Operand, Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.arithmetic import square
from minigraph.core.ops.broadcasting import UNBROADCAST
from minigraph.core.ops.rules import Gradients, binary, require
from minigraph.ops.array.basic import cast
from minigraph.ops.array.creation import zeros_like
from minigraph.ops.array.indexed_slices import values_of
from minigraph.ops.helpers.branchless import zero_to_compare
from minigraph.ops.helpers.traits import FRESH, IN_PLACE, Traits
from minigraph.ops.math.arithmetic import abs, maximum
from minigraph.ops.math.functions import sigmoid
from minigraph.ops.math.logic import where_v2


def _activation(
    type: str, kernel: Any, gradient: Any, formula: str, kind: Any = FLOAT, traits: Traits = FRESH
) -> OpDef:
    return OpDef(
        type, kernel, gradient=gradient, inputs={"features": kind}, formula=formula, elementwise=True, traits=traits
    )


def rectified(x: Array, out: Array | None = None) -> Array:
    return np.maximum(x, zero_to_compare(x), out=out)


def relu_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [where_positive(grad, op.outputs[0])]


RELU = _activation("Relu", rectified, relu_gradient, "relu({0})", NUMBER, IN_PLACE)


def relu(features: TensorLike, name: str | None = None) -> Tensor:
    return build(RELU, features, name=name)


def masked(grad: Array, y: Array, out: Array | None = None) -> Array:
    return np.multiply(grad, y > 0, out)


def where_positive_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [where_positive(grad, op.inputs[1]), zeros_like(grad)]


where_positive = binary("ReluGrad", masked, where_positive_gradient, "{0} · [{1} > 0]", FLOAT, traits=IN_PLACE)


def rectified_to_six(x: Array, out: Array | None = None) -> Array:
    return np.minimum(rectified(x, out), 6, out=out)


def relu6_gradient(op: Operation, grad: Tensor) -> Gradients:
    (y,) = op.outputs
    return [where_positive(where_positive(grad, y), 6.0 - y)]


RELU6 = _activation("Relu6", rectified_to_six, relu6_gradient, "min(relu({0}), 6)", NUMBER, IN_PLACE)


def relu6(features: TensorLike, name: str | None = None) -> Tensor:
    return build(RELU6, features, name=name)


def leaky(x: Array, alpha: float) -> Array:
    return (np.maximum if alpha <= 1 else np.minimum)(x, x * alpha)


def leaky_relu_gradient(op: Operation, grad: Tensor) -> Gradients:
    above = where_positive(grad, op.inputs[0])
    return [above + (grad - above) * op.attrs["alpha"]]


LEAKY_RELU = _activation("LeakyRelu", leaky, leaky_relu_gradient, "leaky_relu({0})")


def leaky_relu(features: TensorLike, alpha: TensorLike = 0.2, name: str | None = None) -> Tensor:
    """x where it is positive, and alpha·x elsewhere."""
    with name_scope(name, "LeakyRelu", [features, alpha]) as scope:
        x = convert_to_tensor(features, name="features")
        x = cast(x, dtypes.float32) if x.dtype.is_integer else x
        if isinstance(alpha, Operand):
            return maximum(alpha * x, x, scope)
        return build(LEAKY_RELU, x, name=scope, alpha=float(np.float32(alpha)))


def exponential_linear(x: Array) -> Array:
    return np.expm1(np.minimum(x, zero_to_compare(x))) + rectified(x)


def elu_gradient(op: Operation, grad: Tensor) -> Gradients:
    """Below zero the slope is eˣ, which is y + 1."""
    return [grad * (1.0 - relu(-op.outputs[0]))]


ELU = _activation("Elu", exponential_linear, elu_gradient, "elu({0})")


def elu(features: TensorLike, name: str | None = None) -> Tensor:
    return build(ELU, features, name=name)


# The constants that keep a layer's mean at 0 and its variance at 1 (Klambauer et al., 2017).
_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


def scaled_exponential_linear(x: Array) -> Array:
    return np.expm1(np.minimum(x, zero_to_compare(x))) * (_SELU_SCALE * _SELU_ALPHA) + rectified(x) * _SELU_SCALE


def selu_gradient(op: Operation, grad: Tensor) -> Gradients:
    (y,) = op.outputs
    return [grad * where_v2(y < 0.0, y + _SELU_SCALE * _SELU_ALPHA, _SELU_SCALE)]


SELU = _activation("Selu", scaled_exponential_linear, selu_gradient, "selu({0})")


def selu(features: TensorLike, name: str | None = None) -> Tensor:
    return build(SELU, features, name=name)


def smooth_rectified(x: Array) -> Array:
    """log(1 + eˣ), arranged so that exp cannot overflow."""
    return np.log1p(np.exp(-np.abs(x))) + rectified(x)


def softplus_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [grad * sigmoid(op.inputs[0])]


SOFTPLUS = _activation("Softplus", smooth_rectified, softplus_gradient, "log(1 + exp({0}))")


def softplus(features: TensorLike, name: str | None = None) -> Tensor:
    return build(SOFTPLUS, features, name=name)


def smooth_sign(x: Array) -> Array:
    return x / (np.abs(x) + 1)


def softsign_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [grad / square(abs(op.inputs[0]) + 1.0)]


SOFTSIGN = _activation("Softsign", smooth_sign, softsign_gradient, "{0} / (|{0}| + 1)")


def softsign(features: TensorLike, name: str | None = None) -> Tensor:
    return build(SOFTSIGN, features, name=name)


def biased(x: Array, bias: Array, out: Array | None = None) -> Array:
    require(x.ndim >= 2 and bias.shape == x.shape[-1:])
    return np.add(x, bias, out)


def _bias_shape(x: Spec, bias: Spec) -> Spec:
    width = dims.with_rank(bias.dims, 1, "the bias")
    if x.dims is None:
        return Spec(x.dtype, None)
    require(len(x.dims) >= 2, "the value must have rank 2 or more")
    require(dims.compatible(x.dims[-1:], width), "the bias needs one element for each in the value's last axis")
    return Spec(x.dtype, dims.merge(x.dims, x.dims[:-1] + width))


def bias_add_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [grad, build(UNBROADCAST, values_of(grad), op.inputs[1])]


BIAS_ADD = OpDef(
    "BiasAdd",
    biased,
    _bias_shape,
    bias_add_gradient,
    {"value": NUMBER, "bias": NUMBER},
    "{0} + {1}",
    traits=Traits(fresh=True, takes_out=True, by_rows=(0,), takes_sparse=True, noun="total"),
)


def bias_add(value: TensorLike, bias: TensorLike, data_format: str | None = None, name: str | None = None) -> Tensor:
    if data_format is not None and not data_format.endswith("C"):
        raise NotImplementedError(f"minigraph keeps channels last, so it does not have data_format={data_format!r}.")
    return build(BIAS_ADD, value, bias, name=name)

"""Elementary functions of one number. Many derivatives are simplest in terms of the output, `y`."""

import numpy as np

from minigraph.core.graph.dtypes import NUMBER
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, not_differentiable
from minigraph.core.ops.arithmetic import square
from minigraph.core.ops.rules import Gradients, unary
from minigraph.ops.helpers.traits import IN_PLACE, Traits
from minigraph.ops.math.arithmetic import multiply_no_nan


def exp_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [grad * op.outputs[0]]


exp = unary("Exp", np.exp, exp_gradient, "exp({0})")


def expm1_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [grad * exp(op.inputs[0])]


expm1 = unary("Expm1", np.expm1, expm1_gradient, "exp({0}) − 1")


def log1p_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [grad / (1.0 + op.inputs[0])]


log1p = unary("Log1p", np.log1p, log1p_gradient, "log(1 + {0})")


def sqrt_gradient(op: Operation, grad: Tensor) -> Gradients:
    """The slope at 0 is infinite, but a root that the loss does not use passes back 0, not nan."""
    return [multiply_no_nan(0.5 / op.outputs[0], grad)]


sqrt = unary("Sqrt", np.sqrt, sqrt_gradient, "√{0}", traits=Traits(noun="root"))


def reciprocal_sqrt(x: Array, out: Array | None = None) -> Array:
    return np.reciprocal(np.sqrt(x, out), out)


def rsqrt_gradient(op: Operation, grad: Tensor) -> Gradients:
    (y,) = op.outputs
    return [multiply_no_nan(-0.5 * y * square(y), grad)]


rsqrt = unary("Rsqrt", reciprocal_sqrt, rsqrt_gradient, "1 / √{0}", traits=IN_PLACE)


def reciprocal_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [multiply_no_nan(-square(op.outputs[0]), grad)]


reciprocal = unary("Reciprocal", np.reciprocal, reciprocal_gradient, "1 / {0}")


def sin_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [grad * cos(op.inputs[0])]


sin = unary("Sin", np.sin, sin_gradient, "sin({0})")


def cos_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [-grad * sin(op.inputs[0])]


cos = unary("Cos", np.cos, cos_gradient, "cos({0})")


def tan_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [grad / square(cos(op.inputs[0]))]


tan = unary("Tan", np.tan, tan_gradient, "tan({0})")


def asin_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [grad / sqrt(1.0 - square(op.inputs[0]))]


asin = unary("Asin", np.arcsin, asin_gradient, "asin({0})")


def acos_gradient(op: Operation, grad: Tensor) -> Gradients:
    return asin_gradient(op, -grad)


acos = unary("Acos", np.arccos, acos_gradient, "acos({0})")


def atan_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [grad / (1.0 + square(op.inputs[0]))]


atan = unary("Atan", np.arctan, atan_gradient, "atan({0})")


def sinh_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [grad * cosh(op.inputs[0])]


sinh = unary("Sinh", np.sinh, sinh_gradient, "sinh({0})")


def cosh_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [grad * sinh(op.inputs[0])]


cosh = unary("Cosh", np.cosh, cosh_gradient, "cosh({0})")


def tanh_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [grad * (1.0 - square(op.outputs[0]))]


tanh = unary("Tanh", np.tanh, tanh_gradient, "tanh({0})")


def logistic(x: Array, out: Array | None = None) -> Array:
    """1 / (1 + e⁻ˣ). If e⁻ˣ overflows to inf the result is 0, which is right."""
    return np.reciprocal(np.add(np.exp(np.negative(x, out), out), 1, out), out)


def sigmoid_gradient(op: Operation, grad: Tensor) -> Gradients:
    (y,) = op.outputs
    return [grad * y * (1.0 - y)]


sigmoid = unary("Sigmoid", logistic, sigmoid_gradient, "σ({0})", traits=IN_PLACE)


def round_half_even(x: Array) -> Array:
    return np.rint(x) if x.dtype.kind == "f" else x


round = unary("Round", round_half_even, not_differentiable, "round({0})", NUMBER)
floor = unary("Floor", np.floor, not_differentiable, "⌊{0}⌋")
ceil = unary("Ceil", np.ceil, not_differentiable, "⌈{0}⌉")

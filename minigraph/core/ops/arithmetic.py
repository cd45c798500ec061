"""Arithmetic. A gradient rule gets `grad`, which is dL/d(output), and returns dL/d(input) for each input.

Rules build ops, so their results can be differentiated again. They ignore broadcasting: autodiff undoes it.
"""

import numpy as np

from ..graph import dtypes, hooks
from ..graph.build import build
from ..graph.dtypes import FLOAT, NUMBER, SIGNED, Kind
from ..graph.graph import Operation, Tensor
from ..graph.opdef import OpDef
from ..graph.operators import TensorLike
from .rules import Gradients, binary, broadcast_shapes, operator, unary


def multiply_gradient(op: Operation, grad: Tensor) -> Gradients:
    x, y = op.inputs
    return [grad * y, x * grad]


MUL = OpDef(
    "Mul",
    kernel=np.multiply,
    infer=broadcast_shapes,
    gradient=multiply_gradient,
    inputs={"x": NUMBER, "y": NUMBER},
    formula="{0} · {1}",
    elementwise=True,
)


def multiply(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x · y, element by element."""
    return build(MUL, x, y, name=name)


# `binary` and `unary` make such a record and such a function in one line.


def add_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [grad] * len(op.inputs)


_ADDABLE = Kind("a number or a string", NUMBER.allowed | {dtypes.string, dtypes.variant})
add = binary("Add", np.add, add_gradient, "{0} + {1}", _ADDABLE)
add_v2 = binary("AddV2", np.add, add_gradient, "{0} + {1}", _ADDABLE)  # what + builds


def subtract_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [grad, -grad]


subtract = binary("Sub", np.subtract, subtract_gradient, "{0} − {1}")


def negative_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [-grad]


negative = unary("Neg", np.negative, negative_gradient, "−{0}", SIGNED)


def divide_gradient(op: Operation, grad: Tensor) -> Gradients:
    _, y = op.inputs
    return [grad / y, -grad * (op.outputs[0] / y)]  # −x/y², without squaring y, which could overflow


realdiv = binary("RealDiv", np.divide, divide_gradient, "{0} / {1}", FLOAT)


def square_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [grad * 2.0 * op.inputs[0]]


square = unary("Square", np.square, square_gradient, "{0}²", SIGNED)

hooks.operators["neg"] = negative
operator("add", add_v2)
operator("sub", subtract)
operator("mul", multiply)
operator("truediv", realdiv)

"""The arithmetic that the core does without."""

from collections.abc import Iterable
from functools import reduce

import numpy as np

from minigraph.core.graph import dims, dtypes, hooks
from minigraph.core.graph.build import build, convert_to_tensor
from minigraph.core.graph.dtypes import FLOAT, NUMBER, SIGNED
from minigraph.core.graph.graph import Operand, Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec, not_differentiable
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.arithmetic import add, add_gradient, realdiv
from minigraph.core.ops.basic import identity
from minigraph.core.ops.rules import Gradients, binary, operator, require, unary
from minigraph.ops.array.basic import cast
from minigraph.ops.array.creation import zeros_like
from minigraph.ops.helpers.node_counts import counted_as
from minigraph.ops.helpers.traits import FRESH, IN_PLACE, Traits, slots
from minigraph.ops.math.logic import not_equal, where_v2


def product_or_zero(x: Array, y: Array) -> Array:
    """x · y, but 0 wherever y is 0, even if x is inf or nan."""
    return x * y if y.all() else np.where(y, x * y, y)


def multiply_no_nan_gradient(op: Operation, grad: Tensor) -> Gradients:
    x, y = op.inputs
    return [multiply_no_nan(grad, y), multiply_no_nan(x, grad)]


multiply_no_nan = binary("MulNoNan", product_or_zero, multiply_no_nan_gradient, "{0} · {1}", FLOAT, traits=FRESH)


def _as_pair(x: TensorLike, y: TensorLike) -> tuple[Tensor, Tensor]:
    first = convert_to_tensor(x, name="x")
    return first, convert_to_tensor(y, None if isinstance(y, Operand) else first.dtype, "y")


def truediv(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """Python 3's `/`: integers are first made floats."""
    with name_scope(name, "truediv", [x, y]) as scope:
        x, y = _as_pair(x, y)
        if x.dtype.is_integer and y.dtype is x.dtype:
            x, y = (cast(tensor, dtypes.float32 if tensor.dtype.size <= 2 else dtypes.float64) for tensor in (x, y))
        return realdiv(x, y, scope)


def divide(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    return x / y if name is None else truediv(x, y, name)


def div(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """Python 2's `/`: integers are rounded down."""
    with name_scope(name, "div", [x, y]) as scope:
        x, y = _as_pair(x, y)
        return (realdiv if x.dtype.is_floating else floor_div)(x, y, scope)


def floor_divide(x: Array, y: Array) -> Array:
    if x.dtype.kind == "f":
        return np.floor(x / y)
    require(y.all() or not x.size, "integer division by zero")
    return x // y


floor_div = binary("FloorDiv", floor_divide, not_differentiable, "⌊{0} / {1}⌋", traits=FRESH)


def floordiv(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    return floor_div(x, y, name or "floordiv")


def truncatediv(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """Division of integers that rounds toward zero, as C's does."""
    with name_scope(name, "TruncateDiv", [x, y]) as scope:
        x, y = _as_pair(x, y)
        require(x.dtype.is_integer, f"tf.truncatediv divides integers, not {x.dtype.name}.")
        with counted_as("truncatediv"):
            rounded_away = not_equal(x % y, 0) & not_equal(x < 0, y < 0)
            return add(x // y, cast(rounded_away, x.dtype), scope)


def remainder(x: Array, y: Array) -> Array:
    require(x.dtype.kind == "f" or y.all() or not x.size, "integer division by zero")
    return x % y


def mod_gradient(op: Operation, grad: Tensor) -> Gradients:
    x, y = op.inputs
    return [grad, -grad * (x // y)]


mod = binary("FloorMod", remainder, mod_gradient, "{0} mod {1}", traits=FRESH)


def difference_squared(x: Array, y: Array, out: Array | None = None) -> Array:
    return np.square(np.subtract(x, y, out), out)


def squared_difference_gradient(op: Operation, grad: Tensor) -> Gradients:
    x, y = op.inputs
    x_grad = grad * 2.0 * (x - y)
    return [x_grad, -x_grad]


squared_difference = binary(
    "SquaredDifference", difference_squared, squared_difference_gradient, "({0} − {1})²", SIGNED, traits=IN_PLACE
)


def log_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [grad / op.inputs[0]]


log = unary("Log", np.log, log_gradient, "log({0})")


def pow_gradient(op: Operation, grad: Tensor) -> Gradients:
    x, y = op.inputs
    log_x = log(where_v2(x > 0.0, x, 1.0))  # 0 where there is no real logarithm
    return [grad * y * x ** (y - 1.0), grad * op.outputs[0] * log_x]


pow = binary("Pow", np.power, pow_gradient, "{0} ^ {1}", SIGNED, traits=Traits(noun="power"))


def sign_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [zeros_like(op.inputs[0])]


sign = unary("Sign", np.sign, sign_gradient, "sign({0})", SIGNED)


def abs_gradient(op: Operation, grad: Tensor) -> Gradients:
    return [grad * sign(op.inputs[0])]


abs = unary("Abs", np.absolute, abs_gradient, "|{0}|", SIGNED)


def extreme_gradient(op: Operation, grad: Tensor) -> Gradients:
    """The gradient goes to the input that won, and to the first in a tie."""
    x, y = op.inputs
    x_won = x >= y if op.type == "Maximum" else x <= y
    return [where_v2(x_won, grad, 0.0), where_v2(~x_won, grad, 0.0)]


maximum = binary("Maximum", np.maximum, extreme_gradient, "max({0}, {1})")
minimum = binary("Minimum", np.minimum, extreme_gradient, "min({0}, {1})")


def sum_of(*terms: Array) -> Array:
    require(all(term.shape == terms[0].shape for term in terms))
    return reduce(np.add, terms)


def _common_shape(*terms: Spec) -> Spec:
    return Spec(terms[0].dtype, reduce(dims.merge, [term.dims for term in terms]))


ADD_N = OpDef(
    "AddN",
    sum_of,
    _common_shape,
    add_gradient,
    {"*inputs": NUMBER},
    traits=Traits(takes_sparse=True, noun="total", formula_for=lambda op, *known: " + ".join(slots(len(op.inputs)))),
)


def add_n(inputs: Iterable[TensorLike], name: str | None = None) -> Tensor:
    """The sum of tensors of one shape."""
    require(isinstance(inputs, list | tuple) and inputs, "tf.add_n needs a list of at least one tensor.")
    first, *rest = inputs
    if rest:
        return build(ADD_N, first, *rest, name=name)
    return identity(first, name) if name else convert_to_tensor(first)


hooks.operators["abs"] = abs
operator("truediv", truediv)
operator("floordiv", floor_div)
operator("mod", mod)
operator("pow", pow)

"""Running sums and products."""

from functools import partial

import numpy as np

from minigraph.core.graph import dims
from minigraph.core.graph.build import build
from minigraph.core.graph.dtypes import INDEX, NUMBER
from minigraph.core.graph.graph import Operation, Tensor
from minigraph.core.graph.opdef import Array, OpDef, same_as_input
from minigraph.core.graph.operators import TensorLike
from minigraph.core.ops.rules import Gradients
from minigraph.ops.helpers.traits import FRESH


def _running(how: np.ufunc, x: Array, axis: Array, exclusive: bool, reverse: bool) -> Array:
    place = dims.positive_axis(axis.item(), x.ndim)
    result = np.empty(x.shape, x.dtype)
    terms, totals = (array.swapaxes(0, place)[:: -1 if reverse else 1] for array in (x, result))
    if exclusive:
        totals[:1] = how.identity
        terms, totals = terms[:-1], totals[1:]
    how.accumulate(terms, 0, x.dtype, totals)
    return result


def running_sums(x: Array, axis: Array, exclusive: bool, reverse: bool) -> Array:
    return _running(np.add, x, axis, exclusive, reverse)


def running_products(x: Array, axis: Array, exclusive: bool, reverse: bool) -> Array:
    return _running(np.multiply, x, axis, exclusive, reverse)


def cumsum_gradient(op: Operation, grad: Tensor) -> Gradients:
    """A term is in every later sum, so its gradient is a running sum from the other end."""
    return [cumsum(grad, op.inputs[1], op.attrs["exclusive"], not op.attrs["reverse"])]


def cumprod_gradient(op: Operation, grad: Tensor) -> Gradients:
    """Each later product, without this factor. As in TensorFlow, dividing makes that nan for a factor of 0."""
    (later,) = cumsum_gradient(op, grad * op.outputs[0])
    return [later / op.inputs[0]]


_running_op = partial(OpDef, infer=same_as_input, inputs={"x": NUMBER, "axis": INDEX}, traits=FRESH)
CUMSUM = _running_op("Cumsum", running_sums, gradient=cumsum_gradient, formula="cumsum({0}, axis={1})")
CUMPROD = _running_op("Cumprod", running_products, gradient=cumprod_gradient, formula="cumprod({0}, axis={1})")


def cumsum(
    x: TensorLike, axis: TensorLike = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Tensor:
    """The sum so far at each place. With `exclusive`, the element at that place is left out."""
    return build(CUMSUM, x, axis, name=name, exclusive=bool(exclusive), reverse=bool(reverse))


def cumprod(
    x: TensorLike, axis: TensorLike = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Tensor:
    """The product so far at each place. With `exclusive`, the element at that place is left out."""
    return build(CUMPROD, x, axis, name=name, exclusive=bool(exclusive), reverse=bool(reverse))

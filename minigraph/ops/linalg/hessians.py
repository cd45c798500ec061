"""tf.hessians: the gradient of each element of a gradient."""

from typing import Any

from minigraph.core.autodiff import gradients, listed
from minigraph.core.graph import dims
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.rules import require
from minigraph.core.ops.shapes import reshape, shape
from minigraph.ops.array.joining import concat


def hessians(
    ys: TensorLike,
    xs: TensorLike,
    name: str = "hessians",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: Any = None,
) -> list[Tensor]:
    """For each x, the second derivatives of the sum of ys. An x of shape s gives a tensor of shape s + s."""
    with name_scope(name, "hessians", listed(ys)):
        return [_hessian(x, slope) for x, slope in zip(listed(xs), gradients(ys, xs))]


def _hessian(x: Tensor, slope: Tensor | None) -> Tensor:
    require(slope is not None, f"There is no gradient for '{x.name}', so there is no Hessian.")
    flat = reshape(slope, [-1])
    rows = [gradients(flat[i], x, unconnected_gradients="zero")[0] for i in range(_count(x))]
    return reshape(rows, concat([shape(x)] * 2, 0))


def _count(x: Tensor) -> int:
    count = dims.count(x.dims)
    if count is None:
        raise ValueError(f"minigraph's tf.hessians needs to know the whole shape of '{x.name}', but it is {x.shape}.")
    return count

"""The regularizers of tf.contrib.layers. Each gives a function from weights to a penalty, or to None for no penalty."""

from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import Any

from minigraph import nn
from minigraph.core.graph.build import convert_to_tensor
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.operators import TensorLike
from minigraph.core.graph.scopes import name_scope
from minigraph.core.ops.arithmetic import multiply
from minigraph.core.ops.basic import constant
from minigraph.core.ops.rules import require
from minigraph.ops.math import arithmetic
from minigraph.ops.math.arithmetic import add_n
from minigraph.ops.math.reductions import reduce_sum
from minigraph.variables.collections import add_to_collection, get_collection

Regularizer = Callable[..., Tensor | None]


def _scaled(measure: Callable[[Any], Tensor], scale: Any, scope: str | None, default_name: str) -> Regularizer:
    require(not isinstance(scale, Integral), f"A regularizer's scale cannot be an integer. Write {scale}.0.")
    require(not isinstance(scale, Real) or float(scale) >= 0, f"A regularizer's scale cannot be negative: {scale}.")

    def penalty(weights: TensorLike) -> Tensor | None:
        if isinstance(scale, Real) and scale == 0:
            return None
        with name_scope(scope, default_name, [weights]) as name:
            return multiply(convert_to_tensor(scale, weights.dtype, "scale"), measure(weights), name)

    return penalty


def l1_regularizer(scale: TensorLike, scope: str | None = None) -> Regularizer:
    """scale · sum(|w|)."""
    return _scaled(lambda weights: reduce_sum(arithmetic.abs(weights)), scale, scope, "l1_regularizer")


def l2_regularizer(scale: TensorLike, scope: str | None = None) -> Regularizer:
    """scale · sum(w²) / 2."""
    return _scaled(nn.l2_loss, scale, scope, "l2_regularizer")


def l1_l2_regularizer(scale_l1: TensorLike = 1.0, scale_l2: TensorLike = 1.0, scope: str | None = None) -> Regularizer:
    """The sum of an L1 and an L2 penalty."""
    both = [l1_regularizer(scale_l1), l2_regularizer(scale_l2)]
    return both[scale_l1 == 0] if 0 in (scale_l1, scale_l2) else sum_regularizer(both, scope or "l1_l2_regularizer")


def sum_regularizer(regularizer_list: Iterable[Regularizer | None], scope: str | None = None) -> Regularizer:
    """The sum of several penalties."""
    regularizers = [regularizer for regularizer in regularizer_list if regularizer]

    def penalty(weights: TensorLike) -> Tensor | None:
        with name_scope(scope, "sum_regularizer", [weights]) as name:
            terms = [term for regularizer in regularizers if (term := regularizer(weights)) is not None]
            return add_n(terms, name) if terms else None

    return penalty


def apply_regularization(regularizer: Regularizer, weights_list: Iterable[TensorLike] | None = None) -> Tensor:
    """The total penalty of these weights, or of GraphKeys.WEIGHTS. It joins GraphKeys.REGULARIZATION_LOSSES."""
    weights = list(weights_list or get_collection(GraphKeys.WEIGHTS))
    require(weights, "There are no weights to regularize.")
    with name_scope("get_regularization_penalty", values=weights) as name:
        terms = [constant(0.0) if term is None else term for term in map(regularizer, weights)]
        require(all(term.dims == () for term in terms), "A regularizer must give a single number.")
        total = add_n(terms, name)
        add_to_collection(GraphKeys.REGULARIZATION_LOSSES, total)
        return total

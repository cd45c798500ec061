"""tf.test.compute_gradient: the whole Jacobian, by the gradient rules and by finite differences."""

from typing import Any

import numpy as np

from minigraph.core.autodiff import gradients
from minigraph.core.graph.context import session_or_default
from minigraph.core.graph.opdef import Array
from minigraph.core.ops.basic import identity, placeholder
from minigraph.core.ops.rules import require


def compute_gradient(
    x: Any,
    x_shape: Any,
    y: Any,
    y_shape: Any,
    x_init_value: Any = None,
    delta: float = 0.001,
    init_targets: Any = None,
    extra_feed_dict: Any = None,
) -> Any:
    """(theoretical, numerical), each with a row for every element of x. For a list of x, a list of such pairs.

    To learn which op's rule is wrong, use minigraph.debug.check_gradients.
    """
    session = session_or_default(None)
    session.run(list(init_targets or ()))
    if isinstance(x, list):
        starts = [None] * len(x) if x_init_value is None else x_init_value
        rest = delta, None, extra_feed_dict
        return [compute_gradient(one, sizes, y, y_shape, start, *rest) for one, sizes, start in zip(x, x_shape, starts)]
    point = np.array(np.random.random_sample(tuple(x_shape)) if x_init_value is None else x_init_value, x.dtype.numpy)
    require(point.shape == tuple(x_shape), f"x_init_value has shape {point.shape}, but x_shape is {x_shape}.")
    with session.graph.as_default():
        seed = placeholder(y.dtype, y_shape)
        slope = identity(gradients(y, x, seed, unconnected_gradients="zero")[0])

    def flat(fetch: Any, feeds: dict[Any, Array]) -> Array:
        return np.ravel(session.run(fetch, {**(extra_feed_dict or {}), x: point, **feeds}))

    def each_element(shape: Any, size: float) -> Array:
        count = int(np.prod(shape))
        return (size * np.eye(count, dtype=point.dtype)).reshape(count, *shape)

    columns = [flat(slope, {seed: one}) for one in each_element(y_shape, 1)]
    rows = [flat(y, {x: point + step}) - flat(y, {x: point - step}) for step in each_element(x_shape, delta)]
    sizes = point.size, len(columns)
    return np.reshape(np.transpose(columns), sizes), np.reshape(rows, sizes) / point.dtype.type(2 * delta)


def compute_gradient_error(
    x: Any,
    x_shape: Any,
    y: Any,
    y_shape: Any,
    x_init_value: Any = None,
    delta: float = 0.001,
    init_targets: Any = None,
    extra_feed_dict: Any = None,
) -> Any:
    """The largest difference between the two Jacobians."""
    pairs = compute_gradient(x, x_shape, y, y_shape, x_init_value, delta, init_targets, extra_feed_dict)
    return np.max(
        [abs(rule - measured).max(initial=0) for rule, measured in (pairs if isinstance(x, list) else [pairs])]
    )

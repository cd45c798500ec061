"""Sums and maxima for kernels to use. NumPy pays a start-up cost for each row, which dominates when rows are short."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from minigraph.core.graph import hooks
from minigraph.core.graph.opdef import Array
from minigraph.ops.helpers import blas

_MANY = 512  # below this many elements, NumPy's own loop is as quick as anything
_SUM: Any = np.add.reduce


def reduce(how: Any, x: Array, axes: tuple[int, ...], keepdims: bool, initial: Any = None) -> Array:
    """Reduce with a ufunc, keeping the dtype, which NumPy would widen for small integers."""
    return how.reduce(x, axes, x.dtype, None, keepdims, how.identity if initial is None else initial)


def add_up(x: Array, axes: tuple[int, ...], keepdims: bool = False) -> Array:
    """Sum over `axes`, which are distinct, in order and not negative."""
    if x.size >= _MANY and x.flags.c_contiguous and (quicker := _quicker_sum(x.shape, x.dtype, axes, keepdims)):
        return quicker(x)
    return _SUM(x, axes, x.dtype, None, keepdims)


@lru_cache(maxsize=128)
def _quicker_sum(
    shape: tuple[int, ...], dtype: np.dtype[Any], axes: tuple[int, ...], keepdims: bool
) -> Callable[[Array], Array] | None:
    """A sum over neighbouring axes is also a product with a vector of ones, which BLAS does several times faster."""
    if dtype.char not in "fd" or not axes or axes[-1] - axes[0] >= len(axes):
        return None
    before, after = shape[: axes[0]], shape[axes[-1] + 1 :]
    rows, terms, columns = math.prod(before), math.prod(shape[axes[0] : axes[-1] + 1]), math.prod(after)
    result = before + (1,) * (len(axes) * keepdims) + after
    if columns == 1 and terms > 128:  # a long row is added in pieces or pairs, which loses less precision
        return partial(_in_pieces, shape=result) if rows == 1 and terms >= 32 * _MANY else None
    few = np.ones(terms, dtype) if terms <= 512 else None  # more would take too much room in the cache

    def by_blas(x: Array) -> Array:
        ones = np.ones(terms, dtype) if few is None else few
        if columns == 1:
            return x.reshape(rows, terms).dot(ones).reshape(result)
        sums = ones.dot(x.reshape(terms, columns)) if rows == 1 else ones @ x.reshape(rows, terms, columns)
        return sums.reshape(result)

    return by_blas if math.prod(shape) < blas.THREADED // 2 else partial(blas.on_one_thread, by_blas)


def _in_pieces(x: Array, shape: tuple[int, ...]) -> Array:
    """The sum of everything. einsum adds several elements at once, which makes it three times faster than sum."""
    whole = x.size - x.size % _MANY
    pieces, rest = x.reshape(-1)[:whole], x.reshape(-1)[whole:]
    return (np.einsum("ij->i", pieces.reshape(-1, _MANY)).sum() + rest.sum()).reshape(shape)


def row_maxima(x: Array, axis: int) -> Array:
    """The maxima along `axis`, which stays with size 1. Many short rows are turned into a few long ones first."""
    if x.size >= _MANY and axis == 1 == x.ndim - 1 and x.shape[1] <= 32:
        return np.maximum.reduce(x.T.copy(), 0)[:, None]
    return np.maximum.reduce(x, axis, keepdims=True, initial=-np.inf)


hooks.add_up = add_up

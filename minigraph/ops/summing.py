"""Sums and maxima for kernels to use. NumPy pays a start-up cost for each row, which dominates when rows are short."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from minigraph.graph.opdef import Array

_MANY = 512  # below this many elements, NumPy's own loop is as quick as anything
_SUM: Any = np.add.reduce


def reduce(how: Any, x: Array, axes: tuple[int, ...], keepdims: bool, initial: Any = None) -> Array:
    """Reduce with a ufunc, keeping the dtype, which NumPy would widen for small integers."""
    return how.reduce(x, axes, x.dtype, None, keepdims, how.identity if initial is None else initial)


def add_up(x: Array, axes: tuple[int, ...], keepdims: bool = False) -> Array:
    """Sum over `axes`, which are distinct, in order and not negative."""
    if x.size >= _MANY and x.flags.c_contiguous and (by_blas := _as_product(x.shape, x.dtype, axes, keepdims)):
        return by_blas(x)
    return _SUM(x, axes, x.dtype, None, keepdims)


@lru_cache(maxsize=128)
def _as_product(
    shape: tuple[int, ...], dtype: np.dtype[Any], axes: tuple[int, ...], keepdims: bool
) -> Callable[[Array], Array] | None:
    """A sum over neighbouring axes is also a product with a vector of ones, which BLAS does several times faster."""
    if dtype.char not in "fd" or not axes or axes[-1] - axes[0] >= len(axes):
        return None
    before, after = shape[: axes[0]], shape[axes[-1] + 1 :]
    rows, terms, columns = math.prod(before), math.prod(shape[axes[0] : axes[-1] + 1]), math.prod(after)
    result = before + (1,) * (len(axes) * keepdims) + after
    if columns == 1 and terms > 128:  # NumPy adds a long row in pairs, which loses less precision
        return None
    few = np.ones(terms, dtype) if terms <= 512 else None  # more would take too much room in the cache

    def by_blas(x: Array) -> Array:
        ones = np.ones(terms, dtype) if few is None else few
        if columns == 1:
            return x.reshape(rows, terms).dot(ones).reshape(result)
        sums = ones.dot(x.reshape(terms, columns)) if rows == 1 else ones @ x.reshape(rows, terms, columns)
        return sums.reshape(result)

    return by_blas


def row_maxima(x: Array, axis: int) -> Array:
    """The maxima along `axis`, which stays with size 1. Many short rows are turned into a few long ones first."""
    if x.size >= _MANY and axis == 1 == x.ndim - 1 and x.shape[1] <= 32:
        return np.maximum.reduce(x.T.copy(), 0)[:, None]
    return np.maximum.reduce(x, axis, keepdims=True, initial=-np.inf)

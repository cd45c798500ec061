"""Sums and maxima for kernels to use. NumPy pays a start-up cost for each row, which dominates when rows are short."""

import math
from typing import Any

import numpy as np

from minigraph.graph.opdef import Array

_MANY = 512  # below this many elements, NumPy's own loop is as quick as anything
_SUM: Any = np.add.reduce


def reduce(how: Any, x: Array, axes: tuple[int, ...], keepdims: bool, initial: Any = None) -> Array:
    """Reduce with a ufunc, keeping the dtype, which NumPy would widen for small integers."""
    return how.reduce(x, axes, x.dtype, None, keepdims, how.identity if initial is None else initial)


def add_up(x: Array, axes: tuple[int, ...], keepdims: bool = False) -> Array:
    """Sum over `axes`, which are distinct, in order and not negative.

    Summing the leading or trailing axes is also a product with a vector of ones, which BLAS does several times faster.
    """
    if x.size >= _MANY and 0 < (count := len(axes)) < x.ndim and x.dtype.char in "fd" and x.flags.c_contiguous:
        terms = math.prod([x.shape[axis] for axis in axes])
        leading, trailing = axes[-1] == count - 1, axes[0] == x.ndim - count
        # NumPy adds along a long last axis in pairs, which loses less precision.
        if (leading and terms < x.size) or (trailing and terms <= 128):
            ones = np.ones(terms, x.dtype)
            sums = ones.dot(x.reshape(terms, -1)) if leading else x.reshape(-1, terms).dot(ones)
            kept = x.shape[count:] if leading else x.shape[:-count]
            if keepdims:
                kept = (1,) * count + kept if leading else kept + (1,) * count
            return sums.reshape(kept)
    return _SUM(x, axes, x.dtype, None, keepdims)


def row_maxima(x: Array, axis: int) -> Array:
    """The maxima along `axis`, which stays with size 1. Many short rows are turned into a few long ones first."""
    if x.size >= _MANY and axis == 1 == x.ndim - 1 and x.shape[1] <= 32:
        return np.maximum.reduce(x.T.copy(), 0)[:, None]
    return np.maximum.reduce(x, axis, keepdims=True, initial=-np.inf)

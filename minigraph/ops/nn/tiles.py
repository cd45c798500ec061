"""A convolution's matrix products, in tiles that OpenBLAS takes to be small.

On AVX-512 it multiplies small matrices where they lie, and first copies larger ones into an order of its own. With few
filters that copy is up to a quarter of the time. See `sgemm_small_kernel_permit_skylakex.c` in its source.
"""

import numpy as np

from minigraph.core.graph.opdef import Array
from minigraph.ops.helpers.blas import SMALL, has_small_kernels


def _tile(rows: int, inner: int, columns: int, b: Array, is_transposed: bool) -> tuple[int, int] | None:
    """Its height and width. Each tile reads a strip of b, which must stay in the cache."""
    if rows * inner * columns <= SMALL or b.dtype != np.float32 or b.strides[-1] != 4 or not has_small_kernels():
        return None
    width = columns if columns <= 64 else next((width for width in (64, 32, 48) if columns % width == 0), 0)
    if not width or width % 16 or columns > 256 or inner * width > 2**17:
        return None
    unit = 32 if is_transposed else 4  # a column of a is then a short run of memory
    height = min(SMALL // (inner * width), rows) // unit * unit
    return (height, width) if height else None


def multiply_into(a: Array, b: Array, out: Array) -> Array:
    """np.matmul(a, b, out), for matrices or for a stack of them."""
    (rows, inner), columns = a.shape[-2:], b.shape[-1]
    tile = _tile(rows, inner, columns, b, a.strides[-1] != a.itemsize)
    if not tile:
        return np.matmul(a, b, out)
    (height, width), whole = tile, rows // tile[0] * tile[0]
    strips = b.reshape(*b.shape[:-2], 1, inner, -1, width).swapaxes(-2, -4).swapaxes(-2, -3)  # (strip, 1, inner, width)
    for first, last, tall in [(0, whole, height), (whole, rows, rows - whole)][: 1 + (whole < rows)]:
        left = a[..., first:last, :].reshape(*a.shape[:-2], 1, -1, tall, inner)
        target = out[..., first:last, :].reshape(*out.shape[:-2], -1, tall, columns // width, width)
        np.matmul(left, strips, target.swapaxes(-2, -3).swapaxes(-3, -4))
    return out

"""Random bits, and the distributions made from them, as TensorFlow 1.15 makes them.

The generator is Philox-4x32-10 (Salmon et al., 2011). It has no state: it scrambles a counter into a block of four
32-bit words, so a whole array of counters can be scrambled at once.
"""

import copy
import threading
from typing import Any

import numpy as np

from minigraph.core.graph.graph import Operation
from minigraph.core.graph.opdef import Array
from minigraph.core.graph.resource import Resource

_MULTIPLIERS = np.array([[0xD2511F53], [0xCD9E8D57]], np.uint64)
_KEY_STEPS = np.array([[0x9E3779B9], [0xBB67AE85]], np.uint64)
_HALF, _LOW_HALF = np.uint64(32), np.uint64(2**32 - 1)
_PIECE = 16384  # counters at a time, so that all ten rounds stay in the cache
BLOCKS_PER_VALUE = 256  # what each draw sets aside, whether or not it uses it


def philox(counters: Array, seed: int, seed2: int) -> Array:
    """Four words for each counter. `seed` is the key, and `seed2` is the upper half of the counter."""
    keys = np.array([[seed], [0]], np.uint64) + np.arange(10, dtype=np.uint64)[:, None, None] * _KEY_STEPS
    words = np.empty((len(counters), 4), np.uint32)
    for start in range(0, len(counters), _PIECE):
        piece, block = counters[start : start + _PIECE], words[start : start + _PIECE]
        even, odd, products = np.empty((3, 2, len(piece)), np.uint64)  # words 0 and 2, and words 1 and 3
        even[0], odd[0], even[1], odd[1] = piece & _LOW_HALF, piece >> _HALF, seed2, 0
        for key in keys:  # a product's high half is mixed into an even word, and its low half is the next odd word
            np.multiply(even[::-1], _MULTIPLIERS[::-1], products)
            np.right_shift(products, _HALF, even)
            even ^= odd
            even ^= key
            even &= _LOW_HALF
            odd, products = products, odd
        (block[:, 0], block[:, 2]), (block[:, 1], block[:, 3]) = even, odd
    return words


class Stream(Resource):
    """One random op's source of numbers in one session."""

    def __init__(self, op: Operation) -> None:
        self.seeds: tuple[int, int] = op.attrs["seed"], op.attrs["seed2"]
        self.dtype: np.dtype[Any] = op.outputs[0].dtype.numpy
        self._unseeded = np.random.SFC64() if self.seeds == (0, 0) else None
        self._next_block = 0
        self._lock = threading.Lock()

    def copy(self) -> "Stream":
        with self._lock:
            twin = copy.copy(self)
            twin._unseeded = copy.deepcopy(self._unseeded)
        return twin

    def reserve(self, blocks: int) -> int:
        """Set some blocks aside for one draw, and return the first."""
        with self._lock:
            self._next_block += blocks
            return self._next_block - blocks

    def blocks(self, first: int, offsets: Array) -> Array:
        if self._unseeded:
            return self._unseeded.random_raw(2 * len(offsets)).view(np.uint32).reshape(-1, 4)
        return philox(offsets.astype(np.uint64) + first, *self.seeds)

    def bits(self, count: int, size: int, reserve: int | None = None) -> Array:
        """At least `count` unsigned integers of `size` bytes."""
        first = self.reserve(count * BLOCKS_PER_VALUE if reserve is None else reserve)
        return self.blocks(first, np.arange(-(-count * size // 16))).reshape(-1).view(f"u{size}")

    def normals(self, bits: Array) -> Array:
        """Box-Muller: two uniform numbers are a radius and an angle, and the point's coordinates are normal."""
        u = uniforms(bits)
        # NumPy's quick float32 functions can be off in the last digit, which only matters with a seed.
        wide = u.dtype if self._unseeded else np.dtype(np.float64)
        radius = np.sqrt(-2 * np.log(np.maximum(u[0::2], 1e-7), dtype=wide).astype(u.dtype))
        angle = np.multiply(u[1::2], 2 * np.pi, dtype=wide).astype(u.dtype)
        u[0::2], u[1::2] = (radius * wave(angle, dtype=wide).astype(u.dtype) for wave in (np.sin, np.cos))
        return u

    def truncated_normals(self, count: int) -> Array:
        """Normals within 2 of 0. Each group of a block's worth draws from its own blocks until it is full."""
        size = self.dtype.itemsize
        width, first = 16 // size, self.reserve(count * BLOCKS_PER_VALUE)
        groups = np.arange(-(-count // width))

        def draw(groups: Array, attempt: int) -> Array:
            words = self.blocks(first + attempt, groups * (width * BLOCKS_PER_VALUE // 4))
            return self.normals(words.reshape(-1).view(f"u{size}")).reshape(-1, width)

        result, attempt = draw(groups, 0), 0
        groups = np.unique(np.flatnonzero(abs(result) >= 2) // width)
        while len(groups):
            attempt += 1
            pool = np.hstack([result[groups], draw(groups, attempt)])
            good_first = np.argsort(abs(pool) >= 2, axis=1, kind="stable")[:, :width]
            result[groups] = np.take_along_axis(pool, good_first, 1)
            groups = groups[(abs(result[groups]) >= 2).any(1)]
        return result.reshape(-1)[:count]


def uniforms(bits: Array) -> Array:
    """Numbers in [0, 1): random bits as the fraction of a number in [1, 2), minus 1. Overwrites `bits`."""
    if bits.itemsize == 8:
        bits = bits << 32 | bits >> 32  # the first word is the upper half
    floats = bits.view(f"f{bits.itemsize}")
    bits &= (1 << np.finfo(floats.dtype).nmant) - 1
    bits |= np.ones((), floats.dtype).view(bits.dtype)
    floats -= 1
    return floats

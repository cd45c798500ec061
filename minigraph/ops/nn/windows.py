"""Where the windows of a convolution or a pool lie on a batch of images, of shape (batch, height, width, channels)."""

import math
import operator
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from minigraph.core.graph.dims import Size
from minigraph.core.graph.opdef import Array
from minigraph.core.ops.rules import require
from minigraph.ops.helpers.threads import even_runs, thread_count

Ints: TypeAlias = tuple[int, ...]
Padding: TypeAlias = str | Ints  # "SAME", "VALID", or the amounts before and after each of the four axes

IMAGES = "the input (batch, height, width, channels)"


class Slide(NamedTuple):
    """How a window moves along one axis. Tap k of window i lies at i·stride + k·dilation − before."""

    length: int  # of the axis
    taps: int  # the window's size
    stride: int
    dilation: int
    before: int  # the padding at the start
    windows: int  # how many there are


@lru_cache(maxsize=256)
def slide(axis: int, length: int, taps: int, stride: int, padding: Padding, dilation: int = 1) -> Slide:
    require(taps > 0, "the window must not be empty")
    span = (taps - 1) * dilation + 1
    if padding == "SAME":  # one window per stride. If the padding is odd, the end gets more.
        count = -(-length // stride)
        return Slide(length, taps, stride, dilation, max((count - 1) * stride + span - length, 0) // 2, count)
    before, after = (0, 0) if isinstance(padding, str) else padding[2 * axis : 2 * axis + 2]
    room = before + length + after
    require(
        span <= room, f"a window of {span} does not fit in the {room} of axis {axis}. Shrink it, or pad with 'SAME'"
    )
    return Slide(length, taps, stride, dilation, before, (room - span) // stride + 1)


def window_count(axis: int, length: Size, taps: Size, stride: int, padding: Padding, dilation: int = 1) -> Size:
    """The output's static size. With SAME padding it does not depend on the window's."""
    if length is None or (taps is None and padding != "SAME"):
        return None
    return slide(axis, length, 1 if taps is None else taps, stride, padding, dilation).windows


@lru_cache(maxsize=256)
def taps_along(s: Slide) -> list[tuple[int, slice, slice]]:
    """For each tap: its number, the windows in which it is not on the padding, and the pixels that it is then on."""
    found = []
    for tap in range(s.taps):
        offset = tap * s.dilation - s.before
        first, last = max(-(offset // s.stride), 0), min((s.length - 1 - offset) // s.stride, s.windows - 1)
        if first <= last:
            pixels = slice(first * s.stride + offset, last * s.stride + offset + 1, s.stride)
            found.append((tap, slice(first, last + 1), pixels))
    return found


# For kernels

_PIECE_BYTES = 2**22
_SHARED_BYTES = 2**18  # less is not worth waking a thread for


def pieces(batch: int, bytes_each: int) -> list[slice]:
    """The batch in even runs of images: as many for each thread, and small enough to stay in the processor's cache."""
    if batch * bytes_each < _SHARED_BYTES:
        return [slice(0, batch)]
    threads = thread_count()
    return even_runs(batch, math.ceil(batch * bytes_each / _PIECE_BYTES / threads) * threads)


def copy_pixels(target: Array, source: Array) -> None:
    """target[...] = source. NumPy starts a loop for each pixel's channels, unless it sees them as one element."""
    if source.shape[-1] > 1 and source.strides[-1] == target.strides[-1] == source.itemsize:
        pixel = np.dtype(f"V{source.shape[-1] * source.itemsize}")  # NumPy can lose a Ctrl-C in reading a tuple
        target, source = target.view(pixel), source.view(pixel)
    target[...] = source


# Arguments


def _whole_numbers(value: Any, what: str) -> Ints:
    try:
        return tuple(map(operator.index, np.ravel(value)))
    except TypeError:
        raise TypeError(f"{what} must be whole numbers that are known when the op is built, not {value}.") from None


def per_axis(value: Any, what: str, over_channels: bool = False) -> Ints:
    """n, [n], [height, width] or [1, height, width, 1] in the last of these forms."""
    sizes = _whole_numbers(1 if value is None else value, what)
    require(len(sizes) in (1, 2, 4), f"{what} must be 1, 2 or 4 numbers, not {value}.")
    require(min(sizes) > 0, f"{what} must be positive, not {value}.")
    sizes = sizes if len(sizes) == 4 else (1, sizes[0], sizes[-1], 1)
    require(sizes[0] == 1 and (over_channels or sizes[3] == 1), f"{what} must be [1, height, width, 1], not {value}.")
    return sizes


def along_width(value: Any, what: str) -> Ints:
    """n, [n] or [1, n, 1], which is for a sequence, as the (height, width) for an image one pixel high."""
    sizes = _whole_numbers(1 if value is None else value, what)
    require(len(sizes) == 1 or (sizes[::2] == (1, 1) and len(sizes) == 3), f"{what} must be one number, not {value}.")
    return 1, sizes[len(sizes) // 2]


def named_padding(padding: Any) -> str:
    padding = padding.decode() if isinstance(padding, bytes) else padding
    if not isinstance(padding, str):
        raise TypeError(f"padding must be 'SAME' or 'VALID', not {padding!r}.")
    require(padding in ("SAME", "VALID"), f"padding must be 'SAME' or 'VALID', in capitals, not {padding!r}.")
    return padding


def any_padding(padding: Any) -> Padding:
    if not isinstance(padding, list | tuple):
        return named_padding(padding)
    problem = f"padding must be [[0, 0], [top, bottom], [left, right], [0, 0]] with none negative, not {padding}."
    require([np.shape(pair) for pair in padding] == [(2,)] * 4, problem)
    amounts = _whole_numbers(padding, "padding")
    require(min(amounts) >= 0 and amounts[:2] == amounts[6:] == (0, 0), problem)
    return amounts


def require_channels_last(data_format: str | None) -> None:
    if data_format == "NCHW":
        raise NotImplementedError(
            "minigraph keeps channels last, as TensorFlow does on a CPU, so it does not have data_format='NCHW'. "
            "Convert with tf.transpose(x, [0, 2, 3, 1])."
        )
    require(data_format in (None, "NHWC"), f"data_format must be 'NHWC', not {data_format!r}.")

"""Turn arrays into serialized Summary messages. These are the kernels of the summary ops."""

import struct
import sys
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minigraph.core.graph import dtypes
from minigraph.core.graph.dtypes import NUMBER, Kind
from minigraph.core.graph.opdef import Array, OpDef, Spec, not_differentiable
from minigraph.ops.helpers.traits import FRESH
from minigraph.ops.registry import OPS
from minigraph.storage.protos import DecodeError, Summary


def _serialized(summary: Any) -> Array:
    return np.array(summary.SerializeToString(), object)


def scalar(tag: Array, value: Array) -> Array:
    if value.ndim:
        raise ValueError(
            f"the scalar summary {tag.item().decode()!r} got a value of shape {value.shape}. "
            "Reduce it to one number, as with tf.reduce_mean, or use tf.summary.histogram"
        )
    summary = Summary()
    summary.value.add(tag=tag.item(), simple_value=float(value))
    return _serialized(summary)


def _bucket_limits() -> NDArray[np.float64]:
    """TensorFlow's buckets: from 1e-12 to 1e20, each 10% wider than the last, and mirrored about zero."""
    powers = np.cumprod([1e-12] + [1.1] * 800)
    positive = np.append(powers[powers < 1e20], sys.float_info.max)
    return np.concatenate([-positive[::-1], [0.0], positive])


_LIMITS = _bucket_limits()


def histogram(tag: Array, values: Array) -> Array:
    summary = Summary()
    histo = summary.value.add(tag=tag.item()).histo
    ordered = np.sort(values, axis=None).astype(np.float64, copy=False)
    if not ordered.size:
        histo.min, histo.max = _LIMITS[-1], _LIMITS[0]
        histo.bucket_limit.append(_LIMITS[-1])
        histo.bucket.append(0)
        return _serialized(summary)
    low, high = float(ordered[0]), float(ordered[-1])  # nan sorts last
    if not -np.inf < low <= high < np.inf:
        raise ValueError(
            f"{'Nan' if np.isnan(high) else 'Infinity'} in summary histogram for: {tag.item().decode()}. "
            "Training has probably diverged: try a smaller learning rate"
        )
    histo.min, histo.max, histo.num = low, high, ordered.size
    histo.sum, histo.sum_squares = ordered.sum(), np.einsum("i,i", ordered, ordered)  # dot would wake BLAS's threads
    # Bucket i holds limit[i - 1] <= value < limit[i]. Of each run of empty buckets, only the last is written.
    if ordered.size < _LIMITS.size:  # search in the longer of the two
        counts = np.bincount(_LIMITS[:-1].searchsorted(ordered, "right"), minlength=_LIMITS.size)
    else:
        counts = np.diff(ordered.searchsorted(_LIMITS[:-1]), prepend=0, append=ordered.size)
    keep = counts.astype(bool)
    keep[:-1] |= keep[1:]
    keep[-1] = True
    histo.bucket_limit.extend(_LIMITS[keep].tolist())
    histo.bucket.extend(counts[keep].astype(np.float64).tolist())
    return _serialized(summary)


def image(tag: Array, images: Array, max_images: int) -> Array:
    if images.ndim != 4 or images.shape[3] not in (1, 3, 4) or 0 in images.shape[1:]:
        raise ValueError(
            f"the image summary {tag.item().decode()!r} needs the shape [batch, height, width, channels], "
            f"with at least one pixel and 1, 3 or 4 channels, but got {list(images.shape)}"
        )
    summary = Summary()
    _, height, width, channels = images.shape
    for index, pixels in enumerate(images[:max_images]):
        encoded = summary.value.add(tag=tag.item() + (b"/image/%d" % index if max_images > 1 else b"/image")).image
        encoded.height, encoded.width, encoded.colorspace = height, width, channels
        encoded.encoded_image_string = _png(pixels if pixels.dtype == np.uint8 else _to_uint8(pixels))
    return _serialized(summary)


def _to_uint8(pixels: Array) -> NDArray[np.uint8]:
    """Scale so that the largest value is 255 or, if any is negative, so that zero is 128. Nan and inf turn red."""
    low, high = np.float32(pixels.min()), np.float32(pixels.max())  # TensorFlow finds the scale in float32
    if not -np.inf < low <= high < np.inf:
        finite = np.isfinite(pixels.astype(np.float32)).all(axis=2, keepdims=True)
        red = np.array([255, 0, 0, 255][: pixels.shape[2]], np.uint8)
        return np.where(finite, _to_uint8(np.where(finite, pixels, 0)), red)
    span, zero = (127, 128) if low < 0 else (255, 0)
    largest = max(-low, high)
    scale = span / largest if largest >= 1e-6 else 0
    return np.asarray(pixels * scale + zero, np.uint8)


def _png(pixels: NDArray[np.uint8]) -> bytes:
    height, width, channels = pixels.shape
    rows = np.zeros((height, 1 + width * channels), np.uint8)  # each row starts with its filter type: 0, none
    rows[:, 1:] = pixels.reshape(height, -1)
    colour_type = {1: 0, 3: 2, 4: 6}[channels]
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, colour_type, 0, 0, 0),
        b"IDAT" + zlib.compress(rows.data, 1),
        b"IEND",
    )
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def text(tag: Array, strings: Array, metadata: Array) -> Array:
    summary = Summary()
    shape = {"dim": [{"size": size} for size in strings.shape]}
    tensor = {"dtype": "DT_STRING", "tensor_shape": shape, "string_val": strings.ravel().tolist()}
    summary.value.add(tag=tag.item(), tensor=tensor).metadata.ParseFromString(metadata.item())
    return _serialized(summary)


def merge(*summaries: Array) -> Array:
    merged = b"".join(
        [summary for array in summaries for summary in array.flat]
    )  # joining messages joins their repeated fields
    try:
        tags = [value.tag for value in Summary.FromString(merged).value if value.tag]
    except DecodeError:
        raise ValueError("Could not parse one of the summary inputs: merge takes the results of summary ops") from None
    if len(set(tags)) < len(tags):
        raise ValueError(f"Duplicate tag {max(tags, key=tags.count)} found in summary inputs: merge each summary once")
    return np.array(merged, object)


_STRING = Kind("a string", frozenset({dtypes.string}))
_PIXEL = Kind("floating point or uint8", dtypes.FLOAT.allowed | {dtypes.uint8})


def _one_string(*inputs: Spec, **attrs: Any) -> Spec:
    return Spec(dtypes.string, ())


def _summary_op(type: str, kernel: Any, inputs: dict[str, Kind]) -> OpDef:
    return OpDef(type, kernel, _one_string, not_differentiable, inputs, traits=FRESH)


SCALAR = _summary_op("ScalarSummary", scalar, {"tags": _STRING, "values": NUMBER})
HISTOGRAM = _summary_op("HistogramSummary", histogram, {"tag": _STRING, "values": NUMBER})
IMAGE = _summary_op("ImageSummary", image, {"tag": _STRING, "tensor": _PIXEL})
TEXT = _summary_op("TensorSummaryV2", text, dict.fromkeys(["tag", "tensor", "serialized_summary_metadata"], _STRING))
MERGE = _summary_op("MergeSummary", merge, {"*inputs": _STRING})
OPS.update({definition.type: definition for definition in (SCALAR, HISTOGRAM, IMAGE, TEXT, MERGE)})

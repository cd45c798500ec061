"""The few functions that a listing needs and NumPy lacks. An exported program gets a copy of those that it calls.

They are for reading, and use nothing but NumPy. The ops' own kernels are faster, and check their inputs.
"""

from typing import Any

import numpy as np

from minigraph.core.graph.opdef import Array


def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def softmax(logits: Array, axis: int = -1) -> Array:
    powers = np.exp(logits - logits.max(axis, keepdims=True))  # the shift changes nothing, but exp cannot overflow
    return powers / powers.sum(axis, keepdims=True)


def log_softmax(logits: Array, axis: int = -1) -> Array:
    shifted = logits - logits.max(axis, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


def one_hot(labels: Array, classes: int, dtype: type) -> Array:
    return (labels[..., None] == np.arange(classes)).astype(dtype)


def unbroadcast(gradient: Array, x: Array) -> Array:
    """Sum over the axes along which x was stretched."""
    shape = (1,) * (gradient.ndim - x.ndim) + x.shape
    return gradient.sum(tuple(axis for axis, size in enumerate(shape) if size == 1), x.dtype).reshape(x.shape)


def box(begin: Array, size: Array) -> Any:
    """The index of a block of an array. A size of -1 is all that is left."""
    return tuple(slice(start, None if count == -1 else start + count) for start, count in zip(begin, size))


def put(array: Array, index: Array, values: Array) -> Array:
    """A copy of the array, with array[index] = values."""
    array = array.copy()
    array[index] = values
    return array


def add_at(array: Array, index: Array, values: Array) -> Array:
    """A copy of the array, with array[index] += values. An index that comes twice counts twice."""
    array = array.copy()
    np.add.at(array, index, values)
    return array


def add_pieces(array: Array, places: Any, pieces: Any) -> Array:
    """Add each piece to its place in the array."""
    for place, piece in zip(places, pieces):
        np.add.at(array, place, piece)
    return array


def reverse_each(rows: Array, lengths: Array) -> Array:
    """Reverse each row as far as its length."""
    rows = rows.copy()
    for row, length in zip(rows, lengths):
        row[:length] = row[:length][::-1].copy()
    return rows


def unique(x: Array) -> Array:
    """The distinct items in the order that they come, and where among them each item is."""
    _, first, places = np.unique(x, return_index=True, return_inverse=True)
    return x[np.sort(first)], first.argsort().argsort()[places].astype(np.int32)


class Draft:
    """A variable that a branch or loop may change."""

    def __init__(self, value: Array) -> None:
        self.value = value

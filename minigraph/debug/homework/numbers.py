"""Other numbers for the same model, which keep to whatever rules the first ones may have had to follow."""

from collections.abc import Mapping

import numpy as np

from minigraph.core.graph.opdef import Array


def other_feeds(feeds: Mapping[str, Array], rng: np.random.Generator) -> dict[str, Array]:
    """The rows are shuffled, and measurements shrink a little. Labels, chances and settings stay valid."""
    others = {}
    for name, array in feeds.items():
        others[name] = other = rng.permutation(array) if np.ndim(array) else array
        if (
            np.ndim(array) > 1 and array.dtype.kind == "f" and not array.any()
        ):  # a first state, whose zeros hide mistakes
            others[name] = rng.uniform(0, 1, array.shape).astype(array.dtype)
        elif np.ndim(array) and array.dtype.kind == "f" and not _is_labels(array):
            others[name] = (other * rng.uniform(0.6, 1, array.shape)).astype(array.dtype)
    return others


def _is_labels(array: Array) -> bool:
    return bool(np.isin(array, [-1, 0, 1]).all() or (array.min() >= 0 and np.allclose(array.sum(-1), 1)))


def other_variables(variables: Mapping[str, Array], rng: np.random.Generator) -> dict[str, Array]:
    """Each keeps its sign and about its size. Zeros, which would hide mistakes, do not stay."""
    others = dict(variables)
    for name, array in variables.items():
        if array.dtype.kind == "f":
            noise = rng.normal(0, 0.5 / np.sqrt(max(array.shape[:1] or [1]) or 1), array.shape)
            others[name] = np.where(array == 0, noise, array * rng.uniform(0.6, 1.4, array.shape)).astype(array.dtype)
    return others

"""Nested lists, tuples and dicts, as fetches and loop variables may be."""

from collections.abc import Iterable, Iterator
from typing import Any

_CONTAINERS = (list, tuple, dict)


def flatten(structure: Any) -> list[Any]:
    if not isinstance(structure, _CONTAINERS):
        return [structure]
    leaves = []
    for item in structure.values() if isinstance(structure, dict) else structure:
        if isinstance(item, _CONTAINERS):
            leaves += flatten(item)
        else:
            leaves.append(item)
    return leaves


def pack(structure: Any, leaves: Iterable[Any]) -> Any:
    """The reverse of flatten: `structure` with new leaves."""
    return _pack(structure, iter(leaves))


def _pack(structure: Any, leaves: Iterator[Any]) -> Any:
    if not isinstance(structure, _CONTAINERS):
        return next(leaves)
    if isinstance(structure, dict):
        packed = structure.copy()
        packed.update((key, _pack(item, leaves)) for key, item in structure.items())
        return packed
    items = [_pack(item, leaves) if isinstance(item, _CONTAINERS) else next(leaves) for item in structure]
    if type(structure) is list:
        return items
    return type(structure)(*items) if hasattr(structure, "_fields") else type(structure)(items)


def flatten_like(template: Any, structure: Any) -> list[Any]:
    """The leaves of `structure` in the order of `template`'s. Lists and tuples count as alike."""
    if not isinstance(template, _CONTAINERS) and not isinstance(structure, _CONTAINERS):
        return [structure]
    if isinstance(template, dict) and isinstance(structure, dict) and template.keys() == structure.keys():
        pairs = [(template[key], structure[key]) for key in template]
    elif isinstance(template, list | tuple) and isinstance(structure, list | tuple) and len(template) == len(structure):
        pairs = list(zip(template, structure))
    else:
        raise ValueError(f"The structures differ: expected one like {template!r}, but got {structure!r}.")
    return [leaf for pair in pairs for leaf in flatten_like(*pair)]

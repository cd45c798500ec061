"""The nesting of an element: tuples and dicts, the latter in the order of their keys. A list is one tensor."""

import reprlib
from collections.abc import Callable, Iterable
from typing import Any

from minigraph.core.graph.build import convert_to_tensor
from minigraph.core.graph.dims import as_dims
from minigraph.core.graph.dtypes import as_dtype
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.opdef import Spec
from minigraph.core.graph.scopes import name_scope
from minigraph.ops.helpers.tensor_shape import TensorShape


def flatten_like(template: Any, value: Any) -> list[Any]:
    """The parts of `value` that stand where `template` has its leaves."""
    if isinstance(template, dict) and isinstance(value, dict) and template.keys() == value.keys():
        pairs = [(template[key], value[key]) for key in sorted(template)]
    elif isinstance(template, tuple) and isinstance(value, tuple) and len(template) == len(value):
        pairs = list(zip(template, value))
    elif isinstance(template, dict | tuple):
        wanted = mapped(lambda leaf: getattr(leaf, "dtype", leaf), template)
        raise TypeError(f"Expected tuples and dicts nested like {wanted}, but got {reprlib.repr(value)}.")
    else:
        return [value]
    return [leaf for pair in pairs for leaf in flatten_like(*pair)]


def flatten(value: Any) -> list[Any]:
    return flatten_like(value, value)


def pack(template: Any, leaves: Iterable[Any]) -> Any:
    leaves = iter(leaves)
    if isinstance(template, dict):
        parts = {key: pack(template[key], leaves) for key in sorted(template)}
        return type(template)((key, parts[key]) for key in template)
    if isinstance(template, tuple):
        items = [pack(item, leaves) for item in template]
        return type(template)(*items) if hasattr(template, "_fields") else tuple(items)
    return next(leaves)


def mapped(function: Callable[..., Any], first: Any, *others: Any) -> Any:
    return pack(first, map(function, flatten(first), *[flatten_like(first, other) for other in others]))


def as_tensors(value: Any) -> tuple[Any, list[Tensor]]:
    """A Spec for each leaf, nested as they are, and the leaves as tensors."""
    with name_scope("normalize_element"):
        tensors = [convert_to_tensor(leaf, name=f"component_{i}") for i, leaf in enumerate(flatten(value))]
    return pack(value, [Spec(tensor.dtype, tensor.dims) for tensor in tensors]), tensors


def declared(types: Any, shapes: Any) -> Any:
    """Specs from a user's `output_types` and `output_shapes`."""
    shapes = mapped(lambda _: None, types) if shapes is None else shapes
    return mapped(lambda dtype, shape: Spec(as_dtype(dtype), as_dims(shape)), types, shapes)


def get_output_types(dataset_or_iterator: Any) -> Any:
    return mapped(lambda spec: spec.dtype, dataset_or_iterator.specs)


def get_output_shapes(dataset_or_iterator: Any) -> Any:
    return mapped(lambda spec: TensorShape(spec.dims), dataset_or_iterator.specs)


class Structured:
    """What datasets and iterators tell about their elements."""

    specs: Any
    output_types, output_shapes = property(get_output_types), property(get_output_shapes)

    @property
    def output_classes(self) -> Any:
        return mapped(lambda spec: Tensor, self.specs)

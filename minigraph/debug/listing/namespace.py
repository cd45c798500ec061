"""The globals of a listing: helpers, kernels, constants and attributes.

Only numbers and identifiers that we have checked are written as code. Any other value is reached through a name.
"""

import inspect
import math
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from minigraph.core.graph.graph import Operation
from minigraph.debug.listing.calls import Call
from minigraph.debug.naming.names import Names, identifier, not_builtin, verb_of


class Namespace:
    def __init__(self, names: Names) -> None:
        self.names = names
        self.values: dict[str, Any] = {}
        self.ops: dict[str, Operation] = {}  # for the name of each kernel, an op that it runs
        self._words: dict[object, str] = {}

    def word(self, name: str, value: Any, key: object = None) -> str:
        """A global that holds `value`. It is called `name`, unless the user has a better claim to that."""
        key = (name, id(value) if key is None else key)
        if key not in self._words:
            name = not_builtin(name)
            clashes = callable(value) and name in self.names.taken
            self._words[key] = self.names.unique(f"tf_{name}" if clashes else name)
            self.values[self._words[key]] = value
        return self._words[key]

    def constant(self, name: str, array: Any) -> str:
        """The same numbers by the same name are one global."""
        is_small = isinstance(array, np.ndarray | np.generic) and array.size <= 1024 and not array.dtype.hasobject
        return self.word(name, array, (array.dtype, array.shape, array.tobytes()) if is_small else None)

    def template(self, call: Call) -> str:
        """For an op that NumPy has no words for: a call of its kernel."""
        kernel, attrs = call.kernel, call.attrs
        which: object = call.definition.kernel, type(kernel)
        if "state" in attrs:  # such as a random stream
            kernel, attrs, which = partial(kernel, **attrs), {}, call.op
        name, defaults = self.word(verb_of(call.definition), kernel, which), _defaults(kernel) if attrs else {}
        self.ops[name] = call.op
        attrs = {key: a for key, a in attrs.items() if not (_is_plain(a) and repr(a) == defaults.get(key))}
        if all(identifier(key) == key for key in attrs):
            keywords = [f"{key}={self._attribute(key, value)}" for key, value in attrs.items()]
        else:
            keywords = [f"**{self.word('attributes', attrs)}"]
        return f"{name}({', '.join([*(f'{{{place}}}' for place in range(len(call.inputs))), *keywords])})"

    def _attribute(self, key: str, value: Any) -> str:
        if _is_plain(value):
            return repr(value)
        return self.word(f"tf_{value.name}" if hasattr(value, "base_dtype") else key, value)


def _is_plain(value: Any) -> bool:
    """Is its repr a literal that holds none of the user's prose?"""
    if type(value) in (tuple, list):
        return len(value) <= 8 and all(map(_is_plain, value))
    if type(value) is str:
        return bool(re.fullmatch("[A-Za-z]{,20}", value))  # such as SAME and NHWC
    return value is None or type(value) in (bool, int) or (type(value) is float and math.isfinite(value))


def _defaults(kernel: Callable[..., Any]) -> dict[str, str]:
    with suppress(ValueError):  # a function written in C has no signature
        return {name: repr(parameter.default) for name, parameter in inspect.signature(kernel).parameters.items()}
    return {}

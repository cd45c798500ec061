"""The globals of a generated file: kernels, constants and attributes.

Only numbers and identifiers that we have checked are written as code. Any other value is reached through a name.
"""

import inspect
import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from minigraph.core.graph.opdef import Array
from minigraph.core.run.plan import Step
from minigraph.debug.naming.names import Names, identifier, not_builtin, verb_of


class Namespace:
    def __init__(self, names: Names) -> None:
        self.names = names
        self.values: dict[str, Any] = {}
        self.functions: list[str] = []  # the source of each kernel that `step` could not enter otherwise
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

    def call(self, step: Step, inputs: Sequence[str]) -> str:
        kernel = step.kernel
        name = self.word(verb_of(step.definition), kernel, (step.definition.kernel, type(kernel)))
        if isinstance(self.values[name], np.ufunc) and getattr(np, kernel.__name__, None) is kernel and not step.attrs:
            parameters = ", ".join("xyz"[: len(inputs)])
            self.functions.append(f"def {name}({parameters}):\n    return np.{kernel.__name__}({parameters})")
            self.values[name] = None  # until the file defines it
        defaults = _defaults(kernel) if step.attrs else {}
        attrs = {key: a for key, a in step.attrs.items() if not (_is_plain(a) and repr(a) == defaults.get(key))}
        if attrs and all(key.endswith("_mask") for key in attrs):
            keywords = [f"**{self.word('masks', attrs, tuple(attrs.items()))}"]
        elif all(identifier(key) == key for key in attrs):
            keywords = [f"{key}={self._attribute(key, value, step)}" for key, value in attrs.items()]
        else:
            keywords = [f"**{self.word('attributes', attrs)}"]
        return f"{name}({', '.join([*inputs, *keywords])})"

    def _attribute(self, key: str, value: Any, step: Step) -> str:
        if _is_plain(value):
            return repr(value)
        if key == "state":
            return self.word(f"{verb_of(step.op.definition)}_state", value)
        return self.word(f"tf_{value.name}" if hasattr(value, "base_dtype") else key, value)

    def literal(self, array: Array) -> str | None:
        """A few numbers, written so that they read back to the last bit. Otherwise None."""
        if array.dtype.kind not in "fiub" or array.size > 6 or (array.ndim > 1 and not array.size):
            return None
        if not np.isfinite(array).all():
            return None
        numbers = array.astype(str).astype(float) if array.dtype.kind == "f" else array  # the fewest digits
        if np.asarray(numbers, array.dtype).tobytes() != array.tobytes():
            return None
        return (
            f"{self.word(array.dtype.type.__name__.replace('bool', 'boolean'), array.dtype.type)}({numbers.tolist()})"
        )


def _is_plain(value: Any) -> bool:
    """Is its repr a literal that holds none of the user's prose?"""
    if type(value) in (tuple, list):
        return len(value) <= 8 and all(map(_is_plain, value))
    if type(value) is str:
        return bool(re.fullmatch("[A-Z]{,12}", value))  # such as SAME and NHWC
    return value is None or type(value) in (bool, int) or (type(value) is float and math.isfinite(value))


def _defaults(kernel: Callable[..., Any]) -> dict[str, str]:
    with suppress(ValueError):  # a function written in C has no signature
        return {name: repr(parameter.default) for name, parameter in inspect.signature(kernel).parameters.items()}
    return {}

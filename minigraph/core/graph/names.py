"""The part of a Graph that gives each op a name of its own, and finds it by that name."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .context import Context

_NAME = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_.\-/]*")


class Names:
    context: Context
    lock: threading.RLock
    name_counts: dict[str, int]
    ops_by_name: dict[str, Any]

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        """`name` in the current scope, numbered if it is taken. As in TensorFlow, Add and add count as one name."""
        name = self.context.scope + name
        with self.lock:
            counts, key = self.name_counts, name.lower()
            number = counts.get(key, 0)
            while number and f"{key}_{number}" in counts:
                number += 1
            if mark_as_used:
                counts[key] = number + 1
                if number:
                    counts[f"{key}_{number}"] = 1
        return f"{name}_{number}" if number else name

    def claim_name(self, name: str) -> str:
        """The full name for a new op or scope. One that ends in a slash has been claimed already."""
        if not isinstance(name, str):
            raise TypeError(f"A name must be a string, not {name!r}. Is an argument in the wrong position?")
        if not _NAME.fullmatch(self.context.scope + name):
            raise ValueError(f"{name!r} is not a valid name. Use letters, digits and _ . - /, and no spaces.")
        return name[:-1] if name[-1] == "/" else self.unique_name(name)

    @contextmanager
    def name_scope(self, name: str | None) -> Iterator[str]:
        scope = self.claim_name(name) + "/" if name else ""
        with self.context.changed(scope=scope):
            yield scope

    def get_name_scope(self) -> str:
        return self.context.scope[:-1]

    def get_operation_by_name(self, name: str) -> Any:
        if ":" in name:
            raise ValueError(f"'{name}' names a tensor. The op's name is '{name.partition(':')[0]}'.")
        if name not in self.ops_by_name:
            from difflib import get_close_matches

            close = "".join(f" Did you mean '{match}'?" for match in get_close_matches(name, self.ops_by_name, 1))
            raise KeyError(f"The graph has no op named '{name}'.{close}")
        return self.ops_by_name[name]

    def get_tensor_by_name(self, name: str) -> Any:
        op_name, _, index = name.partition(":")
        if not index.isdigit():
            raise ValueError(f"'{name}' does not name a tensor. The op's first output is '{op_name}:0'.")
        outputs = self.get_operation_by_name(op_name).outputs
        if int(index) >= len(outputs):
            raise KeyError(f"There is no tensor '{name}': the op has {len(outputs)} outputs.")
        return outputs[int(index)]

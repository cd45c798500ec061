"""The text round a listing that makes it a program: its imports, helpers, constants and arrays."""

import ast
import inspect
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from minigraph.core.graph.dtypes import DType
from minigraph.core.graph.graph import Operation
from minigraph.core.graph.opdef import Array, Spec
from minigraph.debug.listing import helpers
from minigraph.debug.listing.literals import array_text, number_text, only_number
from minigraph.debug.programs.recording import Recording

_MOST_NUMBERS = 600  # in a program's text; with more, its arrays go in a file beside it
_FRESH_DRAWS = {
    "RandomUniform": "lambda shape: {rng}.random(shape, np.float32).astype(np.{type})",
    "RandomStandardNormal": "lambda shape: {rng}.standard_normal(shape).astype(np.{type})",
    "RandomUniformInt": "lambda shape, low, high: {rng}.integers(low, high, shape, np.{type})",
    "RandomShuffle": "{rng}.permutation",
}


def replay(draws: Any, fresh: Any = None) -> Any:
    """The script's own random numbers while they last. Then fresh ones or, failing that, the same again."""
    waiting = list(draws)[::-1]

    def draw(*arguments: Any) -> Any:
        if not waiting and not fresh:
            waiting.extend(list(draws)[::-1])
        return waiting.pop() if waiting else fresh(*arguments)

    return draw


class Source:
    def __init__(self, recording: Recording, body: str, data_file: str) -> None:
        """`body` is the code that needs all this, without its comments."""
        self.recording, self.listing, self.data_file = recording, recording.listing, data_file
        self.used = set(re.findall(r"\w+", body))
        self.stored: dict[str, Array] = {}  # what goes in the file beside it
        self.imports: set[str] = set()
        self._data, self._rng, self._replay = map(self.listing.names.unique, ["data", "rng", "replay"])
        arrays = [*recording.feeds.values(), *recording.variables.values(), *self.listing.constants.values()]
        self._is_small = sum(np.size(x) for x in arrays if not _short(x)) <= _MOST_NUMBERS

    def array(self, name: str, array: Any) -> str:
        if not isinstance(array, np.ndarray | np.generic) or array.dtype.kind not in "fiub":
            raise ValueError(f"It needs {name}, which is not an array of numbers.")
        if text := _short(array):
            return text
        if self._is_small and array.size <= _MOST_NUMBERS:
            options: Any = {"separator": ", ", "threshold": sys.maxsize, "formatter": {"all": number_text}}
            rows = np.array2string(np.asarray(array), 110, **options).replace("\n\n", "\n")
            return f"np.{array.dtype.name}({rows})".replace("\n", "\n" + " " * (len(name) + len(array.dtype.name) + 12))
        self.stored[name] = array
        return f'{self._data}["{name}"]'

    def table(self, name: str, arrays: Mapping[str, Array]) -> str:
        items = "".join(f'    "{key}": {self.array(key, array)},\n' for key, array in arrays.items())
        return f"{name} = {{\n{items}}}" if items else f"{name} = {{}}"

    def preamble(self) -> str:
        """Call this last, once it is known whether there is a file to load."""
        functions, constants = [], []
        for name, value in self.listing.words.values.items():
            if name not in self.used:
                continue
            if getattr(value, "__module__", None) == helpers.__name__:
                functions.append(_plain_source(value, name))
            elif op := self.listing.words.ops.get(name):
                constants += self._kernel(name, value, op)
            else:
                constants.append(f"{name} = {self._value(name, value)}")
        if any(f" = {self._replay}(" in constant for constant in constants):
            functions.append(_plain_source(replay, self._replay))
            constants.insert(0, f"{self._rng} = np.random.default_rng(0)")
        if self.stored:
            self.imports.add("from pathlib import Path")
            constants.insert(0, f"{self._data} = dict(np.load(Path(__file__).with_name({self.data_file!a})))")
        standard = [line for line in ("import sys", "from pathlib import Path") if line in self.imports]
        others = ["import numpy as np", *sorted(self.imports.difference(standard))]
        imports = "\n".join([*standard, *[""] * bool(standard), *others])
        return "\n\n\n".join(filter(None, [imports, *functions, "\n".join(constants)]))

    def _kernel(self, name: str, kernel: Any, op: Operation) -> list[str]:
        if op in self.recording.draws:
            return [f"{name} = {self._draws(name, op)}"]
        if op.type == "Print":
            return [f"{name} = lambda value, *printed: value"]
        module, title = getattr(kernel, "__module__", ""), getattr(kernel, "__name__", "")
        is_ours = module.startswith("minigraph.") and getattr(sys.modules[module], title, None) is kernel
        if not is_ours or op.type == "PyFunc" or "state" in op.attrs or module.startswith("minigraph.data"):
            raise ValueError(
                f"It needs '{op.name}' ({op.type}), which runs only in a session.\n  built at {op.origin.quoted()}"
            )
        self.imports.add(f"from {module} import {title}{f' as {name}' * (name != title)}")
        return []

    def _draws(self, name: str, op: Operation) -> str:
        columns = list(zip(*self.recording.draws[op]))
        if any(len({x.shape for x in column}) > 1 for column in columns):
            raise ValueError(f"It needs '{op.name}' ({op.type}), which draws arrays of changing shapes.")
        stacks = [self.array(f"{name}_{place}", np.array(column)) for place, column in enumerate(columns)]
        draws = f"list(zip({', '.join(stacks)}))" if op.returns_list else stacks[0]
        fresh = _FRESH_DRAWS.get(op.type, "None").format(rng=self._rng, type=op.outputs[0].dtype.numpy.name)
        return f"{self._replay}({draws}, {fresh})"

    def _value(self, name: str, value: Any) -> str:
        """A constant, or an attribute of an op."""
        if isinstance(value, DType):
            self.imports.add("import minigraph as _minigraph")
            return f"_minigraph.{value.name}"
        if isinstance(value, Spec):
            self.imports.add(f"from {type(value).__module__} import {type(value).__name__} as _{type(value).__name__}")
            return f"_{type(value).__name__}({self._value(name, value.dtype)}, {value.dims})"
        with suppress(ValueError, SyntaxError):
            if not isinstance(value, np.ndarray | np.generic) and ast.literal_eval(ascii(value)) == value:
                return ascii(value)
        return self.array(name, value)


def _short(array: Any) -> str | None:
    is_array = isinstance(array, np.ndarray | np.generic)
    return array_text(array) if is_array and (array.size <= 8 or only_number(array) is not None) else None


def _plain_source(function: Any, name: str) -> str:
    """Without its annotations."""
    source = inspect.getsource(function).replace(function.__name__, name, 1).rstrip()
    return re.sub(r"(?<=\w): (Array|Any|int|type)( = )?| -> \w+", lambda found: "=" * bool(found[2]), source)

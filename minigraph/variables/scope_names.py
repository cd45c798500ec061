"""Which variable scopes have been opened, so that a `default_name` can become dense, dense_1, dense_2 and so on."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate


class ScopeNames:
    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._changes: list[str] = []  # each name that was taken or released, so that this can be undone
        # These two save a search through all the names.
        self._inside: defaultdict[str, set[str]] = defaultdict(set)  # "a/" -> every name opened below it
        self._numbers: defaultdict[str, dict[str, int]] = defaultdict(dict)  # by parent: where to count on from

    def unused(self, name: str) -> str:
        numbers = self._numbers[_parent(name)]
        number = numbers.get(name, 0)
        while (numbered := f"{name}_{number}" if number else name) in self._taken:
            number += 1
        numbers[name] = number
        return numbered

    @contextmanager
    def opened(self, name: str, again: bool) -> Iterator[None]:
        """Afterwards the scopes inside are forgotten, so that coming back numbers them alike and finds the same
        variables. Going back into a scope object (`again`) instead leaves everything as it was."""
        if name not in self._taken:
            self._change([name])
            for prefix in accumulate(part + "/" for part in name.split("/")[:-1]):
                self._inside[prefix].add(name)
        start = len(self._changes)
        try:
            yield
        finally:
            if again:
                self._change(self._changes[start:])
                del self._changes[start:]
            else:
                self._change(list(self._inside[name + "/"] & self._taken))

    def _change(self, names: list[str]) -> None:
        """Take each name that is free, and release each that is taken."""
        for name in names:
            if name in self._taken:
                self._taken.remove(name)
                self._numbers.pop(_parent(name), None)
            else:
                self._taken.add(name)
        self._changes += names


def _parent(name: str) -> str:
    return name.rpartition("/")[0]

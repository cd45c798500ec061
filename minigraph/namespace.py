"""What every public module does about a name that it has not loaded yet, or does not have."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from os.path import dirname, realpath
from typing import Any


def publish(module_name: str, lazy: Mapping[str, str] | None = None) -> None:
    """Call at the end of a public module. `lazy` maps a name to "module" or "module:attribute", loaded on first use."""
    members, lazy = vars(sys.modules[module_name]), lazy or {}

    def __dir__() -> list[str]:
        return sorted({*members, *lazy})

    def __getattr__(name: str) -> Any:
        if name not in lazy:
            from minigraph.compat.missing import missing

            raise missing(module_name, name, [*members.get("__all__", members), *lazy])
        module, _, attribute = lazy[name].partition(":")
        members[name] = getattr(import_module(module), attribute) if attribute else import_module(module)
        return members[name]

    members.update(__dir__=__dir__, __getattr__=__getattr__)


@contextmanager
def own_package(name: str) -> Iterator[None]:
    """In this block `name` is the package beside minigraph, even if the script has a module of that name."""
    ours, usual = PathFinder.find_spec(name, [dirname(dirname(__file__))]), find_spec(name)
    if not (ours and ours.loader) or (usual and realpath(str(usual.origin)) == realpath(str(ours.origin))):
        yield
        return

    def unload() -> dict[str, Any]:
        return {key: sys.modules.pop(key) for key in list(sys.modules) if key.partition(".")[0] == name}

    theirs = unload()
    try:
        sys.modules[name] = module_from_spec(ours)
        ours.loader.exec_module(sys.modules[name])
        yield
    finally:
        unload()
        sys.modules.update(theirs)


def table(homes: Mapping[str, str]) -> dict[str, str]:
    """Spell out {"ops.linalg": "svd inv=matrix_inverse"} for `publish`. The home "" is minigraph itself."""
    return {
        word.partition("=")[0]: f"minigraph.{home}".rstrip(".") + ":" + word.rpartition("=")[2]
        for home, words in homes.items()
        for word in words.split()
    }

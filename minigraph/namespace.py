"""What every public module does about a name that it has not loaded yet, or does not have."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from os.path import dirname, realpath
from typing import Any

from minigraph.missing import missing


def publish(module_name: str, lazy: Mapping[str, Sequence[str]] | None = None, shown_as: str = "") -> None:
    """Call at the end of a public module. `lazy` lists, by module, the names to import from it on first use."""
    members = vars(sys.modules[module_name])
    homes = {name: home for home, names in (lazy or {}).items() for name in names}

    def __dir__() -> list[str]:
        return sorted({*members, *homes})

    def __getattr__(name: str) -> Any:
        if name not in homes:
            raise missing(
                shown_as or module_name.replace(".compat.contrib", ".contrib"), name, [*members["__all__"], *homes]
            )
        home = import_module(homes[name])
        members[name] = vars(home)[name] if name in vars(home) else import_module(f"{homes[name]}.{name}")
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

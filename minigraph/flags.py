"""`tf.flags`: command-line options. They are absl's, but are parsed when the first one is read."""

import sys
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

import absl.logging  # noqa: F401, it defines flags, and would fail if a script had taken one's name by then
from absl import flags as absl_flags

from minigraph.namespace import publish
from minigraph.shell import ipython

_OLD_KEYWORDS = {"flag_name": "name", "default_value": "default", "docstring": "help"}

absl_flags.disclaim_key_flags()  # so --help lists a flag under the script that defined it, not under this file


def in_notebook() -> bool:
    return hasattr(ipython(), "kernel")


def parse(argv: list[str] | None = None) -> list[str]:
    """Set the flags, and return the arguments that are not flags. A notebook's command line is only for its kernel."""
    return absl_flags.FLAGS(argv or (sys.argv[:1] if in_notebook() else sys.argv), known_only=True)


class _Flags:
    """Stands for absl's FLAGS, which refuses to give a value before it has parsed."""

    def __getattr__(self, name: str) -> Any:
        if name in absl_flags.FLAGS and not absl_flags.FLAGS.is_parsed():
            parse()
        return getattr(absl_flags.FLAGS, name)

    def __iter__(self) -> Iterator[str]:
        return iter(absl_flags.FLAGS)


# Python looks these up on the class, so __getattr__ does not see them.
for _name in ("call", "contains", "delattr", "dir", "getitem", "len", "setattr", "setitem", "str"):
    setattr(_Flags, f"__{_name}__", getattr(absl_flags.FLAGS, f"__{_name}__"))

FLAGS: Any = _Flags()


def _defining(define: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(define)
    def function(*args: Any, **kwargs: Any) -> Any:
        kwargs = {_OLD_KEYWORDS.get(key, key): value for key, value in kwargs.items()}
        name, values = args[0] if args else kwargs.get("name"), kwargs.get("flag_values", FLAGS)
        # A cell may be run again. And many scripts have a log_dir from before absl took that name.
        if name in values and (ipython() or values.find_module_defining_flag(name) == "absl.logging"):
            for spelling in filter(None, [name, values[name].short_name]):
                delattr(values, spelling)
        return define(*args, **kwargs)

    return function


DEFINE_string = _defining(absl_flags.DEFINE_string)
DEFINE_integer = _defining(absl_flags.DEFINE_integer)
DEFINE_float = _defining(absl_flags.DEFINE_float)
DEFINE_bool = DEFINE_boolean = _defining(absl_flags.DEFINE_boolean)
DEFINE_enum = _defining(absl_flags.DEFINE_enum)
DEFINE_list = _defining(absl_flags.DEFINE_list)
DEFINE_multi_string = _defining(absl_flags.DEFINE_multi_string)
DEFINE_multi_integer = _defining(absl_flags.DEFINE_multi_integer)
DEFINE_multi_float = _defining(absl_flags.DEFINE_multi_float)

__all__ = list(absl_flags.__all__)

publish(__name__, {"absl.flags": __all__})

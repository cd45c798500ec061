"""`arg_scope`: keyword arguments given once, for all the calls of some functions in a block."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

Scope = dict[Any, dict[str, Any]]  # each function's arguments
P = ParamSpec("P")
R = TypeVar("R")

_current: ContextVar[Scope] = ContextVar("arg_scope")


def add_arg_scope(func: Callable[P, R]) -> Callable[P, R]:
    """A decorator that lets `arg_scope` supply a function's arguments."""

    @wraps(func)
    def scoped(*args: P.args, **kwargs: P.kwargs) -> R:
        defaults: Any = _current.get({}).get(func, {})
        return func(*args, **(defaults | kwargs))

    vars(scoped)["_arg_scope_key"] = func  # a bound method and a further decorator pass this on
    return scoped


@contextmanager
def arg_scope(list_ops_or_scope: Any, **kwargs: Any) -> Iterator[Scope]:
    """Give a list of functions these defaults, on top of those in force. Or go back into a scope that this gave."""
    if isinstance(list_ops_or_scope, dict):
        if kwargs:
            raise ValueError("An arg_scope that is used again takes no more arguments. Open another inside it.")
        scope = dict(list_ops_or_scope)
    elif isinstance(list_ops_or_scope, list | tuple):
        scope = dict(_current.get({}))
        for function in list_ops_or_scope:
            if not hasattr(function, "_arg_scope_key"):
                raise ValueError(f"{getattr(function, '__name__', function)} is not decorated with @add_arg_scope.")
            scope[function._arg_scope_key] = scope.get(function._arg_scope_key, {}) | kwargs
    else:
        raise TypeError(f"arg_scope takes a list of functions, or an earlier scope, not {list_ops_or_scope!r}.")
    token = _current.set(scope)
    try:
        yield scope
    finally:
        _current.reset(token)

"""A `multiprocessing` worker that is not forked from the script starts as a new Python. Set it up like its parent."""

from collections.abc import Callable
from functools import cache
from typing import Any

# multiprocessing imports one of these just before it starts such a worker.
STARTERS = {f"multiprocessing.popen_{method}" for method in ("spawn_posix", "spawn_win32", "forkserver")}


@cache
def send_to_each(setup: Callable[[], list[Callable[[], None]]]) -> None:
    """Have each new worker call the functions that `setup` lists, before it imports the script."""
    import multiprocessing
    from multiprocessing import spawn

    usual = spawn.get_preparation_data

    def with_setup(name: str) -> dict[str, Any]:
        return {**usual(name), "minigraph": [_CalledOnArrival(function) for function in setup()]}

    spawn.get_preparation_data = with_setup
    if "forkserver" in multiprocessing.get_all_start_methods():
        multiprocessing.set_forkserver_preload(["minigraph"])  # not the script: the server itself gets no setup


class _CalledOnArrival:
    def __init__(self, function: Callable[[], None]) -> None:
        self.function = function

    def __reduce__(self) -> tuple[Callable[[], None], tuple[()]]:
        return self.function, ()

"""Run a script as `python script.py` would, with `tensorflow` meaning minigraph."""

import builtins
import os
import sys
from collections.abc import Sequence
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from minigraph.compat import alias
from minigraph.compat.alias import old_numpy


def run_script(path: str, args: Sequence[str]) -> int:
    """Run the script at `path` as this process's main program, and return its exit status.

    `sys.argv`, `sys.path` and `__main__` stay the script's afterwards, because its threads and `atexit`
    handlers still need them. A BaseException of the caller's own passes through, as a way to stop the script.
    """
    file = Path(path).absolute()
    if file.suffix == ".ipynb":  # its JSON is valid Python, and would do nothing
        print(f"minigraph: {path} is a notebook. Open it, and run %load_ext minigraph first.", file=sys.stderr)
        return 2
    try:
        source = file.read_bytes()
    except OSError as error:
        print(f"minigraph: cannot open {path}: {error.strerror}", file=sys.stderr)
        return 2
    alias.install()
    old_numpy.restore()
    sys.argv = [os.fspath(path), *args]
    _import_from_beside(file)
    main = sys.modules["__main__"] = ModuleType("__main__")
    loader = SourceFileLoader("__main__", str(file))
    vars(main).update(__file__=str(file), __cached__=None, __loader__=loader, __builtins__=builtins)
    try:
        exec(compile(source, str(file), "exec", dont_inherit=True), vars(main))
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return int(stop.code or 0)
        print(stop.code, file=sys.stderr)
        return 1
    except (Exception, KeyboardInterrupt) as error:
        old_numpy.explain(error)
        from_script = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(from_script), from_script)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0


def _import_from_beside(script: Path) -> None:
    """Put the script's folder where Python put the launcher's."""
    if sys.flags.safe_path:
        return
    sys.path[0] = str(script.resolve().parent)
    # In a checkout that is not installed, the entry just replaced was the way to `optim`.
    home = str(Path(__file__).parents[3])
    if home not in sys.path:
        sys.path.append(home)

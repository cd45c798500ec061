"""The debugger of an editor, which takes the place of pdb while it is attached."""

import sys
from typing import Any

from minigraph.shell import ipython


def attached_editor() -> Any:
    """pydevd, if someone is at its other end. It is the debugger inside debugpy, and so in VS Code and JupyterLab."""
    pydevd = sys.modules.get("pydevd")
    debugger = pydevd and pydevd.get_global_debugger()
    if not debugger:
        return None
    if getattr(debugger, "is_attached", lambda: True)():  # PyCharm's cannot say
        return pydevd
    # It outlives the editor's connection, and a stop in it would wait for ever. So make way for pdb.
    sys.modules["pydevd_tracing"].restore_sys_set_trace_func()  # or else it warns when pdb starts
    if shell := ipython():
        shell.events.register("pre_run_cell", _trace_again)
    return None


def _trace_again(cell: object) -> None:
    """pdb takes the trace function, and without it the editor would come back to breakpoints that do nothing."""
    if editor := attached_editor():
        editor.get_global_debugger().enable_tracing()

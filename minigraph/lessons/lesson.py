"""A lesson's command line, and where its figures go."""

import argparse
import os
import sys
import tempfile
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from minigraph.compat.alias.console import escape_what_stdout_lacks
from minigraph.lessons.extra import require

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Large enough to read from the back of a room, in colours that colour-blind readers can tell apart.
_SLIDE_STYLE: dict[Any, Any] = {
    "font.size": 15,
    "axes.titlesize": 16,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": "cycler(color=['#0072B2', '#D55E00', '#009E73', '#CC79A7', '#E69F00', '#56B4E9'])",
    "legend.fontsize": 13,
    "legend.frameon": False,
    "lines.linewidth": 2.5,
}


class Lesson:
    """Reads the options of the script that creates it, and shows or saves that script's figures.

    `extra_options` maps each further option to the arguments of `argparse`'s `add_argument`.
    """

    def __init__(self, name: str, **extra_options: dict[str, Any]) -> None:
        self.name = name
        escape_what_stdout_lacks()
        parser = argparse.ArgumentParser(description=f"The {name} lesson of minigraph.")
        parser.add_argument("--out", metavar="DIR", help="save figures and event files here, and open no window")
        for option, settings in extra_options.items():
            parser.add_argument(f"--{option}", **settings)
        # In a notebook the caller is a cell, and the command line is the kernel's.
        is_program = Path(sys._getframe(1).f_code.co_filename).name == Path(sys.argv[0]).name
        self.options = parser.parse_args(sys.argv[1:] if is_program else [])

    @cached_property
    def folder(self) -> Path:
        """Where files are saved: `--out`, or else `minigraph-output` in the current folder, if that is writable."""
        if self.options.out is None and not os.access(".", os.W_OK):
            return Path(tempfile.mkdtemp(prefix="minigraph-output-"))
        folder = Path(self.options.out or "minigraph-output").expanduser().absolute()
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SystemExit(f"Cannot make the folder {folder}: {error.strerror}. Choose another with --out.") from None
        return folder

    def drawing_path(self, file_name: str) -> Path:
        """Where to save a picture of a graph, or a page. Both need Graphviz."""
        require("pygraphviz")
        return self.folder / file_name

    def subplots(self, columns: int = 1, **options: Any) -> tuple["Figure", Any]:
        """`pyplot.subplots` for one row of plots, in the size and style of a lecture slide."""
        require("matplotlib")
        import matplotlib.pyplot as plt

        plt.rcParams.update(_SLIDE_STYLE)
        # Fixed margins, because an automatic layout draws the figure twice.
        width = 9.6 if columns == 1 else 12.8
        margins = {"left": 1.2 / width, "right": 0.98, "bottom": 0.13, "top": 0.91, "wspace": 0.14 * columns}
        figure, axes = plt.subplots(1, columns, **{"figsize": (width, 5.4), "gridspec_kw": margins, **options})
        return figure, axes

    def show(self, figure: "Figure", suffix: str = "") -> None:
        """Open the figure in a window or a notebook. With `--out`, or with no display, save it and print its path."""
        import matplotlib.pyplot as plt
        from matplotlib.backends.registry import BackendFilter, backend_registry

        files_only = backend_registry.list_builtin(BackendFilter.NON_INTERACTIVE)  # type: ignore[no-untyped-call]
        if self.options.out is None and plt.get_backend().lower() not in files_only:
            plt.show()
            return
        path = self.folder / f"{self.name}{suffix and '_'}{suffix}.png"
        figure.savefig(path, dpi=125, pil_kwargs={"compress_level": 3})
        plt.close(figure)
        print(f"Saved {path}")

"""`tf.app`: start a script's `main` once its flags are parsed."""

import sys
from collections.abc import Callable
from typing import Any

import absl.app

from minigraph import flags
from minigraph.namespace import publish

__all__ = ["flags", "run"]


def run(main: Callable[[list[str]], Any] | None = None, argv: list[str] | None = None) -> None:
    """Call `main` with the arguments that are not flags, and exit with its result. A notebook carries on."""
    main = main or sys.modules["__main__"].main
    if flags.in_notebook():
        if status := main(flags.parse(argv)):
            sys.exit(status)
    else:
        absl.app.run(main, argv, flags_parser=flags.parse)


publish(__name__)

"""A console that lacks a character is no reason for a command or a lesson to stop."""

import codecs
import io
import sys
from typing import Any


def escape_what_stdout_lacks() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors in ("strict", "surrogateescape"):
        codecs.register_error("minigraph.escape", _escape)
        sys.stdout.reconfigure(errors="minigraph.escape")


def _escape(error: Any) -> tuple[str | bytes, int]:
    try:  # in the C locale, a file name gets its own bytes back
        return codecs.lookup_error("surrogateescape")(error)
    except UnicodeError:
        return codecs.backslashreplace_errors(error)

"""A console that lacks a character is no reason for a command or a lesson to stop."""

import io
import sys


def escape_what_stdout_lacks() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a notebook's is not
        sys.stdout.reconfigure(errors="backslashreplace")

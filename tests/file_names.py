"""File names beyond ASCII, which in the C locale Python can spell only as escaped bytes."""

import os
import sys

import pytest

needs_utf8_names = pytest.mark.skipif(sys.getfilesystemencoding() != "utf-8", reason="file names are not UTF-8")


def on_disk(name):
    return os.fsdecode(name.encode())

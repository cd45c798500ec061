"""What lets old scripts run unchanged. It is also `tf.compat`."""

import numbers
import os
import sys
from typing import Any

from minigraph.namespace import publish

v1: Any = sys.modules["minigraph"]

__all__ = [
    "as_bytes", "as_str", "as_str_any", "as_text", "bytes_or_text_types", "integral_types", "path_to_str",
    "real_types", "v1",
]  # fmt: skip

bytes_or_text_types, integral_types, real_types = (bytes, str), (numbers.Integral,), (numbers.Real,)


def as_bytes(bytes_or_text: bytes | bytearray | str, encoding: str = "utf-8") -> bytes:
    """Text encoded, and bytes as they are."""
    if isinstance(bytes_or_text, bytes | bytearray):
        return bytes(bytes_or_text)
    return as_text(bytes_or_text).encode(encoding)


def as_text(bytes_or_text: bytes | str, encoding: str = "utf-8") -> str:
    """Bytes decoded, and text as it is."""
    return bytes_or_text if isinstance(bytes_or_text, str) else str(bytes_or_text, encoding)


as_str = as_text


def as_str_any(value: Any) -> str:
    """Like str, but bytes are decoded."""
    return as_text(value) if isinstance(value, bytes) else str(value)


def path_to_str(path: Any) -> Any:
    """A path object as text, and anything else as it is."""
    return as_str_any(os.fspath(path)) if isinstance(path, os.PathLike) else path


publish(__name__)

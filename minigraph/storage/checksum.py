"""The checksum in TensorFlow's files."""

from typing import Any

import google_crc32c


def masked_crc(*chunks: Any) -> int:
    """The masked CRC-32C of the chunks, end to end. Each is bytes or a C-contiguous array, and is not copied."""
    crc = 0
    for chunk in chunks:
        crc = google_crc32c.extend(crc, chunk)
    # The mask is a rotation and an offset, since a plain CRC is weak on data that holds CRCs of its own.
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF

"""The framing of an event file. A record is a length and then that many bytes, each followed by a checksum."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

from minigraph.storage.checksum import masked_crc


def frame(data: bytes) -> bytes:
    return b"".join((_header(len(data)), data, _checksum(data)))


def read(file: BinaryIO, size: int) -> Iterator[bytes]:
    """The records in the first `size` bytes of a file. Damage raises ValueError."""
    # A last record that is cut short is still being written, or its writer was killed.
    while len(header := file.read(12)) == 12:
        length = int.from_bytes(header[:8], "little")
        if header != _header(length):
            raise ValueError(f"the length at byte {file.tell() - 12} fails its checksum")
        if file.tell() + length + 4 > size:
            return
        data = file.read(length)
        if file.read(4) != _checksum(data):
            raise ValueError(f"the record that ends at byte {file.tell()} fails its checksum")
        yield data


def _header(length: int) -> bytes:
    packed = struct.pack("<Q", length)
    return packed + _checksum(packed)


def _checksum(data: bytes) -> bytes:
    return struct.pack("<I", masked_crc(data))

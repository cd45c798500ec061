"""The framing of an event file. A record is a length and then that many bytes, each followed by a checksum."""

import functools
import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

_BLOCK = 128  # bytes that one table lookup per byte reduces to a word
_CHUNK = 512 * _BLOCK  # bytes given to NumPy at once, to bound its temporaries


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


@functools.lru_cache(maxsize=256)  # a training loop writes the same few lengths again and again
def _header(length: int) -> bytes:
    packed = struct.pack("<Q", length)
    return packed + _checksum(packed)


def _checksum(data: bytes) -> bytes:
    crc = crc32c(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def _remainders() -> NDArray[np.uint32]:
    """table[i, b] is the CRC remainder of a block that is all zeros but for byte b at position i."""
    row = np.arange(256, dtype=np.uint32)
    for _ in range(8):
        row = (row >> 1) ^ (row & 1) * np.uint32(0x82F63B78)
    rows = [row]
    for _ in range(_BLOCK - 1):
        rows.append(row[rows[-1] & 255] ^ (rows[-1] >> 8))
    return np.stack(rows[::-1])


_TABLE = _remainders()
_ROW_STARTS = np.arange(_BLOCK) * 256
_FIRST, _SECOND, _THIRD, _FOURTH, _LAST = _TABLE[[0, 1, 2, 3, -1]].tolist()


def crc32c(data: bytes) -> int:
    """CRC-32C, which zlib lacks. tensorboardX's goes byte by byte, and would take longer than a training step.

    A CRC is linear, so a block's remainder is the XOR of its bytes' remainders, which NumPy can look up all at once.
    """
    crc = 0xFFFFFFFF
    odd_bytes = len(data) % _BLOCK
    for byte in data[:odd_bytes]:
        crc = _LAST[(crc ^ byte) & 255] ^ (crc >> 8)
    for start in range(odd_bytes, len(data), _CHUNK):
        blocks = np.frombuffer(data[start : start + _CHUNK], np.uint8).reshape(-1, _BLOCK)
        for remainder in np.bitwise_xor.reduce(_TABLE.take(blocks + _ROW_STARTS), axis=1).tolist():
            # What came before acts as if it were XORed into the block's first four bytes.
            crc = remainder ^ _FIRST[crc & 255] ^ _SECOND[crc >> 8 & 255] ^ _THIRD[crc >> 16 & 255] ^ _FOURTH[crc >> 24]
    return crc ^ 0xFFFFFFFF

"""LevelDB's table of sorted keys and their values, which is what a checkpoint's .index file is.

The rows are in blocks. A last block has a row for each of those, saying where it is, and a footer says where that is.
Reading bad bytes raises ValueError or IndexError.
"""

import struct
from collections.abc import Iterator

from minigraph.storage.checksum import masked_crc

MAGIC = bytes.fromhex("57fb808b247547db")
_FOOTER_SIZE, _TRAILER_SIZE = 48, 5
_ROWS_PER_BLOCK = 1000
_LONGEST_NAME = 1 << 16
_MOST_UNPACKED = 1 << 20  # TensorFlow ends a block once it has 256 KB

Row = tuple[bytes, bytes]


def varint(number: int) -> bytes:
    """Seven bits to a byte, lowest first. The eighth says that more follow."""
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def read_varints(data: bytes, place: int, count: int) -> tuple[list[int], int]:
    """The numbers that start at `place`, and the place after them."""
    numbers = []
    for _ in range(count):
        number = shift = 0
        while (byte := data[place]) > 127:
            number, shift, place = number | (byte & 127) << shift, shift + 7, place + 1
            if shift > 63:
                raise ValueError("a number has no end")
        numbers.append(number | byte << shift)
        place += 1
    return numbers, place


def encode(rows: list[Row]) -> bytes:
    table = bytearray()

    def add_block(rows: list[Row]) -> bytes:
        block, starts = bytearray(), []
        for key, value in rows:
            starts.append(len(block))
            block += varint(0) + varint(len(key)) + varint(len(value)) + key + value  # 0 bytes shared with the last key
        starts = starts or [0]
        block += struct.pack(f"<{len(starts) + 1}I", *starts, len(starts))
        handle = varint(len(table)) + varint(len(block))
        table.extend(block + struct.pack("<BI", 0, masked_crc(block, b"\0")))  # 0 for no compression
        return handle

    rows = sorted(rows)
    blocks = [rows[start : start + _ROWS_PER_BLOCK] for start in range(0, len(rows), _ROWS_PER_BLOCK)]
    handles = [(block[-1][0], add_block(block)) for block in blocks]
    footer = add_block([]) + add_block(handles)
    return bytes(table) + footer.ljust(_FOOTER_SIZE - len(MAGIC), b"\0") + MAGIC


def decode(table: bytes) -> Iterator[Row]:
    if len(table) < _FOOTER_SIZE or not table.endswith(MAGIC):
        raise ValueError("it does not end as an index does")
    (_, _, start, size), _ = read_varints(table, len(table) - _FOOTER_SIZE, 4)
    end, last_key, room = 0, None, 64 * len(table)  # keys share bytes, so a small file could spell out gigabytes
    for _, handle in _rows(_block(table, start, size)):
        (start, size), _ = read_varints(handle, 0, 2)
        if start < end:
            raise ValueError("its blocks overlap")
        end = start + size + _TRAILER_SIZE
        for key, value in _rows(_block(table, start, size)):
            room -= len(key) + len(value)
            if room < 0 or (last_key is not None and key <= last_key):
                raise ValueError("its names are out of order, or too long")
            last_key = key
            yield key, value


def _block(table: bytes, start: int, size: int) -> bytes:
    end = start + size
    if end + _TRAILER_SIZE > len(table):
        raise ValueError("a block lies beyond its end")
    compression, checksum = struct.unpack_from("<BI", table, end)
    if compression > 1 or checksum != masked_crc(table[start : end + 1]):
        raise ValueError("a block fails its checksum")
    return _unsnappy(table[start:end]) if compression else table[start:end]


def _rows(block: bytes) -> Iterator[Row]:
    end = len(block) - 4 * (int.from_bytes(block[-4:], "little") + 1)  # what follows the rows only serves searches
    place, key = 0, b""
    while place != end:
        shared, new, size, start = block[place], block[place + 1], block[place + 2], place + 3
        if shared | new | size > 127:  # or else each varint is just its byte
            (shared, new, size), start = read_varints(block, place, 3)
        place = start + new + size
        if shared > len(key) or place > end or shared > _LONGEST_NAME:
            raise ValueError("a row does not fit its block")
        key = key[:shared] + block[start : start + new]
        yield key, block[start + new : place]


def _unsnappy(packed: bytes) -> bytes:
    """Undo Snappy, which TensorFlow used before 1.2. Each piece is new bytes, or a repeat of earlier ones."""
    (size,), place = read_varints(packed, 0, 1)
    if size > _MOST_UNPACKED:
        raise ValueError(f"a compressed block claims {size} bytes")
    block = bytearray()
    while place < len(packed) and len(block) <= size:
        high, kind = divmod(packed[place], 4)
        width = (max(high - 59, 0), 1, 2, 4)[kind]
        number = int.from_bytes(packed[place + 1 : place + 1 + width], "little")
        place += 1 + width
        if kind == 0:
            length = (number if width else high) + 1
            block += packed[place : place + length]
            place += length
        else:
            length, distance = (high % 8 + 4, high // 8 * 256 + number) if kind == 1 else (high + 1, number)
            if not 0 < distance <= len(block):
                raise ValueError("a compressed block repeats bytes that it does not have")
            start = len(block) - distance
            block += (block[start : start + length] * (length // distance + 1))[:length]  # it may repeat itself
    if len(block) != size or place != len(packed):
        raise ValueError("a compressed block is not as long as it claims")
    return bytes(block)

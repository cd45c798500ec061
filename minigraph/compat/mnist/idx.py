"""Read idx files, MNIST's format: 00 00 08, the rank, each size as a big-endian uint32, and then the bytes."""

import gzip
import math
import struct
import zlib
from typing import IO

import numpy as np
from numpy.typing import NDArray

MAX_BYTES = 2**30  # over twenty times MNIST's largest file, unpacked
_CHUNK = 2**20


def read_idx(file: IO[bytes], rank: int, name: str) -> NDArray[np.uint8]:
    """The array in an open idx file, gzipped or not. Damage raises a ValueError that names the file."""
    is_gzipped = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    try:
        return _parse(gzip.GzipFile(fileobj=file, mode="rb") if is_gzipped else file, rank)
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{name} is not a usable idx file: {error}. Replace it with a fresh copy.") from None


def _parse(stream: IO[bytes] | gzip.GzipFile, rank: int) -> NDArray[np.uint8]:
    magic = bytes([0, 0, 8, rank])
    header = stream.read(4 + 4 * rank)
    if len(header) < 4 + 4 * rank:
        raise ValueError("it is too short to hold a header")
    if header[:4] != magic:
        raise ValueError(f"it starts with the bytes {header[:4].hex(' ')}, where {magic.hex(' ')} was expected")
    shape = struct.unpack(f">{rank}I", header[4:])
    size = math.prod(shape)
    if not 0 < size <= MAX_BYTES:
        raise ValueError(f"its header gives the shape {shape}, which is empty or over the limit of 1 GiB")
    # Grow with the data that is really there, because the header may be wrong.
    # Asking for a byte too many finds a surplus, and makes gzip check its checksum.
    data = bytearray()
    while chunk := stream.read(min(_CHUNK, size + 1 - len(data))):
        data += chunk
    if len(data) != size:
        found = "more" if len(data) > size else f"only {len(data)}"
        raise ValueError(f"its header promises {size} bytes, for the shape {shape}, but it holds {found}")
    return np.frombuffer(data, np.uint8).reshape(shape)

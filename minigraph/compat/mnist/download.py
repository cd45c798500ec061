"""Download into memory, with progress and a time-out."""

import sys
import urllib.request
from http.client import HTTPException

TIMEOUT_SECONDS = 20.0


def fetch(url: str, max_bytes: int) -> bytes:
    """The body at `url`. Every kind of failure raises OSError."""
    body = bytearray()
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            length = response.headers.get("Content-Length")
            total = f" of {int(length) / 1e6:.1f}" if length else ""
            while chunk := response.read(2**19):
                body += chunk
                if len(body) > max_bytes:
                    raise OSError(f"the server sent more than {max_bytes} bytes")
                print(f"\rDownloading {url}: {len(body) / 1e6:.1f}{total} MB", end="", file=sys.stderr, flush=True)
    except (HTTPException, ValueError) as error:
        raise OSError(repr(error)) from error
    finally:
        if body:
            print(file=sys.stderr)
    if length and len(body) != int(length):
        raise OSError(f"the connection closed after {len(body)} of {length} bytes")
    return bytes(body)

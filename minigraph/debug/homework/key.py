"""The key at the end of a sheet, which is all that the grader needs: the solution, and which gradients are blank.

It is compressed, so that nobody sees the answer by accident. That is no defence against someone who looks for it.
"""

import base64
import json
import textwrap
import zlib
from typing import NamedTuple

FORMAT = 1


class Key(NamedTuple):
    solution: str
    blanks: list[str]
    given: list[str]  # the statements that the sheet came with

    def sealed(self) -> str:
        packed = zlib.compress(json.dumps({"format": FORMAT, **self._asdict()}).encode(), 9)
        return "\n".join(textwrap.wrap(base64.b64encode(packed).decode(), 116))


def unsealed(text: str) -> Key:
    try:
        fields = json.loads(zlib.decompress(base64.b64decode(text)))
    except (ValueError, zlib.error):
        raise ValueError("The GRADER_KEY at its end has been changed. Copy it back from a fresh sheet.") from None
    if fields.pop("format") != FORMAT:
        raise ValueError("A later minigraph wrote this sheet. Upgrade to grade it.")
    return Key(**fields)

"""Numbers as spreadsheets write them: 1234.5, 1,234.5, 1.234,5, 1 234,5, $12 or 12 %."""

import re

_LIMIT = 1e100  # so that sums of squares stay finite
_UNIT = re.compile(r"^[$€£¥]\s*|(?<=^-)[$€£¥]|\s*([$€£¥%]|kr)$")


def _pattern(point: str, group: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group}\s'’]\d{{3}})+)"
    return re.compile(rf"[-+]?({whole}([{point}]\d*)?|[{point}]\d+)([eE][-+]?\d+)?")


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_GROUPING = {".": re.compile(r"[,\s'’]"), ",": re.compile(r"[.\s'’]")}


def parse_number(cell: str, decimal: str) -> float | None:
    """The cell's value where `decimal` is the decimal mark, or None if it is not then a number."""
    text = _UNIT.sub("", cell.replace("−", "-"))
    if not _PATTERNS[decimal].fullmatch(text):
        return None
    value = float(_GROUPING[decimal].sub("", text).replace(",", "."))
    return value if abs(value) < _LIMIT else None


def is_number(cell: str) -> bool:
    return parse_number(cell, ".") is not None or parse_number(cell, ",") is not None

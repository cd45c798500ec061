"""What a cell holds: a name, or a number as spreadsheets write it (1234.5, 1,234.5, 1.234,5, 1 234,5, $12, 12 %)."""

import re

_LIMIT = 1e100  # so that sums of squares stay finite
_UNIT = r"^[$€£¥]\s*|(?<=^-)[$€£¥]|\s*([$€£¥%]|kr)$"
_NO_VALUE = {"na", "n/a", "nan", "null", "none", "inf"}


def parse_number(cell: str, decimal: str) -> float | None:
    """The cell's value where `decimal` is the decimal mark, or None if it is not then a number."""
    text = re.sub(_UNIT, "", cell.replace("−", "-"))
    separator = r"[,\s'’]" if decimal == "." else r"[.\s'’]"
    whole = rf"(\d+|[1-9]\d?\d?({separator}\d\d\d)+)"
    if not re.fullmatch(rf"[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?", text):
        return None
    value = float(re.sub(separator, "", text).replace(",", "."))
    return value if abs(value) < _LIMIT else None


def is_number(cell: str) -> bool:
    return parse_number(cell, ".") is not None or parse_number(cell, ",") is not None


def is_name(cell: str) -> bool:
    """Whether a cell reads as words, and not as a mistyped or missing number."""
    letters, digits = sum(map(str.isalpha, cell)), sum(map(str.isdigit, cell))
    return cell.lower().lstrip("#-") not in _NO_VALUE and (cell[:1].isalpha() or letters > digits)

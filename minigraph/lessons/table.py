"""Read two columns of numbers from a user's CSV file. A row is read, refused or reported as skipped, never lost."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minigraph.lessons.cells import is_number, parse_number
from minigraph.lessons.extra import require

_NO_VALUE = {"na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf"}


class Columns(NamedTuple):
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    x_name: str
    y_name: str


class _Row(NamedTuple):
    line: int
    cells: list[str]  # stripped, without the empty ones at the end

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_columns(path: str | Path, columns: Sequence[str] | None = None, decimal: str | None = None) -> Columns:
    """Two columns, each chosen by its header or its position from 1. By default, the only two that hold numbers.

    Lines that are not data, such as a title, are printed. A file that cannot be read ends the lesson with the reason.
    """
    try:
        rows, delimiter = _read_rows(Path(path).expanduser())
        header, data = _split(rows, columns or ["x", "y"])
        chosen = _choose(header, data, columns)
        names = [header.cell(column) or f"column {column + 1}" for column in chosen]
        values = _parse(data, chosen, names, decimal, delimiter)
        if np.ptp(values[0]) == 0:
            raise ValueError(f"a line needs two different values of {names[0]}, but there is only {values[0, 0]:g}")
    except (OSError, ValueError, csv.Error) as error:
        raise SystemExit(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    used = {row.line for row in [header, *data]}
    for row in rows:
        if row.line not in used:
            print(f"Skipped line {row.line}, which is not data: {delimiter.join(row.cells)!r}")
    return Columns(values[0], values[1], names[0], names[1])


def _read_rows(path: Path) -> tuple[list[_Row], str]:
    """The rows that are not blank, and their delimiter."""
    require("chardet")
    import chardet

    encoding = chardet.detect(path.read_bytes())["encoding"]
    if encoding is None:
        raise ValueError("this is not a text file. In a spreadsheet, save it as CSV")
    text = path.read_text(encoding)
    delimiter = _find_delimiter(text)
    if delimiter == " ":
        text = re.sub(r"(?m)^ +", "", text)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    for record in reader:
        cells = [cell.strip() for cell in record]
        while cells and not cells[-1]:
            cells.pop()
        if any(sum(map(is_number, part.split(delimiter))) >= 2 for cell in cells for part in cell.split("\n")[1:]):
            raise ValueError(f'a " on line {line} is not closed, and so takes in the rows below it')
        if cells:
            rows.append(_Row(line, cells))
        line = reader.line_num + 1
    return rows, delimiter


def _find_delimiter(text: str) -> str:
    """Judge by the lines like data, not by titles. A comma comes last, since it may be a decimal mark."""
    like_data = [line for line in text.split("\n") if re.search(r"\d\D+\d", line)][-100:]
    lines = [re.sub(r'"[^"]*"', "0", line).strip(" ") for line in like_data]

    def most_lines_have(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in lines) > len(lines)

    if marks := [mark for mark in ";\t|" if most_lines_have(re.escape(mark))]:
        return max(marks, key=lambda mark: sum(is_number(cell.strip()) for line in lines for cell in line.split(mark)))
    return " " if most_lines_have(r"^[-+]?[\d.]+(,\d+)?([eE][-+]?\d+)? +[-+.\d]") else ","


def _is_name(cell: str) -> bool:
    """Whether a cell reads as words, and not as a mistyped or missing number."""
    letters, digits = sum(map(str.isalpha, cell)), sum(map(str.isdigit, cell))
    return cell.lower() not in _NO_VALUE and (cell[:1].isalpha() or letters > digits)


def _split(rows: list[_Row], likely_names: Sequence[str]) -> tuple[_Row, list[_Row]]:
    """The header, which may be empty, and the data. That leaves titles, comments and notes under the table."""

    def has_number(row: _Row) -> bool:
        return any(map(is_number, row.cells))

    def is_note(row: _Row) -> bool:
        return any(map(_is_name, row.cells)) and not has_number(row)

    rows = [row for row in rows if not re.match(r"#( |$)|```", row.cells[0])]
    pairs = [i for i, row in enumerate(rows) if sum(map(is_number, row.cells)) >= 2]
    if not pairs:
        raise ValueError("no row has two numbers in it. Separate the columns with commas, semicolons or tabs")
    usual_width = Counter(len(rows[i].cells) for i in pairs).most_common(1)[0][0]
    first = next(i for i in pairs if len(rows[i].cells) == usual_width)  # a title can hold numbers too
    numeric = [column for column, cell in enumerate(rows[first].cells) if is_number(cell)]
    headers = [
        i
        for i, row in enumerate(rows[:first])
        if not has_number(row) and sum(_is_name(row.cell(column)) for column in numeric) >= 2
    ]
    named = [i for i in headers if {name.lower() for name in likely_names} <= set(map(str.lower, rows[i].cells))]
    headers = named or headers
    # Under a header, every row must be data. Without one, the data starts where the words end.
    start = headers[-1] + 1 if headers else next(i for i, row in enumerate(rows) if i == first or not is_note(row))
    stop = len(rows)
    while len(rows[stop - 1].cells) == 1 and " " in rows[stop - 1].cells[0] and is_note(rows[stop - 1]):
        stop -= 1
    header, data = rows[headers[-1]] if headers else _Row(0, []), rows[start:stop]
    width = len(header.cells) or usual_width
    for row in data:
        if len(row.cells) > width:
            raise ValueError(
                f"line {row.line} has {len(row.cells)} cells, {row.cells}, but the table has {width} columns. "
                "Numbers with a decimal comma need quotes around them, or semicolons between them"
            )
    if any(re.fullmatch(r"(?i)((grand )?totals?|sum|mean|average):?", cell) for cell in data[-1].cells):
        raise ValueError(f"line {data[-1].line} is a summary, {data[-1].cells}, not an observation. Delete it")
    return header, data


def _choose(header: _Row, data: list[_Row], wanted: Sequence[str] | None) -> list[int]:
    width = max(len(row.cells) for row in [header, *data])
    offer = ", ".join(f"{column + 1} ({header.cell(column) or data[0].cell(column)!r})" for column in range(width))

    def position(name: str) -> int:
        matches = [column for column, cell in enumerate(header.cells) if cell == name]
        matches = matches or [column for column, cell in enumerate(header.cells) if cell.lower() == name.lower()]
        matches = matches or [column for column in range(width) if str(column + 1) == name]
        if len(matches) != 1:
            raise ValueError(f"there is {'more than one' if matches else 'no'} column {name!r}. Choose from {offer}")
        return matches[0]

    if wanted:
        return [position(name) for name in wanted]
    numeric = [column for column in range(width) if any(is_number(row.cell(column)) for row in data)]
    if len(numeric) > 2 and header.cells and not header.cells[numeric[0]]:
        del numeric[0]  # the row numbers that pandas and R write, under an empty header
    if len(numeric) != 2:
        raise ValueError(f"{len(numeric)} columns hold numbers. Pick two with --columns X Y, from {offer}")
    return numeric[::-1] if [header.cell(column).lower() for column in numeric] == ["y", "x"] else numeric


def _parse(
    data: list[_Row], chosen: list[int], names: list[str], decimal: str | None, delimiter: str
) -> NDArray[np.float64]:
    """The chosen columns, with the one decimal mark that suits all of their cells."""
    cells = [row.cell(column) for row in data for column in chosen]

    def describe(index: int) -> str:
        return f"line {data[index // 2].line}, {names[index % 2]}: {cells[index]!r}"

    readings = {mark: [parse_number(cell, mark) for cell in cells] for mark in decimal or ".,"}
    mark = min(readings, key=lambda mark: readings[mark].count(None))
    values = readings[mark]
    if None in values:
        index = values.index(None)
        reason = f" when the decimal mark is {mark!r}" if is_number(cells[index]) else ""
        raise ValueError(f"{describe(index)} is not a number{reason}. Correct the cell or delete the row")
    other = readings.get(",", values)
    if None not in other and other != values:
        index = next(i for i, (one, another) in enumerate(zip(values, other)) if one != another)
        # 1.234 is taken at face value, except between semicolons, where the decimal comma is at home.
        if delimiter == ";" or any("," in cell for cell in cells):
            raise ValueError(
                f"{describe(index)} could be {values[index]:g} or {other[index]:g}. "
                "Give the decimal mark with --decimal . or --decimal ,"
            )
    return np.array(values, np.float64).reshape(-1, 2).T

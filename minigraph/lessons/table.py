"""Read two columns of numbers from a user's CSV file. A row is read, refused or reported as skipped, never lost."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minigraph.lessons.cells import is_name, is_number, parse_number
from minigraph.lessons.extra import require

Rows = dict[int, list[str]]  # the cells of each row, by its line number


class Columns(NamedTuple):
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    x_name: str
    y_name: str


def read_columns(path: str | Path, columns: Sequence[str] | None = None, decimal: str | None = None) -> Columns:
    """Two columns, each chosen by its header or its position from 1. By default, the only two that hold numbers.

    Lines that are not data, such as a title, are printed. A file that cannot be read ends the lesson with the reason.
    """
    require("chardet")
    import chardet

    try:
        file = Path(path).expanduser()
        text = file.read_text(chardet.detect(file.read_bytes())["encoding"] or "utf-8", errors="replace")
        delimiter = _find_delimiter(text)
        rows = _read_rows(text, delimiter)
        header_line, data = _find_table(rows)
        for line, cells in rows.items():
            if line != header_line and line not in data:
                print(f"Skipped line {line}, which is not data: {delimiter.join(cells)!r}")
        header, data = _square_up(rows.get(header_line, []), data)
        names = [cell or f"column {column + 1}" for column, cell in enumerate(header)]
        chosen = [_position(wanted, names) for wanted in columns] if columns else _numeric_pair(header, names, data)
        places = [(f"line {line}, {names[i]}", cells[i]) for line, cells in data.items() for i in chosen]
        x, y = np.reshape(_parse(places, decimal, delimiter), (-1, 2)).T
        x_name, y_name = (names[column] for column in chosen)
        if np.ptp(x) == 0:
            raise ValueError(f"a line needs two different values of {x_name}, but there is only {x[0]:g}")
    except (OSError, ValueError, csv.Error) as error:
        raise SystemExit(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    return Columns(x, y, x_name, y_name)


def _count_numbers(cells: list[str]) -> int:
    return sum(is_number(cell.strip()) for cell in cells)


def _find_delimiter(text: str) -> str:
    """The first that parts two numbers on most lines of data. A comma comes last: it may be a decimal mark."""
    lines = [line for line in re.sub(r'"[^"\n]*"', "0", text).split("\n") if re.search(r"\d\D+\d", line)][-100:]
    for delimiter in ";\t|":
        if sum(_count_numbers(line.split(delimiter)) >= 2 for line in lines) > len(lines) / 2:
            return delimiter
    spaced = [line for line in lines if re.match(r" *[-+]?[\d.]+(,\d+)?([eE][-+]?\d+)? +[-+.\d]", line)]
    return " " if len(spaced) > len(lines) / 2 else ","


def _read_rows(text: str, delimiter: str) -> Rows:
    """The rows that are not blank, without the empty cells at their ends."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows, line = {}, 1
    for record in reader:
        cells = [cell.strip() for cell in record]
        while cells and not cells[-1]:
            cells.pop()
        if any(_count_numbers(part.split(delimiter)) >= 2 for cell in cells for part in cell.split("\n")[1:]):
            raise ValueError(f'a " on line {line} is not closed, and so takes in the rows below it')
        if cells:
            rows[line] = cells
        line = reader.line_num + 1
    return rows


def _find_table(rows: Rows) -> tuple[int, Rows]:
    """The header's line, or 0, and the data. That leaves titles, comments and notes under the table."""
    rows = {line: cells for line, cells in rows.items() if not re.match(r"#( |$)|```", cells[0])}
    pairs = [line for line, cells in rows.items() if _count_numbers(cells) >= 2]
    if not pairs:
        raise ValueError("no row has two numbers in it. Save it as CSV, with commas, semicolons or tabs")
    width = mode(len(rows[line]) for line in pairs)
    first = next(line for line in pairs if len(rows[line]) == width)  # a title can hold numbers too
    words = {line for line, cells in rows.items() if any(map(is_name, cells)) and not _count_numbers(cells)}

    def names_two_columns(line: int) -> bool:
        return sum(is_name(above) and is_number(below) for above, below in zip(rows[line], rows[first])) >= 2

    header = max((line for line in words if line < first and names_two_columns(line)), default=0)
    # Under a header, every row must be data. Without one, the data starts where the words end.
    start = header + 1 if header else min(rows.keys() - words)
    sentences = {line for line in words if len(rows[line]) == 1 and " " in rows[line][0]}
    last = max(rows.keys() - sentences)
    if any(re.fullmatch(r"(?i)((grand )?totals?|sum|mean|average):?", cell) for cell in rows[last]):
        raise ValueError(f"line {last} is a summary, {rows[last]}, not an observation. Delete it")
    return header, {line: cells for line, cells in rows.items() if start <= line <= last}


def _square_up(header: list[str], data: Rows) -> tuple[list[str], Rows]:
    """Give the header and every row the same number of cells."""
    width = len(header) or mode(len(cells) for cells in data.values() if _count_numbers(cells) >= 2)
    for line, cells in data.items():
        if len(cells) > width:
            raise ValueError(
                f"line {line} has {len(cells)} cells, {cells}, but the table has {width} columns. "
                "Numbers with a decimal comma need quotes around them, or semicolons between them"
            )
    return header or [""] * width, {line: cells + [""] * (width - len(cells)) for line, cells in data.items()}


def _offer(names: list[str]) -> str:
    return ", ".join(f"{column + 1} ({name!r})" for column, name in enumerate(names))


def _position(wanted: str, names: list[str]) -> int:
    matches = (
        [column for column, name in enumerate(names) if name == wanted]
        or [column for column, name in enumerate(names) if name.lower() == wanted.lower()]
        or [column for column in range(len(names)) if str(column + 1) == wanted]
    )
    if len(matches) != 1:
        raise ValueError(f"{'more than one' if matches else 'no'} column {wanted!r}. Choose from {_offer(names)}")
    return matches[0]


def _numeric_pair(header: list[str], names: list[str], data: Rows) -> list[int]:
    numeric = [column for column, cells in enumerate(zip(*data.values())) if any(map(is_number, cells))]
    if len(numeric) > 2 and any(header) and not header[numeric[0]]:
        del numeric[0]  # the row numbers that pandas and R write, under an empty header
    if len(numeric) != 2:
        raise ValueError(f"{len(numeric)} columns hold numbers. Pick two with --columns X Y, from {_offer(names)}")
    return numeric[::-1] if [header[column].lower() for column in numeric] == ["y", "x"] else numeric


def _parse(places: list[tuple[str, str]], decimal: str | None, delimiter: str) -> list[float]:
    """The value of each (place, cell), with the one decimal mark that suits them all."""
    readings = {mark: [parse_number(cell, mark) for _, cell in places] for mark in decimal or ".,"}
    mark = min(readings, key=lambda mark: readings[mark].count(None))
    other_reading = readings.get(",", readings[mark])
    # 1.234 is taken at face value, except between semicolons, where the decimal comma is at home.
    in_doubt = None not in other_reading and (delimiter == ";" or any("," in cell for _, cell in places))
    values = []
    for (place, cell), value, other in zip(places, readings[mark], other_reading):
        if value is None:
            reason = f" when the decimal mark is {mark!r}" if is_number(cell) else ""
            raise ValueError(f"{place}: {cell!r} is not a number{reason}. Correct the cell or delete the row")
        if in_doubt and value != other:
            raise ValueError(f"{place}: {cell!r} could be {value:g} or {other:g}. Give --decimal . or --decimal ,")
        values.append(value)
    return values

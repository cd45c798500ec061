"""Ops that turn strings into numbers, and that read a file into a string."""

import re
import reprlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from minigraph.core.graph import dims, dtypes
from minigraph.core.graph.build import build, build_op
from minigraph.core.graph.dtypes import MIXED, DType, Kind
from minigraph.core.graph.graph import Tensor
from minigraph.core.graph.opdef import Array, OpDef, Spec, not_differentiable, same_as_input
from minigraph.core.graph.operators import TensorLike
from minigraph.core.ops.rules import require
from minigraph.data.files import opened, place_of
from minigraph.ops.helpers.rules import either_spelling

STRING = Kind("a string", frozenset({dtypes.string}), dtypes.string)
_FIELD_TYPES = (dtypes.float32, dtypes.float64, dtypes.int32, dtypes.int64, dtypes.string)
_PARSERS: dict[str, Callable[[bytes], Any]] = {"f": float, "i": int, "O": bytes}
_BREAK, _QUOTE_OR_BREAK = re.compile(rb"[\r\n]"), re.compile(rb'[\r\n"]')


def _parsed(fields: Sequence[Any], dtype: np.dtype[Any], place: Callable[[int], str]) -> Array:
    """A vector of what the fields spell. `place` describes where one is, for an error."""
    column = np.empty(len(fields), dtype)
    parse = _PARSERS[dtype.kind]
    for index, field in enumerate(fields):
        try:
            if parse is not bytes and isinstance(field, bytes) and b"_" in field:
                raise ValueError  # only Python reads 1_0 as ten
            column[index] = parse(field)
        except (ValueError, OverflowError):
            raise ValueError(f"{place(index)} is not a valid {dtype.name}: {reprlib.repr(bytes(field))}") from None
    return column


def _fields(line: bytes, delimiter: bytes, quotes: bool) -> list[bytes]:
    if not (_QUOTE_OR_BREAK if quotes else _BREAK).search(line):
        return line.split(delimiter) if line else []
    # Python's csv module would let a stray quote pass, which TensorFlow does not.
    field = re.compile(rb'(?:"((?:[^"]|"")*+)"|([^"\r\n%b]*))(%b|\Z)' % ((re.escape(delimiter),) * 2))
    fields, start = [], 0
    while quotes and (match := field.match(line, start)):
        fields.append(match[2] if match[1] is None else match[1].replace(b'""', b'"'))
        if not match[3]:
            return fields
        start = match.end()
    raise ValueError("a field with a quote or a line break must be wholly in quotes, and each quote inside it doubled")


def csv_columns(
    records: Array, *defaults: Array, field_delim: str, use_quote_delim: bool, na_value: str, select_cols: list[int]
) -> list[Array]:
    lines, rows, delimiter = records.ravel().tolist(), [], field_delim.encode()
    for index, line in enumerate(lines):
        try:
            row = _fields(line, delimiter, use_quote_delim)
            row = [row[column] for column in select_cols if column < len(row)] if select_cols else row
            if len(row) != len(defaults):
                raise ValueError(f"it has {len(row)} fields, with {field_delim!r} between them, not {len(defaults)}")
        except ValueError as error:
            raise ValueError(f"cannot split {place_of(line, index)}, {reprlib.repr(bytes(line))}: {error}") from None
        rows.append(row)

    def column(number: int, default: Array) -> Array:
        def place(index: int) -> str:
            return f"field {select_cols[number] if select_cols else number} in {place_of(lines[index], index)}"

        fields = [row[number] for row in rows]
        for index, field in enumerate(fields):
            if field in missing:
                require(default.size == 1, f"{place(index)} is missing, and record_defaults has no value for it")
                fields[index] = default.item()
        return _parsed(fields, default.dtype, place).reshape(records.shape)

    missing = {b"", na_value.encode()}
    if records.ndim == 0 and missing.isdisjoint(rows[0]) and b"_" not in lines[0]:  # a reader gives a line at a time
        with suppress(ValueError, OverflowError):  # the long way says what is wrong
            return [np.array(_PARSERS[x.dtype.kind](field), x.dtype) for field, x in zip(rows[0], defaults)]
    return [column(number, default) for number, default in enumerate(defaults)]


def _column_specs(records: Spec, *defaults: Spec, **options: Any) -> list[Spec]:
    for default in defaults:
        if default.dtype not in _FIELD_TYPES:
            raise TypeError(f"a field can be one of {_FIELD_TYPES}, but not {default.dtype.name}")
        is_single = dims.count(default.dims) in (0, 1, None) and len(default.dims or ()) <= 1
        require(is_single, "each of record_defaults is one value, or empty for a field that is required")
    return [Spec(default.dtype, records.dims) for default in defaults]


DECODE_CSV = OpDef(
    "DecodeCSV", csv_columns, _column_specs, not_differentiable, {"records": STRING, "*record_defaults": MIXED}
)


def decode_csv(
    records: TensorLike,
    record_defaults: Sequence[TensorLike],
    field_delim: str = ",",
    use_quote_delim: bool = True,
    name: str | None = None,
    na_value: str = "",
    select_cols: Sequence[int] | None = None,
) -> list[Tensor]:
    """A tensor for each column. Its entry in `record_defaults` gives its dtype, and the value of an empty field."""
    require(len(field_delim.encode()) == 1, f"field_delim must be one character, not {field_delim!r}.")
    columns = [] if select_cols is None else [int(column) for column in select_cols]
    if select_cols is not None:
        require(len(columns) == len(record_defaults), "select_cols and record_defaults must be equally long.")
        require(all(a < b for a, b in zip([-1, *columns], columns)), "select_cols must rise, from 0 or more.")
    attrs = dict(field_delim=field_delim, use_quote_delim=use_quote_delim, na_value=na_value, select_cols=columns)
    return list(build_op(DECODE_CSV, [records, *record_defaults], name, attrs).outputs)


def spelled_numbers(strings: Array, out_type: DType) -> Array:
    fields = strings.ravel().tolist()
    return _parsed(fields, out_type.numpy, lambda index: place_of(fields[index], index)).reshape(strings.shape)


def _number_spec(strings: Spec, out_type: DType) -> Spec:
    if out_type not in _FIELD_TYPES[:-1]:
        raise TypeError(f"out_type must be one of {_FIELD_TYPES[:-1]}")
    return Spec(out_type, strings.dims)


STRING_TO_NUMBER = OpDef("StringToNumber", spelled_numbers, _number_spec, not_differentiable, {"string_tensor": STRING})


def string_to_number(
    string_tensor: TensorLike = None, out_type: Any = dtypes.float32, name: str | None = None, input: TensorLike = None
) -> Tensor:
    """The number that each string spells."""
    strings = either_spelling("input", input, "string_tensor", string_tensor)
    return build(STRING_TO_NUMBER, strings, name=name, out_type=dtypes.as_dtype(out_type))


def raw_numbers(strings: Array, out_type: DType, little_endian: bool) -> Array:
    pieces = strings.ravel().tolist()
    length = len(pieces[0]) if pieces else 0
    for index, piece in enumerate(pieces):
        if len(piece) != length or length % out_type.size:
            wanted = f"{length} like the first" if len(piece) != length else f"a multiple of {out_type.size}"
            raise ValueError(f"{place_of(piece, index)} has {len(piece)} bytes, not {wanted}")
    numbers = np.frombuffer(b"".join(pieces), out_type.numpy.newbyteorder("<" if little_endian else ">"))
    return numbers.astype(out_type.numpy).reshape(*strings.shape, length // out_type.size)


def _raw_spec(strings: Spec, out_type: DType, little_endian: bool) -> Spec:
    if out_type.numpy.kind == "O":
        raise TypeError("out_type must be a number or bool")
    return Spec(out_type, None if strings.dims is None else (*strings.dims, None))


DECODE_RAW = OpDef("DecodeRaw", raw_numbers, _raw_spec, not_differentiable, {"bytes": STRING})


def decode_raw(
    input_bytes: TensorLike = None,
    out_type: Any = None,
    little_endian: bool = True,
    name: str | None = None,
    bytes: TensorLike = None,
) -> Tensor:
    """Each string's bytes as a vector of numbers."""
    require(out_type is not None, "decode_raw needs an out_type, such as tf.uint8.")
    strings = either_spelling("input_bytes", input_bytes, "bytes", bytes)
    return build(DECODE_RAW, strings, name=name, out_type=dtypes.as_dtype(out_type), little_endian=little_endian)


def file_contents(filename: Array) -> Array:
    require(filename.ndim == 0, "it reads one file, so the name must be a scalar")
    with opened(filename.item()) as file:
        return np.array(file.read(), object)


READ_FILE = OpDef("ReadFile", file_contents, same_as_input, not_differentiable, {"filename": STRING}, stateful=True)


def read_file(filename: TensorLike, name: str | None = None) -> Tensor:
    """All of a file's bytes, as one string."""
    return build(READ_FILE, filename, name=name)

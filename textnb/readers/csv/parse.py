"""The one CSV parser: pyarrow's, given the forms that it does not know in a form that it does."""

import codecs
import re
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pyarrow
import pyarrow.csv

from textnb.readers import limits
from textnb.readers.csv.quoting import Dialect

ESCAPE = b"\x1b"  # makes the byte after it plain text
UNIT_SEPARATOR = b"\x1f"  # stands in for a delimiter of several bytes
RULE = re.compile(rb"(?m)^(?=.*[|+])[ |+:]*+-[-|+: ]*+(?=\r?$)")


class Parsed(NamedTuple):
    lengths: np.ndarray  # how many cells each row has
    contents: list[Any]  # buffers that hold the cells, in the order of `sizes`
    sizes: dict[int, np.ndarray]  # for the rows of each length, the bytes in their cells: (length, rows)


def parse(data: bytes, dialect: Dialect, width: int) -> Parsed:
    """Split whole rows. pyarrow takes rows of one length at a time, so it starts with those of `width` cells."""
    _check_utf8(data)
    contents, sizes, others = _columns(_standardized(data, dialect), dialect, width)
    parsed = Parsed(np.full(sizes.shape[1] + len(others), width), contents, {width: sizes})
    lines = defaultdict(list)
    for row in others:
        length = min(row.actual_columns, limits.COLUMNS + 1)
        parsed.lengths[row.number - 2] = length
        lines[length].append(row.text)
    for length, texts in lines.items():
        if length > limits.COLUMNS:  # They are refused for their length, so their cells are not needed.
            parsed.sizes[length] = np.zeros((length, len(texts)), np.int32)
        else:
            contents, parsed.sizes[length], _ = _columns("\n".join([*texts, ""]).encode(), dialect, length)
            parsed.contents.extend(contents)
    return parsed


def _columns(data: bytes, dialect: Dialect, width: int) -> tuple[list[Any], np.ndarray, list[Any]]:
    """Return the contents and sizes of the cells of the rows that have this many, and the other rows."""
    others: list[Any] = []

    def set_aside(row: Any) -> str:
        others.append(row)
        return "skip"

    names = list(map(str, range(width)))
    table = pyarrow.csv.read_csv(
        _after_blank_row(data),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data) + 2, column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=_one_byte(dialect.delimiter).decode(),
            quote_char=dialect.quote or False,
            escape_char=ESCAPE in data and ESCAPE.decode(),
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.binary())),
        memory_pool=pyarrow.system_memory_pool(),  # which gives back what a long record took
    )
    buffers = [column.chunk(0).buffers() for column in table.combine_chunks().columns]
    bounds = np.stack([np.frombuffer(offsets, np.int32, len(table) + 1) for _, offsets, _ in buffers])
    contents = [buffer[2][:size] for buffer, size in zip(buffers, bounds[:, -1].tolist(), strict=True) if size]
    return contents, np.diff(bounds[:, 1:]), others


def _after_blank_row(data: bytes) -> Any:
    """The blank row lets `data` be empty, or start with a byte-order mark that is text.

    The copy is pyarrow's own: its reading thread may outlive the interpreter, and must hold no Python object.
    """
    buffer = pyarrow.allocate_buffer(len(data) + 1, memory_pool=pyarrow.system_memory_pool())
    view = memoryview(buffer).cast("B")
    view[0] = ord("\n")
    view[1:] = data
    return pyarrow.BufferReader(buffer)


def _standardized(data: bytes, dialect: Dialect) -> bytes:
    """Rewrite the rows so that they have a one-byte delimiter with no spaces around it, and no rules."""
    data = dialect.doubled(data).replace(ESCAPE, ESCAPE * 2)
    if dialect.ruled:  # Markdown escapes a bar that is text.
        data = RULE.sub(b"", data).replace(b"\\|", b"\\" + ESCAPE + b"|")
    if dialect.spaced or not dialect.delimiter.isascii() or (b"\r" in data and b"\r\r\n" in data):
        pieces = dialect.pattern("(CELL)").split(data) if dialect.quote else [data]
        pieces[::2] = [_between_quotes(piece, dialect) for piece in pieces[::2]]
        data = b"".join(pieces)
    # pyarrow would end a row at a lone carriage return.
    return re.sub(rb"\r(?!\n|\Z)", ESCAPE + b"\r", data) if b"\r" in data else data


def _between_quotes(text: bytes, dialect: Dialect) -> bytes:
    delimiter = _one_byte(dialect.delimiter)
    if not dialect.delimiter.isascii():
        text = text.replace(delimiter, ESCAPE + delimiter).replace(dialect.delimiter.encode(), delimiter)
    text = text.replace(b"\r\r\n", b"\r\n").replace(b"\r\r\n", b"\r\n")  # Each conversion of line ends may add one.
    if dialect.spaced:
        edge = re.escape(delimiter)
        text = re.sub(rb" (?<![^%s\n] )(?<!\x1b. ) *| (?<!  ) *+(?=%s|\r?\n|\Z)" % (edge, edge), b"", text)
    return text


def _one_byte(delimiter: str) -> bytes:
    return delimiter.encode() if delimiter.isascii() else UNIT_SEPARATOR


def _check_utf8(data: bytes) -> None:
    """Raise UnicodeDecodeError. The strings are not kept, so a long record costs no memory."""
    blocks = (data[start : start + (1 << 20)] for start in range(0, len(data), 1 << 20))
    for _ in () if data.isascii() else codecs.iterdecode(blocks, "utf-8"):
        pass

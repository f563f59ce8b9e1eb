"""Runs of JSON records: decoding them with msgspec, finding where they end, and finding one that is broken."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from textnb.readers import limits
from textnb.readers.columns.plan import BadLineError
from textnb.util.arrays import run_offsets

FAILURES = (msgspec.DecodeError, RecursionError)
# Each matches what is valid too, so as to pass over it. Its groups are what must be replaced.
ESCAPE = rb"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w))"
STRAY = rb'"(?:[^"\\\n]++|\\.)*+"?|(NaN|-?Infinity|-?\d(?:\.0)?e\+?999\b)|(%s)' % BOM_UTF8


class JsonLayout(msgspec.Struct, frozen=True):
    """How a file's records follow each other. A run of an array's starts with the file's bracket or with a comma."""

    array: bool
    indented: bool  # whether a record may take several lines

    def decode(self, data: bytes, last: bool, record: Any = Any) -> list[Any]:
        """Raise BadLineError, or return the records. One of another type than `record` raises ValidationError."""
        return self._decoded(data, last, record)[0]

    def _decoded(self, data: bytes, last: bool, record: Any) -> tuple[list[Any], bytes]:
        """Return the records, and the data as it was when it decoded."""
        decoder = msgspec.json.Decoder(list[record] if self.array else record)
        decode = decoder.decode if self.array else decoder.decode_lines
        if self.array:
            data = b"".join((b"[", memoryview(data)[1:], b"" if last else b"]"))
        for repair in (bytes, standardized):  # Few files need the repair, and it costs more than decoding.
            try:
                data = repair(data)
                return decode(data), data
            except FAILURES as error:
                failure = error
        data.decode()  # If the fault is in the encoding, this says where.
        if broken := self._first_broken(data):
            raise broken
        raise failure if isinstance(failure, msgspec.ValidationError) else BadLineError(0, _problem(b"", failure))

    def cut(self, window: bytes, aligned: bool) -> int:
        if self.array:
            return max(_commas(window)[-1:], default=0) if aligned else 0
        return window.rfind(b"\n{" if self.indented else b"\n") + 1

    def lines(self, data: bytes, last: bool) -> list[int]:
        """Return how many lines come before each record."""
        records, data = self._decoded(data, last, msgspec.Raw)
        numbers = [0]
        start = 0
        end = 0
        for raw in map(bytes, records):
            following = data.index(raw, end)
            numbers.append(numbers[-1] + data.count(b"\n", start, following))
            start = following
            end = start + len(raw)
        return numbers[1:]

    def _first_broken(self, data: bytes) -> BadLineError | None:
        """msgspec names no line, so try the records one by one."""
        decode = msgspec.json.decode if self.array else msgspec.json.Decoder().decode_lines
        for start, text in self._pieces(data):
            try:
                decode(text)
            except FAILURES as error:
                return BadLineError(data.count(b"\n", 0, start), _problem(text, error))
        return None

    def _pieces(self, data: bytes) -> Iterator[tuple[int, bytes]]:
        """Yield where each record starts, and its text. An item of an array comes as an array of its own."""
        if self.array:
            bounds = [0, *_commas(data), len(data)]
        else:
            bounds = [0, *(found.start() for found in re.finditer(b"\n{" if self.indented else b"\n", data)), len(data)]
        for start, stop in pairwise(bounds):
            text = data[start + self.array : stop].lstrip()
            text = b"," if self.array and start and text[:1] in b"]" else text  # Nothing follows the comma.
            closing = b"]" if stop < len(data) else b""
            yield stop - len(text), b"[%s%s" % (text, closing) if self.array else text


def _problem(text: bytes, failure: Exception) -> str:
    if isinstance(failure, RecursionError):
        return f"the record is nested more than {limits.JSON_DEPTH} levels deep; flatten it"
    if remark := re.search(rb"(?m)^\[?\s*?(```|//|#)", text[: limits.SAMPLE_BYTES]):
        return f"JSON has no comments or fences; remove the lines that start with {remark[1].decode()}"
    return f"this is not valid JSON ({failure}); repair or remove the record that starts here"


def standardized(data: bytes) -> bytes:
    """Replace what programs write but JSON forbids: half an emoji, NaN, infinity, joined files' byte-order marks."""
    data = re.sub(ESCAPE, lambda escape: rb"\ufffd" if escape[1] else escape[0], data)
    return re.sub(STRAY, lambda token: b"null" if token[1] else b"" if token[2] else token[0], data)


def _commas(items: bytes) -> list[int]:
    """Return the offsets of the commas between the items of an array."""
    codes = np.frombuffer(items, np.uint8)[1:].copy()
    slashes = np.flatnonzero(codes[:-1] == ord("\\"))
    runs = run_offsets(slashes - np.arange(len(slashes)))
    codes[slashes[runs[1:][np.diff(runs) & 1 == 1] - 1] + 1] = 0  # What is escaped has no part in the structure.
    folded = codes | 0x20  # Square brackets become braces.
    marks = np.flatnonzero((codes == ord('"')) | (codes == ord(",")) | (folded == ord("{")) | (folded == ord("}")))
    marks = marks[~np.logical_xor.accumulate(codes[marks] == ord('"'))]
    depth = np.cumsum((folded[marks] == ord("{")).astype(np.int8) - (folded[marks] == ord("}")), dtype=np.int32)
    commas: list[int] = (marks[(depth == 0) & (codes[marks] == ord(","))] + 1).tolist()
    return commas

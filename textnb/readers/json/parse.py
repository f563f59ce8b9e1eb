"""Runs of JSON records: decoding them, finding where they end, and saying what is wrong with them."""

import re
from bisect import bisect_left
from codecs import BOM_UTF8
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from textnb.readers import limits
from textnb.readers.columns.names import quoted
from textnb.readers.columns.plan import BadLineError
from textnb.util.arrays import run_offsets

Decode = Callable[[bytes], list[Any]]
NOT_AN_OBJECT = 'a record must be an object that names its values, such as {"text": "...", "label": "..."}'
FAILURES = (msgspec.DecodeError, RecursionError)
TRUNCATED = "Input data was truncated"  # msgspec's words
PLAINER = {
    TRUNCATED: "it is cut short",
    "trailing characters": "there is more after the array",
    "expected ',' or ']'": "a comma or a closing bracket is missing",
}
# Each matches what is valid too, so as to pass over it. Its groups are what must be replaced.
ESCAPE = rb"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w))"
STRAY = rb'"(?:[^"\\\n]++|\\.)*+"?|(NaN|-?Infinity|-?\d(?:\.0)?e\+?999\b)|(%s)' % BOM_UTF8


class CutShortError(BadLineError):
    """The bytes end within a record."""


class Layout(msgspec.Struct, frozen=True):
    """How a file's records follow each other. A run of an array's starts with the file's bracket or with a comma."""

    array: bool
    indented: bool  # whether a record may take several lines

    def decode(self, data: bytes, last: bool, record: Any = Any) -> list[Any]:
        decoder = msgspec.json.Decoder(list[record] if self.array else record)
        decode = decoder.decode if self.array else decoder.decode_lines
        if self.array:
            data = b"".join((b"[", memoryview(data)[1:], b"" if last else b"]"))
        for repair in (bytes, _standardized):  # Few files need the repair, and it costs more than decoding.
            try:
                return decode(data := repair(data))
            except FAILURES as error:
                failure = error
        data.decode()  # If the fault is in the encoding, this says where.
        raise self._explained(failure, data, decode)

    def cut(self, window: bytes, aligned: bool) -> int:
        if self.array:
            return _last_comma(window) if aligned else 0
        return window.rfind(b"\n{" if self.indented else b"\n") + 1

    def line_of(self, data: bytes, last: bool, record: int) -> int:
        data = _standardized(data)
        end = 0
        for raw in map(bytes, self.decode(data, last, msgspec.Raw)[: record + 1]):
            start = data.index(raw, end)
            end = start + len(raw)
        return data.count(b"\n", 0, start)

    def _explained(self, failure: Exception, data: bytes, decode: Decode) -> BadLineError:
        """msgspec names no line, so find the first that is no record, or that no valid text can go on from."""
        if self.indented:
            ends = [line.end() for line in re.finditer(b"\n", data.rstrip())]
            line = bisect_left(ends, True, key=lambda end: _failure(decode, data[:end]) not in (None, TRUNCATED))
        else:
            line = next(number for number, text in enumerate(data.split(b"\n")) if _failure(decode, text))
        if remark := re.match(rb"\s*(```|//|#)", data.split(b"\n", line + 1)[line]):
            return BadLineError(
                line, f"JSON has no comments or fences; remove the lines that start with {remark[1].decode()}"
            )
        return (CutShortError if str(failure) == TRUNCATED else BadLineError)(line, _problem(failure))


def _failure(decode: Decode, data: bytes) -> str | None:
    try:
        decode(data)
    except FAILURES as error:
        return str(error)
    return None


def _problem(failure: Exception) -> str:
    if isinstance(failure, RecursionError):
        return f"the record is nested more than {limits.JSON_DEPTH} levels deep; flatten it"
    reason = re.sub(r"^JSON is malformed: | \(byte \d+\)$| - at `\$.*", "", str(failure))
    if missing := re.fullmatch("Object missing required field `(.*)`", reason):
        return f"the record has no key {quoted(missing[1])}; add it, or remove the record"
    if unknown := re.fullmatch("Object contains unknown field `(.*)`", reason, re.DOTALL):
        remedy = "add it to the first record as null, or list the --features"
        return f"the key {quoted(unknown[1])} is in none of the first records; {remedy}"
    if reason.startswith("Expected `"):
        return NOT_AN_OBJECT
    return f"this is not valid JSON ({PLAINER.get(reason, reason.lower())}); repair or remove the record"


def _standardized(data: bytes) -> bytes:
    """Replace what programs write but JSON forbids: half an emoji, NaN, infinity, joined files' byte-order marks."""
    data = re.sub(ESCAPE, lambda escape: rb"\ufffd" if escape[1] else escape[0], data)
    return re.sub(STRAY, lambda token: b"null" if token[1] else b"" if token[2] else token[0], data)


def _last_comma(items: bytes) -> int:
    """Return the offset of the last comma between the items of an array, or 0."""
    codes = np.frombuffer(items, np.uint8)[1:].copy()
    slashes = np.flatnonzero(codes[:-1] == ord("\\"))
    runs = run_offsets(slashes - np.arange(len(slashes)))
    codes[slashes[runs[1:][np.diff(runs) & 1 == 1] - 1] + 1] = 0  # What is escaped has no part in the structure.
    folded = codes | 0x20  # Square brackets become braces.
    marks = np.flatnonzero((codes == ord('"')) | (codes == ord(",")) | (folded == ord("{")) | (folded == ord("}")))
    marks = marks[~np.logical_xor.accumulate(codes[marks] == ord('"'))]
    depth = np.cumsum((folded[marks] == ord("{")).astype(np.int8) - (folded[marks] == ord("}")), dtype=np.int32)
    commas = marks[(depth == 0) & (codes[marks] == ord(","))]
    return int(commas[-1]) + 1 if len(commas) else 0

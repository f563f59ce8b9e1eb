"""JSON value by value, for finding where records start and what is wrong with them."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from textnb.readers import limits
from textnb.readers.plan import BadLineError
from textnb.readers.quotes import odd_runs

GAP = re.compile(r"[ \t\r\n\ufeff]*")  # Files that were joined have byte-order marks in the middle.
ESCAPE = re.compile(r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w))")
DECODER = json.JSONDecoder(parse_constant=lambda _: None)


def values(text: str, *, array: bool, last: bool) -> Iterator[tuple[int, Any]]:
    """Yield the offset and value of each record in a run of lines, or of array items led by a bracket or comma."""
    text = ESCAPE.sub(lambda match: "\\ufffd" if match[1] else match[0], text)  # Half a surrogate pair is no character.
    offset = _skip(text, 0)
    while offset < len(text):
        if array:
            after = _skip(text, offset + 1)
            if text[offset] == "]" or (text[offset] == "[" and text.startswith("]", after)):
                return _check_end(text, text.index("]", offset) + 1)
            if text[offset] != "," and offset != _skip(text, 0):
                raise _broken(text, offset, "expecting a comma")
            offset = after
        value, end = _value(text, offset, array)
        yield offset, value
        offset = _skip(text, end)
    if array and last:
        raise _broken(text, len(text.rstrip()), "the array is not closed, so the file may be cut short")
    return None


def _skip(text: str, offset: int) -> int:
    match = GAP.match(text, offset)
    return match.end() if match else offset


def _value(text: str, offset: int, array: bool) -> tuple[Any, int]:
    try:
        return DECODER.raw_decode(text, offset)
    except json.JSONDecodeError as error:
        # A line that lacks its closing brace is noticed only on the next one.
        place = error.pos if array or text.startswith(("{\n", "{\r"), offset) else offset
        raise _broken(text, place, error.msg.lower().removesuffix(" at").removesuffix(" starting")) from None
    except RecursionError:
        problem = f"the record is nested more than {limits.JSON_DEPTH} levels deep; flatten it"
        raise BadLineError(text.count("\n", 0, offset), problem) from None
    except ValueError:
        raise _broken(text, offset, "a number has too many digits") from None


def _check_end(text: str, offset: int) -> None:
    if (extra := _skip(text, offset)) < len(text):
        raise _broken(text, extra, "there is more after the array")


def _broken(text: str, offset: int, reason: str) -> BadLineError:
    return BadLineError(text.count("\n", 0, offset), f"this is not valid JSON ({reason}); repair or remove the record")


def before_last_item(window: bytes, aligned: bool) -> int:
    """Return the offset of the last comma between the items of an array, given its bracket or such a comma first."""
    if not aligned:
        return 0
    codes = np.frombuffer(window, np.uint8)[1:].copy()
    codes[odd_runs(np.flatnonzero(codes[:-1] == ord("\\")))[1] + 1] = 0  # What is escaped has no part in the structure.
    folded = codes | 0x20  # Square brackets become braces.
    marks = np.flatnonzero((codes == ord('"')) | (codes == ord(",")) | (folded == ord("{")) | (folded == ord("}")))
    marks = marks[~np.logical_xor.accumulate(codes[marks] == ord('"'))]
    depth = np.cumsum((folded[marks] == ord("{")).astype(np.int8) - (folded[marks] == ord("}")), dtype=np.int32)
    commas = marks[(depth == 0) & (codes[marks] == ord(","))]
    return int(commas[-1]) + 1 if len(commas) else 0

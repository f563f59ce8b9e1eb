"""Find and change the headers of a raw message, leaving every other byte as it is."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

HEADER = "X-TextNB"
MAX_MESSAGE_BYTES = 64 << 20  # above what mail servers accept

_ENVELOPE = re.compile(rb"(?:\xef\xbb\xbf)?(?:>?From (?![ \t]*:)[^\n]*\n){0,2}")  # Exports may add a second.
_FOLDS = rb"(?:[ \t][^\n]*+\n)*+"
_FIELDS = re.compile(rb"%b((?:[!-9;-~]++[ \t]*+:[^\n]*+\n%b(?![ \t]))*+)" % (_FOLDS, _FOLDS))
_ANY_BLANK_LINE = re.compile(rb"\n\r?\n")
_BARE_BLANK_LINE = re.compile(rb"\n\n")


def header_span(message: bytes, start: int) -> tuple[int, int]:
    """Return where the run of complete, well-formed headers starts and ends. It is empty if there are none."""
    fields = _FIELDS.match(message, start)
    assert fields  # The pattern matches the empty string.
    return fields.span(1)


def blank_line(message: bytes) -> int:
    """Return where the first blank line starts, or the message ends.

    Delivery agents look for headers up to there, even past lines that are not headers.
    """
    # Where lines end in LF alone, delivery agents do not take a line that holds a CR for blank.
    blank = (_BARE_BLANK_LINE if _newline(message) == b"\n" else _ANY_BLANK_LINE).search(b"\n" + message)
    return blank.start() if blank else len(message)


def with_headers(message: bytes, lines: Sequence[str], replacing: Iterable[str]) -> bytes:
    """Return the message with `lines` as its last headers, and without any header named in `replacing`.

    A name may end in "*", to stand for all that start like it.
    """
    newline = _newline(message)
    cut = blank_line(message)
    head = _named(tuple(replacing)).sub(b"", b"\n" + message[:cut])[1:]
    end = header_span(head, after_envelope(head))[1]
    return b"".join([head[:end], *(line.encode() + newline for line in lines), head[end:], memoryview(message)[cut:]])


def with_verdict(message: bytes, lines: Sequence[str], header: str = HEADER) -> bytes:
    """Add a verdict in SpamAssassin's manner, and remove every header that could pass for one."""
    return with_headers(message, lines, replacing=[header, HEADER, "X-Spam-*"])


def first_value(message: bytes, name: str) -> bytes:
    """Return the value of the first header of this name, on one line. It is empty if there is none."""
    found = _named((name,)).search(b"\n" + message[: blank_line(message)])
    return b" ".join(found[0].partition(b":")[2].split()) if found else b""


@cache
def _named(names: tuple[str, ...]) -> re.Pattern[bytes]:
    """Match each whole header of these names, with the line break before it."""
    choices = b"|".join(re.escape(name.encode()).replace(rb"\*", b"[!-9;-~]*+") for name in names)
    return re.compile(rb"\n(?i:%b)[ \t]*+:[^\n]*+(?:\n[ \t][^\n]*+)*+" % choices)


def after_envelope(message: bytes) -> int:
    """Return where the message proper starts, after an editor's byte order mark and an mbox's "From " line."""
    envelope = _ENVELOPE.match(message)
    return envelope.end() if envelope else 0


def _newline(message: bytes) -> bytes:
    """Return the ending of the first header line; the envelope line may end otherwise."""
    end = message.find(b"\n", after_envelope(message))
    return b"\r\n" if end > 0 and message[end - 1 : end] == b"\r" else b"\n"

"""Bytes in any encoding to UTF-8."""

import codecs
import re
from collections.abc import Iterable, Iterator

import numpy as np

from textnb.errors import InputError

UTF8 = "utf-8"
# Left to choose among all that it knows, chardet takes Western text for rarer encodings.
CANDIDATES = (
    *(UTF8, "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "euc_jp", "cp949", "gb18030", "big5hkscs", "iso8859-2", "koi8-r", "mac-roman"),
)
# It has no option for which are likelier, and so would read a lone "£" as Polish.
PRIORS = {"Windows-1252": 2.0, "MacRoman": 1.5}


def encoding_of(sample: bytes) -> str | None:
    """Name the encoding of these bytes; None if they are plain ASCII, which leaves it open."""
    wide = b"\0" in sample[:4]  # as UTF-16 and UTF-32 are
    if not wide and sample.isascii():
        return None
    if not wide and _is_utf8(sample):
        return UTF8
    import chardet

    guesses = chardet.detect_all(_evidence(sample), ignore_threshold=True, include_encodings=CANDIDATES)
    best = max(guesses, key=lambda guess: guess["confidence"] * PRIORS.get(guess["encoding"] or "", 1))
    return codecs.lookup(best["encoding"] or UTF8).name.removesuffix("-sig")


def _is_utf8(sample: bytes) -> bool:
    # A few bad bytes among good ones are damage to report, not a reason to garble the rest as another encoding.
    text = codecs.utf_8_decode(sample, "replace", False)[0]
    bad = text.count("\ufffd") - sample.count("\ufffd".encode()) if "\ufffd" in text else 0
    return len(text) - len(text.encode("ascii", "ignore")) > 2 * bad


def _evidence(sample: bytes) -> bytes:
    """Take the words of the lines that are not plain ASCII, once each, so that a table's "€" cannot drown the rest."""
    if b"\0" in sample:
        return sample
    telling = b" ".join(line for line in sample.splitlines() if not line.isascii())
    return b" ".join({word.translate(None, b"0123456789."): word for word in re.split(rb'[\s,;"]+', telling)}.values())


class Transcoder:
    """Turns consecutive blocks into UTF-8. Unless it is given, the first block that is not ASCII tells the encoding."""

    def __init__(self, name: str, encoding: str | None) -> None:
        self.name = name
        self.encoding = encoding

    def __call__(self, blocks: Iterable[tuple[bytes, int]]) -> Iterator[tuple[bytes, int]]:
        decoder = None
        line = 1
        rest = iter(blocks)
        for block, share in rest:
            if not self.encoding and _ends_too_soon(block):
                more, further = next(rest, (b"", 0))
                block = block + more
                share = share + further
            self.encoding = self.encoding or encoding_of(block)
            if self.encoding not in (None, UTF8):
                decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                block = self._converted(decoder, block, line)
            line += count_lines(block)
            yield block, share
        if decoder:
            self._converted(decoder, b"", line)  # Fails if the last character is unfinished.

    def _converted(self, decoder: codecs.IncrementalDecoder, block: bytes, line: int) -> bytes:
        try:
            return decoder.decode(block, final=not block).encode()
        except UnicodeError as error:
            raise undecodable(self.name, error, line, self.encoding or UTF8) from None


def _ends_too_soon(block: bytes) -> bool:
    """Whether the only evidence is an unfinished line, perhaps even half a character."""
    return not block.isascii() and block[: block.rfind(b"\n") + 1].isascii()


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))  # Much faster than `bytes.count`.


def decoded(name: str, data: bytes, encoding: str, first_line: int = 1) -> str:
    try:
        return data.decode(encoding)
    except UnicodeError as error:
        raise undecodable(name, error, first_line, encoding) from None


def undecodable(name: str, error: UnicodeError, first_line: int, encoding: str) -> InputError:
    """Describe the failure to decode bytes that start on `first_line`."""
    line = first_line
    if isinstance(error, UnicodeDecodeError):
        codec = error.encoding if error.encoding.startswith("utf-") else "latin-1"
        line += error.object[: error.start].decode(codec, "replace").count("\n")
    return InputError(
        f"{name}, line {line}: the bytes are not valid {encoding}; repair them, or pass the right --encoding"
    )


def encoding_note(name: str, encoding: str | None) -> list[str]:
    return [] if encoding in (None, UTF8) else [f"{name} was read as {encoding}; if that is wrong, pass --encoding"]

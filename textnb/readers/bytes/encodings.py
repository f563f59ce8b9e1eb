"""Bytes in any encoding to UTF-8."""

import codecs
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from textnb.errors import InputError

UTF8 = "utf-8"
ASCII = "ascii"  # so far: later bytes may still be in any encoding that extends it
# These show themselves by their byte patterns, so they are recognised whatever is declared.
SELF_EVIDENT = (ASCII, UTF8, "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "iso2022_jp_2")
# Left to choose among all that it knows, chardet takes Western text for rarer encodings.
COMMON = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "euc_jp", "cp949", "gb18030", "big5hkscs", "iso8859-2", "koi8-r", "mac-roman"),
)


def encoding_of(data: bytes) -> str | None:
    """Name the encoding of these bytes. None if they leave it open, as plain ASCII does."""
    found = _detected(data, COMMON)
    return None if found in (None, ASCII) else codecs.lookup(found).name.removesuffix("-sig")


def text_of(data: bytes, charset: str | None = None) -> str:
    """Decode a whole document or part of a message, which may declare its `charset`. Bad bytes become U+FFFD."""
    declared = charset and _known_name(charset)
    encoding = _detected(data, [declared] if declared else COMMON)
    return data.decode(encoding or declared or UTF8, "replace")


def _detected(data: bytes, among: Sequence[str]) -> str | None:
    import chardet

    candidates = (*SELF_EVIDENT, *among)
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=candidates, no_match_encoding=among[0])
    return found["encoding"]


def _known_name(charset: str) -> str | None:
    """Spell a declared charset as chardet does. Browsers' reading comes first: "latin1" stands for cp1252."""
    import webencodings
    from chardet.registry import lookup_encoding

    standard = webencodings.lookup(charset)
    name = lookup_encoding(charset) if standard is None else lookup_encoding(standard.codec_info.name)
    return None if "ascii" in charset.lower() else name or lookup_encoding(charset)


class Transcoder:
    """Turns consecutive blocks into UTF-8. Unless it is given, the encoding is that of the first block.

    If that is ASCII, the first block that is not decides.
    """

    def __init__(self, name: str, encoding: str | None) -> None:
        self.name = name
        self.encoding = encoding

    def __call__(self, blocks: Iterable[tuple[bytes, int]]) -> Iterator[tuple[bytes, int]]:
        decoder = None
        line = 1
        rest = iter(blocks)
        for block, share in rest:
            if self.encoding is None or (self.encoding == ASCII and not block.isascii()):
                more, further = next(rest, (b"", 0)) if _ends_too_soon(block) else (b"", 0)
                block = block + more
                share = share + further
                self.encoding = encoding_of(block) or ASCII
            if self.encoding not in (ASCII, UTF8):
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
    return (
        [] if encoding in (None, ASCII, UTF8) else [f"{name} was read as {encoding}; if that is wrong, pass --encoding"]
    )

"""Which encoding bytes are in, and what to tell the user about it."""

import codecs

from textnb.errors import InputError

UTF8 = "utf-8"
# Left to choose among all that it knows, chardet takes Western text for rarer encodings.
CANDIDATES = (
    *(UTF8, "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "euc_jp", "cp949", "gb18030", "big5hkscs", "iso8859-2", "koi8-r", "mac-roman"),
)


def encoding_of(sample: bytes) -> str | None:
    """Name the encoding of these bytes; None if they are plain ASCII, which leaves it open."""
    wide = b"\0" in sample[:4]  # as UTF-16 and UTF-32 are
    if not wide and sample.isascii():
        return None
    if not wide and _is_utf8(sample):
        return UTF8
    import chardet

    found = chardet.detect(_evidence(sample), include_encodings=CANDIDATES)["encoding"]
    return codecs.lookup(found or UTF8).name.removesuffix("-sig")


def _is_utf8(sample: bytes) -> bool:
    # A few bad bytes among good ones are damage to report, not a reason to garble the rest as another encoding.
    text = codecs.utf_8_decode(sample, "replace", False)[0]
    bad = text.count("\ufffd") - sample.count("\ufffd".encode()) if "\ufffd" in text else 0
    return len(text) - len(text.encode("ascii", "ignore")) > 2 * bad


def _evidence(sample: bytes) -> bytes:
    """Take the lines that are not plain ASCII, as the others would crowd them out.

    A few accents alone could be any alphabet's, so the fewer they are, the more plain text goes with them.
    """
    if b"\0" in sample:
        return sample
    lines = sample.splitlines(keepends=True)
    telling = b"".join(line for line in lines if not line.isascii())
    plain = b"".join(line for line in lines if line.isascii())
    accents = len(telling) - len(telling.decode("ascii", "ignore"))
    return telling + plain[: 20 * max(15 - accents, 0)]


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

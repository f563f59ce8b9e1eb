"""A message's fields: short texts whose words count under a tag, as in "from:example"."""

import re
import string
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from textnb.mail.sender_headers import WORDED, Headers

BODY_FIELDS = ("url", "body")
HEADER_FIELDS = ("subject", *WORDED, "header", "shape")

_TAGS = {name: tag for tag, names in WORDED.items() for name in names}
_SHAPED = {"date": "date_", "from": "from_", "message-id": "message_id_", "to": "to_"}
_REPEATS = re.compile(rb"a+(?=a)|b+(?=b)|9+(?=9)")
_SIGN_NAMES = dict(zip(' <>@.,:-+"()$_=', "_lgtdcnhpqoesuv", strict=True))  # A shape has to be one word.
_SHAPES = bytes(
    ord("a" if c in string.ascii_lowercase else "b" if c.isupper() else "9" if c.isdigit() else _SIGN_NAMES.get(c, "x"))
    for c in map(chr, range(256))
)


def worded(headers: Headers) -> Iterable[str]:
    """Return the text of each field in `WORDED`."""
    texts = dict.fromkeys(WORDED, "")
    for name, value in headers.items():
        if name in _TAGS:
            texts[_TAGS[name]] += value + " "
    return texts.values()


@lru_cache(maxsize=1024)
def sequence(names: tuple[str, ...]) -> str:
    """Spell which headers there are, and which follows which. Each mail program has its own order."""
    names = tuple(name.replace("-", "_") for name in names if not name.startswith(("content-t", "mime-")))
    return " ".join([*names, *map("__".join, pairwise(["start", *names, "end"]))])


def shapes(headers: Headers) -> str:
    """Spell the patterns of letters, digits and signs that give away the program that wrote some headers."""
    return " ".join(
        [tag + _shape(headers.get(name, "")[:80].encode().translate(_SHAPES)) for name, tag in _SHAPED.items()]
    )


@lru_cache(maxsize=4096)
def _shape(pattern: bytes) -> str:
    return _REPEATS.sub(b"", pattern).decode()

"""Texts as the UTF-8 that the kernel scans and that digests are taken of."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any, Self

import numpy as np

# JSON can hold half of a surrogate pair, as when a tweet was cut in the middle of an emoji.
_CODEC = "utf-8", "surrogatepass"
_EACH = tuple(map(repeat, _CODEC))  # the same arguments, for `map`


class Encoded(Sequence[str]):
    """Texts kept as valid UTF-8. Most are only counted, and never need to become strings."""

    def __init__(self, encoded: list[bytes], sizes: np.ndarray | None = None) -> None:
        self.encoded = encoded
        self.sizes = _lengths(encoded) if sizes is None else sizes  # in bytes

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        return texts if isinstance(texts, cls) else cls(utf8(texts))

    def __len__(self) -> int:
        return len(self.encoded)

    def __getitem__(self, rows: Any) -> Any:
        found = self.encoded[rows]
        return Encoded(found, self.sizes[rows]) if isinstance(found, list) else found.decode(*_CODEC)

    def __iter__(self) -> Iterator[str]:
        return map(bytes.decode, self.encoded, *_EACH)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)


def utf8(texts: Sequence[str]) -> list[bytes]:
    return texts.encoded if isinstance(texts, Encoded) else list(map(str.encode, texts, *_EACH))


def sizes_of(texts: Sequence[str]) -> np.ndarray:
    """Return each text's length: in bytes if it is encoded, and otherwise in characters."""
    return texts.sizes if isinstance(texts, Encoded) else _lengths(texts)


def _lengths(items: Sequence[Any]) -> np.ndarray:
    return np.fromiter(map(len, items), np.intp, len(items))

"""Texts as the UTF-8 that the kernel scans and that digests are taken of."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

import numpy as np


class Encoded(Sequence[str]):
    """Texts that a reader has as valid UTF-8. Most are only counted, and never need to become strings."""

    def __init__(self, encoded: list[bytes]) -> None:
        self.encoded = encoded

    def __len__(self) -> int:
        return len(self.encoded)

    def __getitem__(self, rows: Any) -> Any:
        return Encoded(self.encoded[rows]) if isinstance(rows, slice) else self.encoded[rows].decode()

    def __iter__(self) -> Iterator[str]:
        return map(bytes.decode, self.encoded)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)


def utf8(texts: Iterable[str]) -> list[bytes]:
    if isinstance(texts, Encoded):
        return texts.encoded.copy()
    # JSON can hold half of a surrogate pair, as when a tweet was cut in the middle of an emoji.
    return list(map(str.encode, texts, repeat("utf-8"), repeat("surrogatepass")))


def sizes_of(texts: Sequence[str] | Sequence[bytes]) -> np.ndarray:
    """Return each text's length: in bytes if it is encoded, and otherwise in characters."""
    return np.fromiter(map(len, texts.encoded if isinstance(texts, Encoded) else texts), np.intp, len(texts))

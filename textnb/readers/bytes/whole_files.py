"""Files that cannot be entered in the middle, such as compressed ones, so that one reader must take each whole."""

from collections.abc import Callable, Iterable, Iterator

import msgspec

from textnb.data.records import Part


class WholeFile(msgspec.Struct, frozen=True):
    """A `Dataset.parts` that pickles small, and reads its file in whichever process calls it."""

    parts: Callable[[], Iterable[Part]]
    size: int

    def __call__(self) -> Iterable[Part]:
        return self.parts()


class WholeFiles(msgspec.Struct, frozen=True):
    """A `Dataset.parts` of several such files, which a cluster can deal out to its workers."""

    files: list[WholeFile]

    def __call__(self) -> Iterator[Part]:
        return (part for file in self.files for part in file())

"""The first cells of each column of an input, and finding a column by the name that a user gives."""

from collections.abc import Sequence
from typing import Any

from textnb.errors import InputError
from textnb.readers.columns.names import folded, listed, quoted
from textnb.readers.columns.profiles import Profile


class ColumnSample:
    """A column is `free` until it is taken for a role. The `unnamed` ones go by their numbers."""

    def __init__(self, name: str, sample: dict[str, Sequence[Any]], unnamed: set[str]) -> None:
        self.name = name
        self.sample = sample
        self.unnamed = unnamed
        self.profiles = {column: Profile(cells) for column, cells in sample.items()}
        self.spellings: dict[str, list[str]] = {}
        for column in sample:
            self.spellings.setdefault(folded(column), []).append(column)
        self.free = dict(self.profiles)

    def take(self, columns: list[str]) -> list[str]:
        for column in columns:
            self.free.pop(column, None)
        return columns

    def find(self, name: str | None) -> list[str]:
        """Return the one column of this name, if there is one."""
        matches = [name] if name in self.profiles else self.spellings.get(folded(name or ""), [])
        return matches if name and len(matches) == 1 else []

    def present(self, given: Sequence[str]) -> list[str]:
        return [column for name in given for column in self.find(name)]

    def asked(self, given: Sequence[str], flag: str) -> list[str]:
        pieces = [piece for name in given for piece in ([name] if self.find(name) else name.split(","))]
        return list(dict.fromkeys(self.one(piece, flag) for piece in pieces))

    def one(self, name: str, flag: str) -> str:
        if found := self.find(name):
            return found[0]
        if name.isdecimal() and len(name) < 7 and 1 <= int(name) <= len(self.profiles):
            return list(self.profiles)[int(name) - 1]
        raise self.unclear(f"there is no column {quoted(name)}", f"{flag} with one of them")

    def unclear(self, problem: str, remedy: str) -> InputError:
        if not any(cells.values for cells in self.profiles.values()):
            return InputError(f"{self.name} has no records below its header")
        columns = listed(list(self.profiles))
        if len(self.unnamed) == len(self.profiles):
            columns += " (it has no header, so they go by number)"
        if len(self.profiles) == 1 and not folded(*self.profiles).replace(" ", "").isalpha():
            remedy = f"--delimiter if that is several columns, or else {remedy}"
        return InputError(f"{self.name}: {problem}.\nIts columns are {columns}; pass {remedy}.")

"""Which columns hold the text, the labels and the ids."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from textnb.errors import InputError
from textnb.readers import limits, names
from textnb.readers.names import ends_among, folded, is_among, listed, quoted
from textnb.readers.nesting import Path, column_paths, dug
from textnb.readers.plan import Plan
from textnb.readers.profiles import Profile
from textnb.readers.request import ALL, Request
from textnb.records import Columns


def find_plan(name: str, sample: dict[str, Sequence[Any]], request: Request, unnamed: Iterable[str] = ()) -> Plan:
    """Choose among the columns of `sample`: those asked for, else those remembered, else the evident ones."""
    return _Casting(name, sample, request, set(unnamed)).plan()


def plan_for_records(name: str, sample: list[dict[str, Any]], request: Request) -> tuple[Plan, dict[str, Path]]:
    """Choose among the keys of the first records, and return the way to each that is wanted."""
    paths = column_paths(sample)
    if not paths:
        raise InputError(f"{name} has no records")
    if len(paths) > limits.COLUMNS:
        raise InputError(f"{name} has over {limits.COLUMNS:,} keys, which is the limit; give each record the same keys")
    plan = find_plan(name, {column: dug(sample, path) for column, path in paths.items()}, request)
    return plan, {column: paths[column] for column in plan.wanted or list(paths)[:1]}


class _Casting:
    def __init__(self, name: str, sample: dict[str, Sequence[Any]], request: Request, unnamed: set[str]) -> None:
        self.name, self.request, self.unnamed = name, request, unnamed
        self.known = request.remembered or Columns()
        self.profiles = {column: Profile(cells) for column, cells in sample.items()}
        self.spellings: dict[str, list[str]] = {}
        for column in sample:
            self.spellings.setdefault(folded(column), []).append(column)
        self.free = dict(self.profiles)

    def plan(self) -> Plan:
        request = self.request
        text = self._take(self._asked(request.text, "--text"))
        features = self._listed_features()
        ids = self._take(self._asked([request.id] if request.id else [], "--id"))
        label = self._take(self._stated_label())
        ids = ids or self._take(self._evident_id())
        if not text and request.needs_text and (self.known.text or not (features or request.features)):
            text = self._take(self._remembered_text() or self._evident_text())
        if not label and request.reads_labels:
            label = self._take(self._evident_label())
        if request.features == ALL and not features:
            features = self._other_columns()
        if overlap := set(label) & {*text, *features.values()}:
            raise self._unclear(
                f"{quoted(overlap.pop())} cannot be both the label and what predicts it", "another --label"
            )
        return Plan(
            text=tuple(text),
            label=label[0] if label and request.reads_labels else None,
            id=ids[0] if ids else None,
            features=features,
            keep=tuple(self.profiles if request.keep == ALL else self._asked(request.keep, "--keep")),
            multi_label=request.multi_label,
        )

    def _take(self, columns: list[str]) -> list[str]:
        for column in columns:
            self.free.pop(column, None)
        return columns

    def _find(self, name: str | None) -> list[str]:
        """Return the one column of this name, if there is one."""
        matches = [name] if name in self.profiles else self.spellings.get(folded(name or ""), [])
        return matches if name and len(matches) == 1 else []

    def _asked(self, given: Sequence[str], flag: str) -> list[str]:
        pieces = [piece for name in given for piece in ([name] if self._find(name) else name.split(","))]
        return list(dict.fromkeys(self._one(piece, flag) for piece in pieces))

    def _one(self, name: str, flag: str) -> str:
        if found := self._find(name):
            return found[0]
        if name.isdecimal() and len(name) < 7 and 1 <= int(name) <= len(self.profiles):
            return list(self.profiles)[int(name) - 1]
        raise self._unclear(f"there is no column {quoted(name)}", f"{flag} with one of them")

    def _listed_features(self) -> dict[str, str]:
        if self.request.features not in ((), ALL):
            spelling = {folded(name): name for name in self.known.features}
            return {spelling.get(folded(c), c): c for c in self._take(self._asked(self.request.features, "--features"))}
        if missing := [name for name in self.known.features if not self._find(name)]:
            raise InputError(
                f"{self.name} lacks the features {listed(missing)}.\nIts columns are {listed([*self.profiles])}."
            )
        return {name: self._take(self._find(name))[0] for name in self.known.features}

    def _other_columns(self) -> dict[str, str]:
        # In a table with a header, a column with no name is a row index or a margin.
        headed = len(self.unnamed) < len(self.profiles)
        if columns := {name: name for name in self.free if not (headed and name in self.unnamed)}:
            return columns
        raise self._unclear("no column is left to be a feature", "--features with their names")

    def _remembered(self, name: str | None) -> list[str]:
        """A column's number means nothing in another file, except among features, which have nothing else to go by."""
        found = [column for column in self._find(name) if column in self.free]
        return [column for column in found if column not in self.unnamed or self.known.features]

    def _remembered_text(self) -> list[str]:
        found = [column for name in self.known.text for column in self._remembered(name)]
        if 0 < len(found) < len(self.known.text):
            raise self._unclear(f"it has only some of the text columns {listed(self.known.text)}", "--text COLUMN")
        return found

    def _stated_label(self) -> list[str]:
        """Also when labels are not read, so that their column is not taken for something else."""
        if self.request.label:
            return (
                [self._one(self.request.label, "--label")]
                if self.request.reads_labels
                else self._find(self.request.label)
            )
        if remembered := self._remembered(self.known.label):
            return remembered
        named = self._where(lambda name, _: folded(name) in ("label", "labels")) or self._where(
            lambda name, cells: is_among(name, names.LABEL) and not cells.measured and name not in self.known.text
        )
        return named if len(named) == 1 else []

    def _evident_id(self) -> list[str]:
        named = self._remembered(self.known.id) or self._where(lambda name, _: is_among(name, names.ID))
        named = named or self._where(lambda name, cells: ends_among(name, names.ID) and cells.variety == 1)
        return named if len(named) == 1 else []

    def _evident_text(self) -> list[str]:
        named = self._where(lambda name, cells: ends_among(name, names.TEXT) and not cells.numeric)
        prose = self._where(lambda _, cells: cells.prose)
        # Beside a "review", a long product name is no rival, but a title is.
        rivals = [name for name in prose if ends_among(name, names.TITLE) or name in named]
        found = (
            self._where(lambda name, _: folded(name) == "text")
            or [name for name in prose if ends_among(name, frozenset(["text"]))]
            or (rivals if set(named) & set(prose) else [])
            or self._where(lambda name, cells: name in prose or (name in named and cells.wordy and cells.variety > 0.7))
            or named
            or self._where(lambda _, cells: len(self.profiles) <= 3 and cells.wordy and not cells.categorical)
            or self._where(lambda _, cells: len(self.profiles) == 2 and cells.length >= 2.5)
            or self._where(lambda _, cells: len(self.free) == 1 and cells.wordy)
        )
        if len(found) > 1 and not self.unnamed.isdisjoint(found):  # With no names to go by, a much longer one will do.
            longest = max(self.profiles[name].length for name in found)
            found = [
                name for name in found if 2 * self.profiles[name].length > longest or self.profiles[name].length > 4
            ]
        if len(found) > 1:
            raise self._unclear(f"the text could be in {listed(found)}", "--text COLUMN, once for each that you want")
        if not found:
            raise self._unclear("no column looks like text", "--text COLUMN, or --features all to classify by columns")
        return found

    def _evident_label(self) -> list[str]:
        found = (
            self._where(lambda name, cells: is_among(name, names.LABEL) and not cells.measured)
            or self._where(lambda name, cells: ends_among(name, names.LABEL) and not cells.measured and not cells.prose)
            or self._where(lambda _, cells: cells.categorical)
            or self._where(lambda name, cells: self.request.needs_labels and self._is_all_that_is_left(name, cells))
        )
        if len(found) > 1:
            raise self._unclear(f"the labels could be in {listed(found)}", "--label COLUMN")
        if not found and self.request.needs_labels:
            raise self._unclear(
                "no column looks like labels", "--label COLUMN, or label the whole file with LABEL=PATH"
            )
        return found

    def _is_all_that_is_left(self, name: str, cells: Profile) -> bool:
        """In a small file, or one with many classes, labels need not repeat in the sample."""
        rivals = [other for other, profile in self.free.items() if profile.values and not profile.measured]
        rivals = [other for other in rivals if self.free[other].variety < 1] or rivals
        return rivals == [name] and not cells.prose and not (cells.variety == 1 and len(cells.values) > 20)

    def _where(self, test: Callable[[str, Profile], bool]) -> list[str]:
        return [name for name, cells in self.free.items() if test(name, cells)]

    def _unclear(self, problem: str, remedy: str) -> InputError:
        if not any(cells.values for cells in self.profiles.values()):
            return InputError(f"{self.name} has no records below its header")
        columns = listed(list(self.profiles))
        if len(self.unnamed) == len(self.profiles):
            columns += " (it has no header, so they go by number)"
        return InputError(f"{self.name}: {problem}.\nIts columns are {columns}; pass {remedy}.")

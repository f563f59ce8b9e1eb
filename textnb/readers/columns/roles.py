"""Which columns hold the text, the labels and the ids."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from textnb.data.identifiers import identifiers, left_out
from textnb.data.records import Columns
from textnb.errors import InputError
from textnb.readers import limits
from textnb.readers.columns import exports, guess
from textnb.readers.columns.labels import LabelLayout
from textnb.readers.columns.names import folded, listed, typed
from textnb.readers.columns.nesting import Path, column_paths, dug
from textnb.readers.columns.plan import Plan
from textnb.readers.columns.profiles import Profile
from textnb.readers.columns.sample import ColumnSample
from textnb.readers.columns.ticks import hold_names, is_yes_or_no
from textnb.readers.columns.times import checked_order
from textnb.readers.request import ALL, ReadOptions, names
from textnb.readers.review import ReviewPlan, is_review

_WRITTEN_BY_CLASSIFY = {"probability", "log_odds", "status"}


def find_plan(name: str, sample: dict[str, Sequence[Any]], request: ReadOptions, unnamed: Iterable[str] = ()) -> Plan:
    """Choose among the columns of `sample`: those asked for, else those remembered, else the evident ones."""
    if request.reads_labels and is_review(sample):
        return ReviewPlan.of(sample, request)
    return _Chooser(name, sample, request, set(unnamed)).plan()


def plan_for_records(name: str, sample: list[dict[str, Any]], request: ReadOptions) -> tuple[Plan, dict[str, Path]]:
    """Choose among the keys of the first records, and return the way to each that is wanted."""
    paths = column_paths(sample)
    if not paths:
        raise InputError(f"{name} has no records")
    if len(paths) > limits.COLUMNS:
        raise InputError(f"{name} has over {limits.COLUMNS:,} keys, which is the limit; give each record the same keys")
    plan = find_plan(name, {column: dug(sample, path) for column, path in paths.items()}, request)
    return plan, {column: paths[column] for column in plan.wanted or list(paths)[:1]}


def _only(columns: list[str]) -> list[str]:
    return columns if len(columns) == 1 else []


class _Chooser(ColumnSample):
    """Gives out the roles one by one."""

    def __init__(self, name: str, sample: dict[str, Sequence[Any]], request: ReadOptions, unnamed: set[str]) -> None:
        super().__init__(name, sample, unnamed)
        self.request = request
        self.known = request.remembered or Columns()
        self.notes: list[str] = []

    def plan(self) -> Plan:
        request = self.request
        self.take(exports.bookkeeping(self.sample))
        text = self.take(self.asked(request.text, "--text"))
        features = self._listed_features()
        ids = self.take(self.asked(names(request.id), "--id"))
        group = self._reserved(request.group, self.known.group, "--group")
        time = self._reserved(request.time, self.known.time, "--time")
        label = self.take(self._stated_label()) or self._reserved_label(group, time)
        self.take([name for name in self.free for parent in label if name.startswith(f"{parent}.")])
        ids = ids or self.take(self._remembered(self.known.id) or _only(guess.ids(self.free)))
        if not text and request.needs_text and (self.known.text or not (features or request.features)):
            text = self.take(self._remembered_text() or self._evident_text())
        label = (label or self.take(self._evident_label())) if request.reads_labels else []
        if request.features == ALL and not features:
            features = {name: name for name in self.take(self._other_columns(beside_text=bool(text)))}
        if not set(label).isdisjoint([*text, *features.values()]):
            raise self.unclear(f"{listed(label)} cannot be both the label and what predicts it", "another --label")
        if not set(label).isdisjoint([group, time]):
            raise self.unclear(f"{listed(label)} cannot be both the label and the group or time", "another column")
        if label == ["label"] and self.profiles.keys() >= _WRITTEN_BY_CLASSIFY:
            self.notes.append(f"{self.name} is from `classify`: its labels are a model's, unless you corrected them")
        layout = LabelLayout.of(self.sample[label[0]] if len(label) == 1 else (), request.multi_label)
        return Plan(
            text=tuple(text),
            label=next(iter(_only(label)), None),
            label_columns=tuple(label) if len(label) > 1 else (),
            names_in_columns=len(label) > 1 and hold_names({name: self.sample[name] for name in label}),
            id=next(iter(ids), None),
            group=group,
            time=time,
            day_first=None if time is None else self._day_first(time),
            features=features,
            keep=tuple(self.profiles if request.keep == ALL else self.asked(request.keep, "--keep")),
            multi_label=layout.several or len(label) > 1,
            presumed_single=request.multi_label is None,
            label_layout=layout,
            verdicts=exports.verdicts_for(self.sample, label),
            notes=tuple(self.notes),
            hints=() if request.labels != "required" else guess.hints(self.free, group, time),
        )

    def _reserved(self, asked: str | None, remembered: str | None, flag: str) -> str | None:
        """Return the column that was asked for. One that a model remembers is not needed, but has no other role."""
        self.take(self.find(remembered))
        return None if asked is None else self.take([self.one(asked, flag)])[0]

    def _reserved_label(self, *columns: str | None) -> list[str]:
        """Return a group or time column that is named like the labels, rather than take some other for them."""
        reserved = {name: self.profiles[name] for name in columns if name is not None}
        return _only(guess.named_labels(reserved)) if self.request.needs_labels else []

    def _day_first(self, column: str) -> bool | None:
        known = self.request.day_first
        return checked_order(self.name, column, self.sample[column]) if known is None else known

    def _listed_features(self) -> dict[str, str]:
        if self.request.features not in ((), ALL):
            spelling = {folded(name): name for name in self.known.features}
            return {spelling.get(folded(c), c): c for c in self.take(self.asked(self.request.features, "--features"))}
        if missing := [name for name in self.known.features if not self.find(name)]:
            raise InputError(
                f"{self.name} lacks the features {listed(missing)}.\nIts columns are {listed([*self.profiles])}."
            )
        return {name: self.take(self.find(name))[0] for name in self.known.features}

    def _other_columns(self, beside_text: bool) -> list[str]:
        # In a table with a header, a column with no name is a row index or a margin.
        headed = len(self.unnamed) < len(self.profiles)
        named = {name: self.sample[name] for name in self.free if not (headed and name in self.unnamed)}
        if ids := identifiers(named, beside_text):
            self.notes.append(f"{self.name}: {left_out(ids)}")
        if columns := [name for name in named if name not in ids]:
            return columns
        but_ids = f" but {listed(ids)}, which look like ids" if ids else ""
        raise self.unclear(f"no column is left to be a feature{but_ids}", "--features with their names")

    def _remembered(self, name: str | None, fits: Callable[[Profile], bool] = lambda _: False) -> list[str]:
        """A column's number means little in another file, so its cells must fit, or the features go by number too."""
        found = [column for column in self.find(name) if column in self.free]
        return [c for c in found if c not in self.unnamed or self.known.features or fits(self.free[c])]

    def _remembered_text(self) -> list[str]:
        found = [column for name in self.known.text for column in self._remembered(name, lambda cells: cells.prose)]
        if 0 < len(found) < len(self.known.text):
            raise self.unclear(f"it has only some of the text columns {listed(self.known.text)}", "--text COLUMN")
        return found

    def _stated_label(self) -> list[str]:
        """Also when labels are not read, so that their column is not taken for something else."""
        if given := self.request.label:
            return self.asked(given, "--label") if self.request.reads_labels else self.present(given)
        if self.known.label_columns and len(found := self.present(self.known.label_columns)) > 1:
            return self.asked(self.known.label_columns, "--label") if self.request.reads_labels else found
        remembered = self._remembered(self.known.label, lambda cells: cells.categorical)
        if not remembered and (offered := exports.label_candidates(self.sample)):
            if len(offered) > 1 and self.request.needs_labels:
                raise self.unclear(f"the labels could be in {listed(offered)}", "--label COLUMN")
            return _only(offered)
        return remembered or _only([name for name in guess.named_labels(self.free) if name not in self.known.text])

    def _evident_text(self) -> list[str]:
        found = guess.texts(self.free, len(self.profiles))
        if len(found) > 1:
            raise self.unclear(f"the text could be in {listed(found)}", "--text COLUMN, once for each that you want")
        if not found:
            raise self.unclear("no column looks like text", "--text COLUMN, or --features all to classify by columns")
        return found

    def _evident_label(self) -> list[str]:
        if self.request.needs_labels and exports.is_label_studio(self.sample):
            remedy = "--label COLUMN if the labels are elsewhere"
            raise self.unclear("none of its first tasks has a finished annotation that classifies the text", remedy)
        found = guess.labels(self.free, self.request.needs_labels) if self.request.infers_label else []
        if len(found) > 1 and self.request.remembered and not self.request.needs_labels:
            return []
        if len(found) > 1:
            remedy = "--label COLUMN"
            if len(ticks := [name for name in self.free if is_yes_or_no(self.sample[name])]) > 1:
                call = " ".join(f"--label {typed(name)}" for name in ticks[:100])
                remedy += f" or, if each is a yes or no for one label, {call}"
            raise self.unclear(f"the labels could be in {listed(found)}", remedy)
        if not found and self.request.needs_labels:
            unlabelled = 'Data with no labels goes after --unlabelled, and `textnb.read` takes it with labels="ignored"'
            remedy = f"--label COLUMN, or LABEL=PATH to label the whole file. {unlabelled}"
            raise self.unclear("no column looks like labels", remedy)
        return found

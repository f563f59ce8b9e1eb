"""Which columns of a Python caller's table are text and which are features, when there is no model to say."""

from __future__ import annotations

from msgspec.structs import replace

from textnb.data.frames import Table, evident_text, is_prose, listed_values
from textnb.data.identifiers import identifiers, left_out
from textnb.data.labels import listed
from textnb.data.records import Columns
from textnb.errors import InputError
from textnb.readers.columns import guess
from textnb.readers.columns.profiles import Profile
from textnb.readers.python_labels import GivenLabels, column_equal_to

_CELLS_PROFILED = 200


def training_columns(
    table: Table, labels: GivenLabels | None, asked: Columns, needs_features: bool, *, all_features: bool
) -> tuple[Columns, list[str], list[str]]:
    """Return the columns to train on, notes on what was chosen, and hints on what was not."""
    label_names, notes = _label_columns(table, labels)
    if both := [name for name in (*asked.text, *asked.features) if name in label_names]:
        raise InputError(f"{listed(both)} cannot be both the label and what predicts it")
    taken = {*label_names, *asked.text, *asked.features, asked.group, asked.time}
    free = {name: cells for name, cells in table.items() if name not in taken}
    ids = identifiers(free, beside_text=bool(asked.text) or "text" in free) if all_features else []
    text = asked.text or (() if asked.features else _evident_text(free, ids, needs_features))
    ids = [name for name in ids if name not in text]
    if len(ids) == len(free) and not text:  # With nothing else to learn from, the caller must mean them.
        ids = []
    features = tuple(name for name in free if name not in text and name not in ids) if all_features else asked.features
    if not text and not features:
        raise InputError("no column is left to learn from; name some in text= or features=")
    notes += [left_out(ids)] if ids else []
    if text and features and all_features:
        notes.append(f"besides the text, it learns from {listed(features, 20)}; features=[] would use the text alone")
    others = [name for name in free if name not in text and (text or name not in features)]
    hints = guess.hints({n: Profile(listed_values(free[n][:_CELLS_PROFILED])) for n in others}, asked.group, asked.time)
    return replace(asked, text=text, features=features), notes, list(hints)


def _label_columns(table: Table, labels: GivenLabels | None) -> tuple[list[str], list[str]]:
    """Return the columns that hold the labels, found by name or else by value, and a note in the latter case."""
    if labels is None:
        return [], []
    if named := [name for name in labels.names if name in table]:
        return named, []
    if len(table) > 1 and (name := column_equal_to(labels, table)):
        return [name], [f"the column {name!r} equals the labels, so it is not used as a feature"]
    return [], []


def _evident_text(free: Table, ids: list[str], needs_features: bool) -> tuple[str, ...]:
    """Return the column called "text", else a lone column of prose."""
    rest = {name: cells for name, cells in free.items() if name == "text" or name not in ids} or free
    if needs_features and len(rest) == 1:
        return ()
    return tuple(name for name in evident_text(rest) if name == "text" or is_prose(rest[name]))

"""The labels in a JSON value: a list of names, a score for each name, or the objects of a labelling tool."""

from collections.abc import Collection
from numbers import Real
from typing import Any

from textnb.data.numbers import number
from textnb.readers.columns.cells import string
from textnb.readers.columns.names import LABEL, is_among

CHOICES = ("choices", "taxonomy")  # Label Studio's names for a list of labels
SPAN_KEYS = frozenset(("start", "start_offset", "begin"))  # An object with one of these labels a part of the text.


def object_labels(value: Any) -> tuple[str, ...] | None:
    """Return the labels in a list or an object. None if it holds something else, such as spans."""
    if isinstance(value, dict):
        chosen = chosen_in(value)
        return _scored(value) if chosen is None or len(value) > 1 else chosen
    if not isinstance(value, list) or list in map(type, value):
        return None
    found = [_named(item) if isinstance(item, dict) else (string(item).strip(),) for item in value]
    return None if None in found else tuple(label for labels in found for label in labels or ())


def could_be_labels(keys: Collection[str]) -> bool:
    """Whether an object's keys may name labels. Those of {"label": 1, "score": 0.9} or {"spam": true} name columns."""
    return len(keys) > 1 and not any(is_among(key, LABEL) for key in keys)


def chosen_in(value: dict[str, Any]) -> tuple[str, ...] | None:
    """Return the labels in {"choices": [...]}, or the paths in {"taxonomy": [[...]]}."""
    chosen = next((value[key] for key in CHOICES if isinstance(value.get(key), list)), None)
    if chosen is None or not SPAN_KEYS.isdisjoint(value):
        return None
    return tuple("/".join(map(string, path)) if isinstance(path, list) else string(path).strip() for path in chosen)


def _named(item: dict[str, Any]) -> tuple[str, ...] | None:
    """Read {"name": "a"} or {"label": "a", "score": 0.9}, as an item of a list."""
    name = item.get("label", item.get("name"))
    if not isinstance(name, str | int) or not SPAN_KEYS.isdisjoint(item):
        return chosen_in(item)
    return _scored({name: item.get("score", item.get("value", 1))})


def _scored(scores: dict[Any, Any]) -> tuple[str, ...] | None:
    """Read a score from 0 to 1 for each label, as in spaCy."""
    scores = {name: number(score, ".") if isinstance(score, str) else score for name, score in scores.items()}
    if not all(score is None or (isinstance(score, Real) and 0 <= float(score) <= 1) for score in scores.values()):
        return None
    return tuple(string(name) for name, score in scores.items() if (score or 0) >= 0.5)

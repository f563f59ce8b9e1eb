"""Refuse what cannot be learned from a pool, and say why."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from textnb.data.labels import Labels, class_key, listed
from textnb.data.records import Dataset, Label
from textnb.errors import InputError, SettingError
from textnb.features.text.hashing import is_ngram
from textnb.features.text.vocabulary import spelled
from textnb.settings import ON_COLUMNS, Settings
from textnb.training.unlabelled.features import Occurrences
from textnb.training.unlabelled.texts import Texts

_FLAGS = "--unlabelled, --describe and --other"
_LEAST_COVERAGE = 0.75


def check_request(
    sources: list[Dataset], describe: Mapping[Label, str], other: Label | None, settings: Settings
) -> None:
    if not sources:
        raise SettingError("descriptions need texts to learn from; give them with --unlabelled")
    if settings.multi_label:
        raise SettingError(f"{_FLAGS} give each text one label, so they do not go with --multi-label")
    if settings.method in ON_COLUMNS:
        raise SettingError(f"{_FLAGS} work on text, but --method {settings.method} is for tables")
    for data in sources:
        if data.mail or data.vectors or data.columns.features:
            kind = "mail" if data.mail else "vectors" if data.vectors else "table rows"
            raise SettingError(f"{_FLAGS} work on text, but {data.name} holds {kind}")
        if data.columns.time:
            raise SettingError(f"--time does not go with {_FLAGS}: the unlabelled texts are not divided by time")
    if any(class_key(label, exact=True) is None for label in [*describe, *([] if other is None else [other])]):
        raise SettingError("--describe and --other need a label, as in --describe tech='software, gadgets'")
    if len({class_key(label, settings.exact_labels) for label in describe}) < len(describe):
        raise SettingError(f"two of the described labels are one class: {listed(list(describe))}")
    for label, text in describe.items():
        if not isinstance(text, str) or not text.strip():
            raise SettingError(f"the description of {label!r} must be some words, not {text!r}")


def check_classes(names: Labels, texts: Texts, other: Label | None) -> None:
    if not texts.labelled and not texts.descriptions:
        raise InputError("nothing says what the classes are; give some labelled records, or --describe LABEL=WORDS")
    if len(names.names) < 2:
        raise InputError(
            f"there is only one class, {names.names[0]!r}; describe or label another, or add --other LABEL for the rest"
        )
    if other is not None and not texts.pool_size:
        raise InputError(f"--other {other} is looked for among unlabelled texts; give some with --unlabelled")


def description_notes(names: Labels, texts: Texts, counts: Occurrences, pretrained: bool) -> list[str]:
    """Say which of the descriptions' words occur in no text. Without a pretrained model, some must."""
    occurs = np.bincount(counts.matrix[: texts.records].indices, minlength=counts.matrix.shape[1]) > 0
    notes = []
    described: dict[frozenset[int], Label] = {}
    for row in range(texts.records, len(texts.texts)):
        label = names.names[texts.classes[row]]
        terms = counts.matrix[row].indices
        words = terms[~is_ngram(counts.bag.keys[terms])]
        if not occurs[words].any() and not pretrained:
            raise InputError(
                f"no word of the description of {label!r}, {texts.texts[row]!r}, occurs in the {texts.records:,} "
                "texts; use words that they use, in their language"
            )
        earlier = described.setdefault(frozenset(words if pretrained else words[occurs[words]]), label)
        if earlier != label and len(words):
            raise InputError(f"{earlier!r} and {label!r} are described by the same words, so nothing tells them apart")
        if absent := spelled(counts.bag.vocabulary, counts.bag.keys[words[~occurs[words]]]):
            notes.append(f"in the description of {label!r}, no text has {listed(sorted(absent))}")
    return notes


def is_foreign(texts: Texts, counts: Occurrences) -> bool:
    """Tell whether the pool lacks many more of the labelled records' words than of its own."""
    words = counts.matrix[: texts.records][:, np.flatnonzero(counts.is_word)]
    labelled = words[: texts.labelled].indices
    pool = words[texts.labelled :].indices
    if not len(labelled) or not len(pool):
        return False
    having = np.bincount(pool, minlength=words.shape[1])
    return bool((having[labelled] > 0).mean() < _LEAST_COVERAGE * (having[pool] > 1).mean())

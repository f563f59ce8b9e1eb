"""Train a multi-label model: a method learns the records spread over their labels, and each label is calibrated."""

from __future__ import annotations

from msgspec.structs import replace

from textnb.classifiers.naive_bayes.one_vs_rest import OneVsRestNaiveBayes
from textnb.data.labels import listed
from textnb.data.records import Dataset
from textnb.engine.multilabel import spread
from textnb.engine.workers import Workers
from textnb.errors import InputError, SettingError
from textnb.settings import Settings
from textnb.storage.multilabel_state import MultiLabelState
from textnb.training import train

_FEWEST_IDS = 10


def train_tags(data: Dataset, settings: Settings, workers: Workers) -> tuple[MultiLabelState, list[str]]:
    _check_settings(settings)
    inner = replace(settings, calibrate=False)
    like = None
    if settings.method == "auto" and (data.columns.features or data.vectors):
        inner = replace(inner, method="logistic")
    elif settings.method == "auto":
        like = OneVsRestNaiveBayes.untrained(settings)
    state, notes = train.train(spread(data, settings.exact_labels), inner, workers, like, fewest_classes=1)
    tags = MultiLabelState.calibrated(settings, replace(state, inputs=replace(state.inputs, mail=data.mail)))
    _check_labels(tags, data)
    if lonely := [label for label, count in zip(tags.labels, tags.class_counts, strict=True) if count == 1]:
        notes.append(f"only one example of {listed(lonely)}; expect little of such a label")
    return tags, notes


def _check_settings(settings: Settings) -> None:
    for name, given in {"--priors": settings.priors, "--shrinkage": settings.shrinkage}.items():
        if given is not None:
            raise SettingError(f"{name} does not apply to --multi-label, where each label is a yes or no of its own")
    if settings.calibrate is False:
        raise SettingError("a multi-label model is always calibrated, as its thresholds rest on that")


def _check_labels(tags: MultiLabelState, data: Dataset) -> None:
    if not tags.labels:
        raise InputError(f"{data.name} has no labelled records")
    if data.columns.label and len(tags.labels) >= max(_FEWEST_IDS, 0.9 * tags.class_counts.sum()):
        raise InputError(
            f'{data.name}: the column "{data.columns.label}" has {len(tags.labels):,} different values and hardly any '
            "twice, so it holds ids rather than labels; choose another with --label"
        )

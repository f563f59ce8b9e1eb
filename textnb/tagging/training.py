"""Train a multi-label model: a method learns the records spread over their labels, and each label is calibrated."""

from __future__ import annotations

from msgspec.structs import replace

from textnb import training
from textnb.errors import InputError, SettingError
from textnb.labels import listed
from textnb.methods.tag_bayes import TagBayes
from textnb.methods.tag_sets import spread
from textnb.records import Dataset
from textnb.settings import Settings
from textnb.tagging.state import TagState
from textnb.workers import Workers

_FEWEST_IDS = 10


def train_tags(data: Dataset, settings: Settings, workers: Workers) -> tuple[TagState, list[str]]:
    _check_settings(settings)
    inner, like = replace(settings, calibrate=False), None
    if settings.method == "auto" and (data.columns.features or data.vectors):
        inner = replace(inner, method="logistic")
    elif settings.method == "auto":
        like = TagBayes.untrained(settings)
    state, notes = training.train(spread(data, settings.exact_labels), inner, workers, like, fewest_classes=1)
    tags = TagState.calibrated(settings, replace(state, inputs=replace(state.inputs, mail=data.mail)))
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


def _check_labels(tags: TagState, data: Dataset) -> None:
    if not tags.labels:
        raise InputError(f"{data.name} has no labelled records")
    if data.columns.label and len(tags.labels) >= max(_FEWEST_IDS, 0.9 * tags.class_counts.sum()):
        raise InputError(
            f'{data.name}: the column "{data.columns.label}" has {len(tags.labels):,} different values and hardly any '
            "twice, so it holds ids rather than labels; choose another with --label"
        )

"""The model of the labelled records and the guesses, with its held-out scores and calibration."""

from __future__ import annotations

import copy
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from msgspec.structs import replace

from textnb.data.labels import Labels, listed
from textnb.data.records import Batch, Dataset, Label
from textnb.decide.guesses import Guesses
from textnb.decide.priors import check_priors
from textnb.engine.summary import Summary
from textnb.engine.workers import Workers
from textnb.keywords import Embed
from textnb.settings import Settings
from textnb.stats.tally import Tally
from textnb.storage.state import State
from textnb.training.unlabelled.checks import description_notes, is_foreign
from textnb.training.unlabelled.features import Features, Occurrences
from textnb.training.unlabelled.fitting import Labelling, Trainer, cross_validated, label_weight, labelling_of, weighted
from textnb.training.unlabelled.guess import guess
from textnb.training.unlabelled.meaning import Meaning, meanings
from textnb.training.unlabelled.texts import Texts

if TYPE_CHECKING:
    from textnb.training.unlabelled.vectors import Embedded


class PoolFit(NamedTuple):
    state: State
    notes: list[str]
    meanings: list[Meaning]  # empty if nothing was guessed
    is_foreign: bool = False  # whether the pool is unlike the labelled records


class Given(NamedTuple):
    """What the user gave, once it is read."""

    texts: Texts
    names: Labels
    other: Label | None
    labelled: Summary | None
    like: Dataset  # describes the input


def fit_pool(given: Given, settings: Settings, workers: Workers, embed: Embed | None) -> PoolFit:
    texts, names, other, _, _ = given
    counts = Occurrences.of(texts.texts, settings)
    is_pretrained = settings.embed not in (None, "lsa")
    notes = description_notes(names, texts, counts, is_pretrained)
    embedded = _embedded(texts, settings, embed) if is_pretrained else None
    features = Features.of(counts, len(names.names), embedded.vectors if embedded else None)
    classes = guess(features, texts.classes, texts.descriptions, names.position(other))
    found = meanings(names.names, texts, classes, counts, features.vectors) if texts.pool_size else []
    if other is not None and names.find(other) not in classes:
        notes.append(f"every topic in the unlabelled texts fits a class, so the model has no label {other!r}")
        found.pop(names.find(other))
        given, classes = _without_other(given, classes)
    if unused := [meaning.label for meaning in found if not meaning.guessed]:
        notes.append(f"none of the unlabelled texts was taken for {listed(unused)}; expect little of such a class")
    vectors, for_training = embedded.for_training(features, settings) if embedded else (None, settings)
    state = _state(given, features, classes, _trainer(given, vectors, for_training, workers))
    state = replace(embedded.for_texts(state, features) if embedded else state, settings=settings)
    check_priors(settings.priors, state.names.find, len(state.labels))
    return PoolFit(state, notes, found, is_foreign(texts, counts))


def _embedded(texts: Texts, settings: Settings, embed: Embed | None) -> Embedded:
    from textnb.training.unlabelled.vectors import Embedded

    return Embedded.of(texts.texts, settings, embed)


def _without_other(given: Given, classes: np.ndarray) -> tuple[Given, np.ndarray]:
    gone = given.names.find(given.other)
    texts = given.texts._replace(classes=given.texts.classes - (given.texts.classes > gone))
    names = Labels([label for number, label in enumerate(given.names.names) if number != gone], exact=True)
    return given._replace(texts=texts, names=names, other=None), classes - (classes > gone)


def _trainer(given: Given, vectors: np.ndarray | None, settings: Settings, workers: Workers) -> Trainer:
    records = Batch(count=len(given.texts.texts), texts=given.texts.texts, vectors=vectors)
    like = copy.copy(given.like)
    like.columns = replace(like.columns, group=None)
    like.vectors = vectors is not None
    # Even the textbook methods are calibrated, or they would be as sure as if the guesses were facts.
    settings = replace(settings, calibrate=settings.calibrate is not False)
    return Trainer(records, given.names, like, settings, workers.alone() if like.vectors else workers)


def _state(given: Given, features: Features, classes: np.ndarray, trainer: Trainer) -> State:
    """Train as if the guesses were labels. Then give real labels their weight, and keep only what they show."""
    texts, names, other, labelled, _ = given
    plain = labelling_of(texts, classes)
    guessed = trainer.trained(plain)
    weight = label_weight(texts, guessed.classifier)
    whole = weighted(plain, texts, weight)
    classifier = trainer.relabelled(guessed.classifier, plain, whole) if weight > 1 else guessed.classifier
    again = partial(guess, features, descriptions=texts.descriptions, other=names.position(other))
    held_out = cross_validated(trainer, texts, labelled, (classifier, whole), again) if labelled else None
    log_odds = guessed.calibration.log_posteriors(guessed.held_out.scores, np.log(guessed.class_counts))
    guesses = Guesses.of(_guessed_ledger(texts, plain), weight, guessed.calibration, log_odds)
    state = State.fitted(
        guessed.labels,
        settings=guessed.settings,
        inputs=guessed.inputs,
        class_counts=guessed.class_counts,
        ledger=guessed.ledger - guesses.ledger,
        classifier=classifier,
        held_out=held_out or guessed.held_out.take(np.zeros(0, dtype=np.intp)),
        calibrated=guessed.calibrated,
        guesses=guesses,
    )
    return state.with_familiarity_scale(guessed.held_out)


def _guessed_ledger(texts: Texts, labelling: Labelling) -> Tally:
    rows = texts.labelled + np.flatnonzero(labelling.copies[texts.labelled :])
    return Tally.of(texts.digests()[rows], labelling.classes[rows])

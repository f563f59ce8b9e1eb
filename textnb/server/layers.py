"""Classify mail by the sum of two models' counts. Adding them as terms are met spares a copy for each user."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import asdict, replace

from textnb.classifiers.naive_bayes.mail import MailNaiveBayes
from textnb.classifiers.naive_bayes.mail_counts import MailClassifier
from textnb.classifiers.naive_bayes.mail_released import ReleasedMailNaiveBayes
from textnb.data.records import Batch
from textnb.decide.calibration import Calibration
from textnb.decide.scores import Scores
from textnb.errors import ModelError
from textnb.stats.tally import Tally
from textnb.storage.modelfile import encode
from textnb.storage.state import State

_CERTAIN_LOG_ODDS = 20.0  # beyond any cutoff


class _Layer(NamedTuple):
    classifier: MailClassifier
    ledger: Tally
    classes: np.ndarray  # the position of each of its classes among those of all the layers


class _SummedCounts:
    layers: tuple[_Layer, ...]

    def score(self, batch: Batch) -> Scores:
        """One lesson seldom outweighs the shared counts, but on that very message the user has the last word."""
        scores: Scores = super().score(batch)  # type: ignore[misc]
        if batch.digests is not None:
            own = self.layers[-1]
            places, rows = own.ledger.find(batch.digests)
            scores.values[rows] = -_CERTAIN_LOG_ODDS
            scores.values[rows, own.classes[own.ledger.classes[places]]] = 0
            scores.evidence[rows] = True
            if scores.suspected is not None:
                scores.suspected[rows] = False
        return scores

    @cached_property
    def documents(self) -> np.ndarray:
        total = np.zeros(max(layer.classes.max() for layer in self.layers) + 1)
        for classifier, _, classes in self.layers:
            total[classes] += classifier.documents
        return total

    def counts_of(self, prefixes: np.ndarray) -> np.ndarray:
        total = np.zeros((len(self.documents), len(prefixes)), dtype=np.float32)
        for classifier, _, classes in self.layers:
            total[classes] += classifier.counts_of(prefixes)
        return total


class _Layered(_SummedCounts, MailNaiveBayes, frozen=True):
    layers: tuple[_Layer, ...] = ()


class _LayeredReleased(_SummedCounts, ReleasedMailNaiveBayes, frozen=True):
    layers: tuple[_Layer, ...] = ()


_LAYERED: dict[type, Any] = {MailNaiveBayes: _Layered, ReleasedMailNaiveBayes: _LayeredReleased}


def mail_classifier(state: State) -> Any:
    """Return the classifier, if it is one whose counts can be layered."""
    if type(state.classifier) not in _LAYERED or state.settings.min_count or state.settings.max_features:
        raise ModelError("--users needs a model trained on mail, without --method, --min-count or --max-features")
    return state.classifier


def layered(shared: State, own: State) -> State:
    """Return a state that classifies new mail as the two would if merged. It is not for editing or saving."""
    if not (shared.labels and own.labels):
        return own if own.labels else shared
    if _reading_of(own) != _reading_of(shared):
        raise ModelError("it reads mail by other rules than the shared model; delete it, and teach it again")
    names = shared.names.extended(own.labels)
    count = len(names.names)
    base = mail_classifier(shared)
    layers = tuple(
        _Layer(mail_classifier(state), state.ledger, names.positions(state.labels)) for state in (shared, own)
    )
    classifier = _LAYERED[type(base)](**asdict(base), layers=layers)
    return replace(
        shared,
        labels=tuple(names.names),
        class_counts=classifier.documents,
        classifier=classifier,
        held_out=shared.held_out.reindex_classes(layers[0].classes, count),
        calibration=shared.calibration if count == len(shared.labels) else Calibration.none(count),
    )


def _reading_of(state: State) -> tuple[int, bytes]:
    """Counts add only if the same text gave the same terms."""
    return state.inputs.reading_rules, encode(mail_classifier(state).counting)[0]

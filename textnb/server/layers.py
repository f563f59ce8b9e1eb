"""Classify mail by the sum of two models' counts. Adding them as terms are met spares a copy for each user."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.naive_bayes.mail_counts import MailClassifier
from textnb.data.records import Batch
from textnb.decide.calibration import Calibration
from textnb.decide.contributions import Contributions
from textnb.decide.scores import Scores
from textnb.errors import ModelError
from textnb.stats.tally import Tally
from textnb.storage.modelfile import encode
from textnb.storage.state import State

_CERTAIN_LOG_ODDS = 20.0  # beyond any cutoff


class _Layer(NamedTuple):
    classifier: Any  # a MailClassifier
    ledger: Tally
    classes: np.ndarray  # the position of each of its classes among those of all the layers


class LayeredClassifier(MailClassifier):
    """It is never saved, and can only score and explain."""

    def __init__(self, shared: _Layer, own: _Layer, classes: int) -> None:
        self._own = own
        documents = np.zeros(classes)
        for layer in (shared, own):
            documents[layer.classes] += layer.classifier.documents
        # A copy of the shared classifier keeps its formula. These two members are all that it knows of the counts.
        self._summed = replace(shared.classifier)
        vars(self._summed).update(documents=documents, counts_of=partial(_summed_counts, (shared, own), classes))
        self.documents = documents

    def score(self, batch: Batch) -> Scores:
        """One lesson seldom outweighs the shared counts, but on that very message the user has the last word."""
        scores: Scores = self._summed.score(batch)
        if batch.digests is not None:
            places, rows = self._own.ledger.find(batch.digests)
            scores.values[rows] = -_CERTAIN_LOG_ODDS
            scores.values[rows, self._own.classes[self._own.ledger.classes[places]]] = 0
            scores.evidence[rows] = True
            if scores.suspected is not None:
                scores.suspected[rows] = False
        return scores

    def explain(self, batch: Batch) -> Contributions:
        return self._summed.explain(batch)


def _summed_counts(layers: tuple[_Layer, ...], classes: int, prefixes: np.ndarray) -> np.ndarray:
    total = np.zeros((classes, len(prefixes)), dtype=np.float32)
    for layer in layers:
        total[layer.classes] += layer.classifier.counts_of(prefixes)
    return total


def mail_classifier(state: State) -> Any:
    """Return the classifier, if it is one whose counts can be layered."""
    if not isinstance(state.classifier, MailClassifier) or state.settings.min_count or state.settings.max_features:
        raise ModelError("--users needs a model trained on mail, without --method, --min-count or --max-features")
    return state.classifier


def layered(shared: State, own: State) -> State:
    """Return a state that classifies new mail as the two would if merged. It is not for editing or saving."""
    if not (shared.labels and own.labels):
        return own if own.labels else shared
    if _reading_of(own) != _reading_of(shared):
        raise ModelError("the user's model reads mail by other rules than the shared one; delete it, and teach it anew")
    names = shared.names.extended(own.labels)
    count = len(names.names)
    base, top = (_Layer(mail_classifier(state), state.ledger, names.positions(state.labels)) for state in (shared, own))
    classifier = LayeredClassifier(base, top, count)
    return replace(
        shared,
        labels=tuple(names.names),
        class_counts=classifier.documents,
        classifier=classifier,
        held_out=shared.held_out.reindex_classes(base.classes, count),
        calibration=shared.calibration if count == len(shared.labels) else Calibration.none(count),
    )


def _reading_of(state: State) -> tuple[int, bytes]:
    """Counts add only if the same text gave the same terms."""
    return state.inputs.reading_rules, encode(mail_classifier(state).counting)[0]

"""The terms that are new since training, or much commoner than they were."""

from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.naive_bayes.scoring import TermClassifier
from textnb.data.records import Batch
from textnb.decide.metrics import excess_p_value
from textnb.features.text.hashing import is_ngram
from textnb.features.text.vocabulary import spelled
from textnb.report import Results
from textnb.report.measure.excerpts import as_written
from textnb.report.monitor.drift import LEVEL, result
from textnb.stats.term_counter import Counting
from textnb.stats.term_counts import TermCounts
from textnb.storage.state import State

_LISTED = 20  # of each kind
_CANDIDATES = 2_000
_FEWEST_RECORDS = 2  # that have a term, for it to be listed
_LEAST_RISE = 3  # times its share of the training records
_LEAST_EXCESS = 0.02  # of the new records, for a term to show drift


class TermChanges(NamedTuple):
    results: Results
    tests: list[Results]


class _Change(NamedTuple):
    p_value: float
    term: str
    share: float  # of the new records
    training_share: float


def term_changes(state: State, batch: Batch) -> TermChanges:
    """Compare distinct new records with the counts of a Naive Bayes, if the model is or contains one."""
    members = getattr(state.classifier, "members", None)
    candidates = members if isinstance(members, tuple) and members else (state.classifier,)
    classifier = next((one for one in (state.classifier, *candidates) if isinstance(one, TermClassifier)), None)
    if classifier is None or batch.texts is None:
        return TermChanges({"new_terms": [], "risen_terms": [], "term_shares": {}}, [])
    changes, tried = _changes(state, classifier, batch)
    significant = [change for change in changes if change.p_value * tried < LEVEL]
    new = [change for change in changes if not change.training_share][:_LISTED]
    risen = [change for change in significant if change.training_share][:_LISTED]
    large = [change for change in changes if change.share - change.training_share >= _LEAST_EXCESS]
    results = {
        "new_terms": [change.term for change in new],
        "risen_terms": [change.term for change in risen],
        "term_shares": {
            change.term: {"share": change.share, "training_share": change.training_share}
            for change in sorted(new + risen)
        },
    }
    return TermChanges(results, [result("terms", large[0].p_value * tried if large else 1.0, bool(large))])


def _changes(state: State, classifier: TermClassifier, batch: Batch) -> tuple[list[_Change], int]:
    """Return the terms that have risen, the most significant first, and how many terms were tried."""
    present = _counted(replace(classifier.counting, weighting="presence"), batch)
    keys = present.tally.keys
    having = present.tally.counts.astype(float)
    shares = having / len(batch)
    before = _training_records(state, classifier, batch, keys, having) / state.records
    risen = ((having >= _FEWEST_RECORDS) & (shares >= _LEAST_RISE * before)).nonzero()[0]
    surprise = having[risen] * np.log(shares[risen] / (before[risen] + 1 / state.records))
    risen = risen[np.argsort(-surprise, kind="stable")][:_CANDIDATES]
    names = map(as_written, spelled(present.vocabulary, keys[risen]))
    changes = [
        _Change(excess_p_value(shares[at], len(batch), before[at], state.records), name, shares[at], before[at])
        for at, name, ngram in zip(risen, names, is_ngram(keys[risen]), strict=True)
        if not (ngram and " " in name)  # Pairs would repeat their words. Runs of Han or Hangul letters are words.
    ]
    return sorted(changes, key=lambda change: (change.p_value, -change.share)), int((having > 1).sum())


def _training_records(state: State, classifier: Any, batch: Batch, keys: np.ndarray, having: np.ndarray) -> np.ndarray:
    """Estimate how many training records had each term."""
    tally = classifier.statistic.tally
    places, asked = tally.find(keys)
    whole = tally.classes[places] < len(state.classes) - len(state.labels) if state.settings.multi_label else True
    counts = np.bincount(asked, tally.counts[places] * whole, minlength=len(keys))
    if classifier.counting.weighting == "unit":
        # A record adds a weight that depends on its length, taken here to be as among the new records.
        counts = counts * having / _counted(classifier.counting, batch).tally.counts
    return counts.clip(max=state.records)


def _counted(counting: Counting, batch: Batch) -> TermCounts:
    counter = counting()
    counter.add(batch, np.zeros(len(batch), dtype=np.intp))
    return counter.result(1)

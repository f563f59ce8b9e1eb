"""The terms that are new since training, or much commoner than they were."""

from typing import NamedTuple

import numpy as np

from textnb.data.records import Batch
from textnb.decide.metrics import excess_p_value
from textnb.features.text.hashing import is_ngram
from textnb.features.text.vocabulary import spelled
from textnb.report import Results
from textnb.report.measure.excerpts import as_written
from textnb.report.measure.judge import Judge
from textnb.report.monitor.drift import LEAST_EXCESS, LEVEL, result
from textnb.report.monitor.training_terms import TermRecords, term_records

_LISTED = 20  # of each kind
_CANDIDATES = 2_000
_FEWEST_RECORDS = 2  # that have a term, for it to be listed
_LEAST_RISE = 3  # times its share of the training records


class TermChanges(NamedTuple):
    results: Results
    tests: list[Results]


class _Change(NamedTuple):
    p_value: float
    term: str
    share: float  # of the new records
    training_share: float


def term_changes(judge: Judge, batch: Batch) -> TermChanges:
    """Take distinct new records."""
    if batch.texts is None or (counts := term_records(judge, batch)) is None:
        return TermChanges({"new_terms": [], "risen_terms": [], "term_shares": {}}, [])
    changes = _changes(counts, len(batch), judge.state.records)
    tried = int((counts.now.tally.counts >= _FEWEST_RECORDS).sum())
    significant = [change for change in changes if change.p_value * tried < LEVEL]
    new = [change for change in changes if not change.training_share][:_LISTED]
    risen = [change for change in significant if change.training_share][:_LISTED]
    is_large = sum(change.share - change.training_share for change in significant) >= LEAST_EXCESS
    results = {
        "new_terms": [change.term for change in new],
        "risen_terms": [change.term for change in risen],
        "term_shares": {
            change.term: {"share": change.share, "training_share": change.training_share}
            for change in sorted(new + risen)
        },
    }
    return TermChanges(results, [result("terms", changes[0].p_value * tried if changes else 1.0, is_large)])


def _changes(counts: TermRecords, records: int, trained_on: int) -> list[_Change]:
    """Return the terms that have risen, the most significant first."""
    keys = counts.now.tally.keys
    having = counts.now.tally.counts
    now = having / records
    before = counts.before / trained_on
    risen = ((having >= _FEWEST_RECORDS) & (now >= _LEAST_RISE * before)).nonzero()[0]
    surprise = having[risen] * np.log(now[risen] / (before[risen] + 1 / trained_on))
    risen = risen[np.argsort(-surprise, kind="stable")][:_CANDIDATES]
    names = map(as_written, spelled(counts.now.vocabulary, keys[risen]))
    changes = [
        _Change(excess_p_value(now[at], records, before[at], trained_on), name, now[at], before[at])
        for at, name, ngram in zip(risen, names, is_ngram(keys[risen]), strict=True)
        if not (ngram and " " in name)  # Pairs would repeat their words. Runs of Han or Hangul letters are words.
    ]
    return sorted(changes, key=lambda change: (change.p_value, -change.share))

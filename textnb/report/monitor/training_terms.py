"""How many training records had each term, as far as a model remembers."""

from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.ensemble.blend import Blend
from textnb.classifiers.linear.classifier import LinearClassifier
from textnb.classifiers.naive_bayes.scoring import TermClassifier
from textnb.data.records import Batch
from textnb.features.text.hashing import is_ngram
from textnb.features.text.tfidf import documents_from_idf
from textnb.report.measure.judge import Judge
from textnb.stats.term_counter import Counting
from textnb.stats.term_counts import TermCounts
from textnb.storage.state import State
from textnb.util.arrays import locate


class TermRecords(NamedTuple):
    now: TermCounts  # of the new records that have each term
    before: np.ndarray  # the training records that had each of those terms; NaN if unknown, or if the term has no name


def term_records(judge: Judge, batch: Batch) -> TermRecords | None:
    """Return None for a model that has neither the counts of a Naive Bayes nor the weights of tf-idf."""
    state = judge.state
    for member in state.classifier.members if isinstance(state.classifier, Blend) else [state.classifier]:
        if isinstance(member, TermClassifier):
            return _from_counts(judge, member, batch)
        if isinstance(member, LinearClassifier) and member.terms is not None:
            return _from_idf(state, member.terms.tf_idf, batch)
    return None


def _from_counts(judge: Judge, classifier: TermClassifier, batch: Batch) -> TermRecords:
    counting = classifier.counting
    now = _counted(replace(counting, weighting="presence"), batch)
    tally = classifier.statistic.tally
    places, asked = tally.find(now.tally.keys)
    once = judge.counted_once(tally.classes[places])
    before = np.bincount(asked, tally.counts[places] * once, minlength=len(now.tally.keys)).astype(float)
    if counting.weighting == "unit":
        # A record adds a weight that depends on its length, taken here to be as among the new records.
        before *= now.tally.counts / _counted(counting, batch).tally.counts
    return TermRecords(
        now, np.where(counting.analyzer.has_name(now.tally.keys), before.clip(max=judge.state.records), np.nan)
    )


def _from_idf(state: State, tf_idf: Any, batch: Batch) -> TermRecords:
    """Invert the idf of words. A word with none may have been pruned, if even the rarest one kept is not rare."""
    now = _counted(Counting(tf_idf.bag.analyzer, "presence", fields=True), batch)
    keys = tf_idf.bag.keys
    records = documents_from_idf(tf_idf.scales.astype(float), state.records).round().clip(1, state.records)
    places, known = locate(keys, now.tally.keys)
    before = np.full(len(known), records[~is_ngram(keys)].min(initial=state.records) - 1)
    before[known] = records[places[known]]
    return TermRecords(now, np.where(is_ngram(now.tally.keys), np.nan, before))


def _counted(counting: Counting, batch: Batch) -> TermCounts:
    counter = counting()
    counter.add(batch, np.zeros(len(batch), dtype=np.intp))
    return counter.result(1)

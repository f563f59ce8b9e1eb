"""What the mail classifiers share: how many messages of each class have each term."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from textnb.classifiers.naive_bayes.formulas import SMALLEST_ALPHA
from textnb.classifiers.naive_bayes.scoring import TermClassifier
from textnb.data.records import Batch
from textnb.decide.scores import Scores
from textnb.engine.folds import Holdout
from textnb.engine.sampling import Sample
from textnb.features.text.terms import Terms
from textnb.stats.directory import Directory, prefixes_of
from textnb.util.arrays import distinct, run_numbers, sorted_hashes
from textnb.util.hash_table import KeyTable
from textnb.util.scramble import scrambled


class CountedTerms(NamedTuple):
    """The distinct terms of some messages, in the order in which they first occur."""

    terms: Terms
    occurrences: np.ndarray  # (distinct,) into `terms`
    messages: np.ndarray  # (distinct,) whose each is
    counts: np.ndarray  # (classes, distinct) learned messages that have it

    @property
    def message_count(self) -> int:
        return len(self.terms.bounds) - 1


class MailClassifier(TermClassifier):
    """Weights are worked out from the counts as terms are met, so a changed model is ready as soon as it is read."""

    calibrates = False
    even_priors = True  # People keep their ham and delete their spam, or the reverse.

    @cached_property
    def documents(self) -> np.ndarray:
        """How many messages each class has."""
        return self.statistic.documents

    def counts_of(self, prefixes: np.ndarray) -> np.ndarray:
        """Return how many messages of each class have these terms, (classes, terms)."""
        return self._directory.counts(prefixes)

    def judge(self, found: CountedTerms) -> Scores:
        raise NotImplementedError

    def score(self, batch: Batch) -> Scores:
        return Scores.join([self.judge(found) for _, found in self.look_up(batch)])

    def held_out(self, sample: Sample, copies: np.ndarray, class_counts: np.ndarray) -> Scores:
        """Score each message without the counts that it and its relatives gave."""
        holdout = Holdout.of(sample, copies)
        chunks = list(self.look_up(holdout.batch.slice(slice(holdout.scored))))
        own = self._own_counts(holdout, chunks, len(class_counts))
        remaining = (found._replace(counts=np.maximum(found.counts - next(own), 0)) for _, found in chunks)
        scores = Scores.join(list(map(self.judge, remaining)))
        return scores._replace(evidence=scores.evidence & holdout.has_peers(class_counts))

    def look_up(self, batch: Batch) -> Iterator[tuple[slice, CountedTerms]]:
        """Yield the terms of a few messages at a time, with the rows that they come from."""
        for rows, terms in self.counting.chunks(batch):
            messages = run_numbers(terms.sizes)
            keys, firsts, numbers = _distinct_terms(terms.keys, messages)
            counts = self.counts_of(prefixes_of(keys)).take(numbers, axis=1)
            yield rows, CountedTerms(terms, firsts, messages.take(firsts), counts)

    def rates(self, keys: np.ndarray) -> np.ndarray:
        """Return the share of the learned messages that have each term."""
        return np.add.reduce(self.counts_of(prefixes_of(keys))) / max(self.documents.sum(), 1)

    def log_ratios(self, counts: np.ndarray, alpha: float) -> np.ndarray:
        """Return the log of each term's rate in each class, over its rate in the class where it is commonest."""
        sizes = np.maximum(self.documents, 1).astype(np.float32)[:, None]
        ratios = np.log((counts + np.float32(max(alpha, SMALLEST_ALPHA))) / sizes)
        ratios -= np.maximum.reduce(ratios)
        ratios *= np.maximum.reduce(counts) > 0  # A term that no class has had says nothing.
        return ratios

    def _own_counts(
        self, holdout: Holdout, chunks: list[tuple[slice, CountedTerms]], classes: int
    ) -> Iterator[np.ndarray]:
        """Yield, for each chunk, the part of its counts that came from each message's own group."""
        table = KeyTable()  # numbers each pair of a term and a group
        salts = scrambled(holdout.groups.astype(np.uint64))
        cells = [
            table.add(found.terms.keys[found.occurrences] + salts[rows][found.messages])[0] for rows, found in chunks
        ]
        totals = np.zeros((classes, len(table) + 1), dtype=np.float32)
        copies = holdout.copies.astype(np.float32)
        for rows, terms in self.counting.chunks(holdout.batch):  # There may be far more relatives than scored rows.
            numbers, bounds = distinct(table.find(terms.keys + salts[rows].repeat(terms.sizes)), terms.bounds)
            sizes = np.diff(bounds)
            places = holdout.classes[rows].astype(np.intp).repeat(sizes) * totals.shape[1] + numbers
            np.add.at(totals.reshape(-1), places, copies[rows].repeat(sizes))
        return (totals.take(numbers, axis=1) for numbers in cells)

    @cached_property
    def _directory(self) -> Directory:
        tally = self.statistic.tally
        if self.min_count or self.max_features:
            tally = tally.take(tally.find(self.live[0])[0])
        return Directory(tally, len(self.statistic.documents))


def weights_by_group(groups: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Add up (classes, terms) weights into (groups, classes)."""
    return np.array([np.bincount(groups, row, count) for row in weights], dtype=float).T


def _distinct_terms(keys: np.ndarray, messages: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct keys, where each message first has each of its terms, and which key each of those is.

    The keys ascend, as the model's do, so looking them up reads its memory in order.
    """
    positions, ascending = sorted_hashes(keys)
    is_new_key = np.ones(len(keys), dtype=bool)
    is_new_key[1:] = ascending[1:] != ascending[:-1]
    owners = messages.take(positions)
    is_first = is_new_key.copy()
    is_first[1:] |= owners[1:] != owners[:-1]
    numbers = np.empty(len(keys), dtype=np.int32)  # from 1, or 0 for a repeat
    numbers[positions] = is_new_key.cumsum(dtype=np.int32) * is_first
    firsts = (numbers > 0).nonzero()[0]
    return keys.take(positions.compress(is_new_key)), firsts, numbers.take(firsts) - 1

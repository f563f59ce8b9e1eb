"""How mail models of the first release score: by one mean over all the strong clues. None is trained any more."""

from __future__ import annotations

import numpy as np

from textnb.classifiers.naive_bayes.mail_counts import CountedTerms, MailClassifier, weights_by_group
from textnb.data.records import Batch
from textnb.decide.contributions import Contributions
from textnb.decide.scores import Scores
from textnb.stats.term_counter import Counting
from textnb.stats.term_counts import TermCounts
from textnb.util.value import Value

_STRONG = 1.5  # log ratio
_NEUTRAL_CLUES = 5
_NOVELTY = 0.25  # An unknown term is this much of a neutral clue.
_HALF_TRUSTED = 25  # Clues against a class of this many messages count half.
_SHARPNESS = 2.4


class ReleasedMailNaiveBayes(Value, MailClassifier, frozen=True, tag="mail"):
    counting: Counting
    statistic: TermCounts
    min_count: int | None
    max_features: int | None
    alpha: float

    def judge(self, found: CountedTerms) -> Scores:
        strong, shares = self._shares(found)
        known = np.bincount(found.messages, found.counts.any(axis=0), found.message_count)
        return Scores(weights_by_group(found.messages[strong], shares, found.message_count), known > 0)

    def explain(self, batch: Batch) -> Contributions:
        return Contributions.join([self._explain(found, rows.start) for rows, found in self.look_up(batch)])

    def _explain(self, found: CountedTerms, first_record: int) -> Contributions:
        strong, shares = self._shares(found)
        records = found.messages[strong] + first_record
        return Contributions.of_terms(found.terms, found.occurrences[strong], records, shares.T)

    def headline(self) -> str:
        return f"Naive Bayes for mail on {len(self.live[0]):,} terms, by the mean of the strong clues"

    def _shares(self, found: CountedTerms) -> tuple[np.ndarray, np.ndarray]:
        """Return which terms are strong, and what each of those adds to its message's scores."""
        ratios = self.log_ratios(found.counts, self.alpha)
        strong = ratios.min(axis=0) < -_STRONG
        clues = np.bincount(found.messages, strong + _NOVELTY * ~found.counts.any(axis=0)) + _NEUTRAL_CLUES
        sizes = np.maximum(self.documents, 1)[:, None] + 1
        trust = sizes / (sizes + _HALF_TRUSTED)
        return strong, ratios[:, strong] * (trust / trust.max()) * _SHARPNESS / clues[found.messages[strong]]

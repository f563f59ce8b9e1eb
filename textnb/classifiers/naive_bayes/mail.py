"""`auto` on mail. Nothing is tuned, so a model grown a message at a time is the model trained at once."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from textnb.classifiers.base import Fit
from textnb.classifiers.naive_bayes import mail_formulas
from textnb.classifiers.naive_bayes.mail_counts import CountedTerms, MailClassifier, weights_by_group
from textnb.classifiers.naive_bayes.mail_readings import Readings
from textnb.data.records import Batch
from textnb.decide.contributions import Contributions
from textnb.decide.scores import Scores
from textnb.errors import SettingError
from textnb.features.text.tokenizer import analyzer_for
from textnb.mail.fields import BODY_FIELDS
from textnb.settings import Settings
from textnb.stats.term_counter import Counting
from textnb.stats.term_counts import TermCounts
from textnb.util.value import Value

if TYPE_CHECKING:
    from textnb.engine.job import Job


class Clues(NamedTuple):
    """The strong terms of some messages."""

    occurrences: np.ndarray  # (clues,)
    sections: np.ndarray  # (clues,) twice the message's number, plus one if the clue is in a header
    weights: np.ndarray  # (classes, clues) log ratios
    sums: np.ndarray  # (messages, 2, classes) of the weights in the body and in the headers
    counts: np.ndarray  # (messages, 2, 1) of the clues there


class MailNaiveBayes(Value, MailClassifier, frozen=True, tag="mail_sections"):
    counting: Counting
    statistic: TermCounts
    min_count: int | None
    max_features: int | None
    alpha: float

    def score(self, batch: Batch) -> Scores:
        return Readings(batch, self).scores()

    def judge(self, found: CountedTerms) -> Scores:
        return self.judge_sections(found)[0]

    def explain(self, batch: Batch) -> Contributions:
        """Share the score out between the sections, and then among their clues. With two classes this is exact."""
        as_scored = Readings(batch, self).chosen()
        return Contributions.join([self._explain(found, rows.start) for rows, found in self.look_up(as_scored)])

    def judge_sections(self, found: CountedTerms) -> tuple[Scores, np.ndarray]:
        """Return the scores, and the sections' probabilities."""
        clues = self._clues(found)
        probabilities = mail_formulas.section_probabilities(clues.sums, clues.counts)
        scores = mail_formulas.pooled(probabilities, mail_formulas.section_weights(clues.counts))
        known = np.bincount(found.messages, np.maximum.reduce(found.counts), found.message_count)
        suspected = mail_formulas.strong_stretches(clues.weights, clues.sections // 2, found.message_count)
        suspected |= np.maximum.reduce(probabilities, axis=1) > mail_formulas.LEANING
        return Scores(scores, known > 0, suspected=suspected), probabilities

    def _explain(self, found: CountedTerms, first_record: int) -> Contributions:
        clues = self._clues(found)
        probabilities = mail_formulas.section_probabilities(clues.sums, clues.counts)
        weights = mail_formulas.section_weights(clues.counts)
        to_section = weights * _spread_ratio(probabilities, clues.sums)
        scores = mail_formulas.pooled(probabilities, weights)
        to_score = _spread_ratio(scores, (probabilities * weights).sum(axis=1))
        shares = clues.weights.T * (to_section * to_score[:, None]).reshape(-1, 1)[clues.sections]
        return Contributions.of_terms(found.terms, clues.occurrences, clues.sections // 2 + first_record, shares)

    def headline(self) -> str:
        return f"Naive Bayes for mail on {len(self.live[0]):,} terms, by the strong clues in the headers and the body"

    def _clues(self, found: CountedTerms) -> Clues:
        ratios = self.log_ratios(found.counts, self.alpha)
        strong = (np.minimum.reduce(ratios) < -mail_formulas.STRONG).nonzero()[0]
        occurrences = found.occurrences.take(strong)
        sections = 2 * found.messages.take(strong) + (found.terms.fields_of(occurrences) > len(BODY_FIELDS))
        weights = ratios.take(strong, axis=1) * mail_formulas.trust(self.documents)
        sums = weights_by_group(sections, weights, 2 * found.message_count).reshape(-1, 2, len(weights))
        counts = np.bincount(sections, minlength=2 * found.message_count).reshape(-1, 2, 1)
        return Clues(occurrences, sections, weights, sums, counts)


def _spread_ratio(after: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Return how much a step widened the differences between the classes."""
    return after.std(axis=-1, keepdims=True) / np.maximum(before.std(axis=-1, keepdims=True), 1e-12)


def counting_for(settings: Settings) -> Counting:
    from textnb.mail.letters import mail_folding

    return Counting(analyzer_for(settings, mail_folding(), ngrams=2), "presence", fields=True)


def train(job: Job) -> Fit:
    settings = job.settings
    if settings.subwords:
        raise SettingError("--subwords does not apply to mail under --method auto; leave it out")
    counting = counting_for(settings)
    alpha = mail_formulas.ALPHA if settings.alpha is None else settings.alpha
    summary = job.summarize(counting, MailNaiveBayes.budget)
    return Fit.of(
        MailNaiveBayes(counting, summary.statistic, settings.min_count, settings.max_features, alpha), summary
    )

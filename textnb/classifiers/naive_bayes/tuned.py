"""`auto` on text: a stack of Naive Bayes models, weighed by their leave-one-out scores."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.base import Fit
from textnb.classifiers.naive_bayes import near_duplicates
from textnb.classifiers.naive_bayes.formulas import SMALLEST_ALPHA, Coefficients
from textnb.classifiers.naive_bayes.leave_one_out import KINDS, LeftOut, Members
from textnb.classifiers.naive_bayes.scoring import TermClassifier
from textnb.data.records import Label
from textnb.decide.scores import Scores
from textnb.decide.stacking import Stacking
from textnb.engine.job import Job
from textnb.engine.sampling import Budget, Sample
from textnb.features.text.hashing import is_ngram
from textnb.features.text.tokenizer import NGRAMS, analyzer_for
from textnb.settings import Settings
from textnb.stats.sparse_counts import SparseCounts
from textnb.stats.term_counter import WHOLE, Counting, unit_weights
from textnb.stats.term_counts import TermCounts
from textnb.util.arrays import distinct, grouped, run_numbers
from textnb.util.hash_table import KeyTable
from textnb.util.value import Value

ALPHAS = (0.03, 1.0)

# The mix to expect before seeing any data, by (words, n-grams), (plain, by purity) and (each alpha, class size).
_EXPECTED = np.array([[[0.05, 0.1, 0.1], [0.2, 2.0, 0.0]], [[0.15, 0.0, 0.0], [0.1, 0.9, 0.0]]])
_SPREAD = np.array([[0.3, 0.5, 0.3], [0.5, 1.0, 0.3]])
# A left-out document's class is one short. In small classes that gives its label away, and a free mix would learn it.
_CLASS_SIZE_TO_TUNE = 50
_GROWTH_IGNORED = 1.5
_ENOUGH_TO_TUNE = 4000


class TunedNaiveBayes(Value, TermClassifier, frozen=True, tag="stack"):
    counting: Counting
    statistic: TermCounts
    min_count: int | None
    max_features: int | None
    alphas: tuple[float, ...]
    tuned_mix: np.ndarray  # (kinds, weightings, alphas + 1)
    tuned_on: float  # documents

    budget = Budget(rows=12_000, characters=4_000_000)

    @cached_property
    def members(self) -> Members:
        masses = self.statistic.tally.class_totals(len(self.statistic.documents))
        # A document of n terms adds WHOLE / sqrt(n) to each, and WHOLE * sqrt(n) in all.
        typical = WHOLE**2 * max(self.statistic.documents.sum(), 1) / max(masses.sum(), WHOLE)
        return Members(masses, typical, self.alphas)

    @cached_property
    def mix(self) -> np.ndarray:
        """What suits a few documents does not suit many, so a model that outgrows them returns to the default."""
        growth = max(self.statistic.documents.sum(), 1) / self.tuned_on
        trust = min(1, max(_GROWTH_IGNORED / growth, self.tuned_on / _ENOUGH_TO_TUNE))
        return self.tuned_mix if trust == 1 else trust * self.tuned_mix + (1 - trust) * _prior(self.alphas)[0]

    def estimate(self, keys: np.ndarray, cells: SparseCounts) -> Coefficients:
        return self.members.mixed(cells, is_ngram(keys).view(np.uint8), self.mix)

    def held_out(self, sample: Sample, copies: np.ndarray, class_counts: np.ndarray) -> Scores:
        members, evidence = self.member_scores(sample, copies)
        return Scores(members @ self.mix.ravel(), evidence)

    def member_scores(self, sample: Sample, copies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return leave-one-out scores, (records, classes, members), and which records have any evidence."""
        table = KeyTable()
        chunks = self.counting.chunks(sample.batch)
        documents = [(rows, *distinct(table.add(terms.keys)[0], terms.bounds)) for rows, terms in chunks]
        live, cells = self.statistic.among(table.keys, self.min_count, self.max_features)
        left_out = LeftOut(self.members, cells)
        kinds = is_ngram(table.keys)
        scores = np.zeros((len(copies), cells.width, self.mix.size), dtype=np.float32)
        known = np.zeros(len(copies), dtype=np.intp)
        for rows, numbers, bounds in documents:
            terms, runs = _by_kind(live.take(numbers - 1), kinds.take(numbers - 1), bounds)
            own = unit_weights(np.diff(bounds)) * copies[rows]
            members, known[rows] = left_out(terms, runs, sample.classes[rows], own)
            scores[rows] = members.reshape(scores[rows].shape)
        scores /= np.sqrt(np.maximum(known, 1), dtype=np.float32)[:, None, None]
        return scores, known > 0

    def with_settings_of(self, models: Sequence[Self], records: Sequence[float]) -> Self:
        if all(np.array_equal(model.tuned_mix, self.tuned_mix) for model in models):
            return self
        mix = np.average([model.tuned_mix for model in models], axis=0, weights=records)
        return replace(
            self, tuned_mix=mix, tuned_on=float(np.average([model.tuned_on for model in models], weights=records))
        )

    def headline(self) -> str:
        longest = self.counting.analyzer.ngrams
        terms = "words" if longest == 1 else "words and pairs" if longest == 2 else f"1- to {longest}-grams"
        alphas = " and ".join(f"{alpha:g}" for alpha in self.alphas)
        weights = self.mix[:, :, :-1].sum(axis=(1, 2))
        ngrams = (
            f"; n-grams weigh {weights[1] / weights[0]:.1f} times a word" if longest > 1 and weights.min() > 0 else ""
        )
        return f"stacked Naive Bayes on the presence of {len(self.live[0]):,} {terms}, alpha {alphas}{ngrams}"

    def describe(self, labels: Sequence[Label], top: int) -> dict[str, Any]:
        members = [*(f"alpha {alpha:g}" for alpha in self.alphas), "class size"]
        mix = {
            f"{kind}{weighting}, {member}": round(float(weight), 4)
            for kind, by_kind in zip(("words", "n-grams"), self.mix, strict=True)
            for weighting, by_weighting in zip(("", " by purity"), by_kind, strict=True)
            for member, weight in zip(members, by_weighting, strict=True)
            if weight
        }
        return {"stack": mix, **TermClassifier.describe(self, labels, top)}


def _by_kind(numbers: np.ndarray, kinds: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split each document's terms into a run for each kind. Drop the pruned ones, and number the rest from 0."""
    kept = numbers.nonzero()[0]
    runs = (run_numbers(np.diff(bounds)) * KINDS + kinds).take(kept)
    return grouped(numbers.take(kept) - 1, runs, (len(bounds) - 1) * KINDS)


def _prior(alphas: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
    if alphas == ALPHAS:
        return _EXPECTED, _SPREAD
    # Less smoothing makes larger scores.
    return _EXPECTED[:, :, 1:] / max(1, -np.log(max(alphas[0], SMALLEST_ALPHA))), _SPREAD[:, 1:]


def counting_for(settings: Settings) -> Counting:
    pruned = (settings.min_count or 1) > 1 or bool(settings.max_features)
    return Counting(analyzer_for(settings, **NGRAMS), "unit", frequencies=pruned)


def tuned(
    settings: Settings, statistic: TermCounts, sample: Sample, copies: np.ndarray, freedom: float = 1
) -> tuple[TunedNaiveBayes, Scores]:
    """Weigh the members on a sample of the counted records; return the stack and the sample's held-out scores.

    With less `freedom`, the mix stays nearer the default.
    """
    alphas = ALPHAS if settings.alpha is None else (settings.alpha,)
    expected, spread = _prior(alphas)
    stack = TunedNaiveBayes(
        counting_for(settings),
        statistic,
        settings.min_count,
        settings.max_features,
        alphas,
        expected,
        float(statistic.documents.sum()),
    )
    members, evidence = stack.member_scores(sample, copies)
    documents = statistic.documents
    classes = sample.classes
    weights = documents[classes] / np.bincount(classes)[classes]
    freedom *= min(1, documents @ documents / documents.sum() / _CLASS_SIZE_TO_TUNE)
    spreads = freedom * np.broadcast_to(spread, expected.shape).ravel()
    rows = members[evidence], classes[evidence], weights[evidence]
    stacking = Stacking(*rows, np.log(documents), expected.ravel(), spreads)
    scores = np.zeros(members.shape[:2])
    scores[evidence] = np.matmul(rows[0], stacking.left_out_mixes().astype(np.float32)[:, :, None])[:, :, 0]
    return replace(stack, tuned_mix=stacking.mix.reshape(expected.shape)), Scores(scores, evidence)


def train(job: Job) -> Fit:
    counting = counting_for(job.settings)
    summary = job.summarize(counting, TunedNaiveBayes.budget)
    counted = summary.statistic, summary.sample, summary.copies
    misleading = near_duplicates.has_near_duplicates(counting, *counted)
    stack, held_out = tuned(job.settings, *counted, freedom=1e-3 if misleading else 1)
    return Fit(stack, summary, held_out, notes=[near_duplicates.NOTE] * misleading)

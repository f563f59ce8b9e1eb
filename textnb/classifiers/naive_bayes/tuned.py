"""`auto` on text: a mix of Naive Bayes models, weighed by their held-out scores.

`members.py` has the models, `leave_one_out.py` and `member_scores.py` their held-out scores, and `mix.py` the weighing.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.base import Fit
from textnb.classifiers.naive_bayes.members import ALPHAS, KINDS, PIECES, WEIGHT_STEP, WEIGHTINGS, Members, for_alphas
from textnb.classifiers.naive_bayes.scoring import LinearNaiveBayes, key_table
from textnb.classifiers.naive_bayes.sparse_weights import Weights
from textnb.data.records import Label
from textnb.decide.scores import Scores
from textnb.engine.folds import Holdout
from textnb.engine.sampling import Budget, Sample
from textnb.errors import SettingError
from textnb.features.text.pieces import PIECE_LENGTH, Pieces, wants_pieces
from textnb.features.text.spellings import Spellings
from textnb.features.text.tokenizer import limits_terms, richest_analyzer
from textnb.settings import Settings
from textnb.stats.sparse_counts import SparseCounts
from textnb.stats.tally import Tally
from textnb.stats.term_counter import Counting
from textnb.stats.term_counts import TermCounts
from textnb.util.hash_table import KeyTable
from textnb.util.value import Value

if TYPE_CHECKING:
    from textnb.classifiers.naive_bayes.member_scores import MemberScores
    from textnb.engine.job import Job

_GROWTH_IGNORED = 1.5
_ENOUGH_TO_TUNE = 4000
_FIRST_RELEASE_DEFAULT = np.array([[[0.05, 0.1, 0.1], [0.2, 2.0, 0.0]], [[0.15, 0.0, 0.0], [0.1, 0.9, 0.0]]])


class TunedNaiveBayes(Value, LinearNaiveBayes, frozen=True, tag="stack"):
    counting: Counting
    statistic: TermCounts
    min_count: int | None
    max_features: int | None
    alphas: tuple[float, ...]
    tuned_mix: np.ndarray  # (kinds, weightings, alphas + 1); the first release had two kinds and two weightings
    tuned_on: float  # documents
    default_mix: np.ndarray | None = None  # scaled to the data; None for that of the first release
    piece_length: int = 0  # 0 if pieces of words do not count
    weight_step: float = 0  # Weights are rounded to a multiple of this.
    # These two follow from the statistic. They are saved so that scoring one text need not work them out.
    pieces: Tally | None = None
    saved_totals: np.ndarray | None = None  # (classes,) the sum of each class's counts

    budget = Budget(rows=12_000, characters=3_000_000)

    @cached_property
    def members(self) -> Members:
        return Members(self.totals, self.statistic.documents.sum(), self.alphas, self.weight_step)

    @property
    def fallback(self) -> np.ndarray:
        return for_alphas(_FIRST_RELEASE_DEFAULT, self.alphas) if self.default_mix is None else self.default_mix

    @cached_property
    def mix(self) -> np.ndarray:
        """What suits a few documents does not suit many, so a model that outgrows them returns to the default."""
        default = self.fallback
        growth = max(self.statistic.documents.sum(), 1) / self.tuned_on
        trust = min(1, max(_GROWTH_IGNORED / growth, self.tuned_on / _ENOUGH_TO_TUNE))
        mix = np.zeros((len(KINDS), len(WEIGHTINGS), len(self.alphas) + 1))
        mix[: len(default), : default.shape[1]] = trust * self.tuned_mix + (1 - trust) * default
        return mix

    def sum_up(self) -> np.ndarray:
        return self.statistic.tally.class_totals(len(self.statistic.documents))

    def estimate(self, keys: np.ndarray, cells: SparseCounts) -> Weights:
        return self.members.mixed(cells, self.counting.analyzer.kinds(keys), self.mix[:PIECES])

    def cell_counts(self) -> tuple[int, int]:
        return len(self.tally.cells), len(self.pieces.cells) if self.pieces else 0

    def cut(self, words: Spellings) -> Pieces:
        return Pieces.of(words, self.piece_length)

    def weigh_pieces(self, keys: np.ndarray | None) -> tuple[KeyTable, Weights]:
        assert self.pieces is not None
        tally = self.pieces if keys is None else self.pieces.only(keys)
        cells = tally.table(len(self.bias))
        weights = self.members.mixed(cells, np.zeros(len(cells), np.uint8), self.mix[PIECES:], are_pieces=True)
        return key_table(tally.keys, cells), weights

    def with_statistic(self, statistic: TermCounts) -> Self:
        limits = self.min_count, self.max_features
        pieces = statistic.piece_counts(self.piece_length, *limits) if self.piece_length else None
        return LinearNaiveBayes.with_statistic(replace(self, pieces=pieces), statistic)

    def with_settings_of(self, models: Sequence[Self], records: Sequence[float]) -> Self:
        if all(np.array_equal(model.tuned_mix, self.tuned_mix) for model in models):
            return self
        # A model without pieces gives them no weight, so the mean is right for a merger of models with and without.
        return replace(
            self,
            tuned_mix=np.average([model.tuned_mix for model in models], axis=0, weights=records),
            tuned_on=float(np.average([model.tuned_on for model in models], weights=records)),
            default_mix=np.average([model.fallback for model in models], axis=0, weights=records),
            piece_length=max(model.piece_length for model in models),
        )

    def held_out(self, sample: Sample, copies: np.ndarray, class_counts: np.ndarray) -> Scores:
        return self.member_scores(Holdout.of(sample, copies)).mixed(self.mix, class_counts)

    def member_scores(self, holdout: Holdout) -> MemberScores:
        from textnb.classifiers.naive_bayes.member_scores import MemberScores

        scores = MemberScores(self.members, self.counting, self.tally, holdout)
        self.add_piece_scores(scores)
        return scores

    def add_piece_scores(self, scores: MemberScores) -> None:
        if self.pieces is not None and len(self.pieces.cells):
            scores.add_pieces(self.piece_length, self.pieces)

    def headline(self) -> str:
        longest = self.counting.analyzer.ngrams
        terms = "words" if longest == 1 else "words and pairs" if longest == 2 else f"1- to {longest}-grams"
        terms = "words, pairs and edge terms" if self.counting.analyzer.opening_words else terms
        pieces = f", with {len(self.pieces.keys):,} pieces of words" if self.pieces and len(self.pieces.cells) else ""
        alphas = " and ".join(f"{alpha:g}" for alpha in self.alphas)
        return f"stacked Naive Bayes on the presence of {len(self.tally.keys):,} {terms}{pieces}, alpha {alphas}"

    def describe(self, labels: Sequence[Label], top: int) -> dict[str, Any]:
        members = [*(f"alpha {alpha:g}" for alpha in self.alphas), "class size"]
        mix = {
            f"{KINDS[kind]}{WEIGHTINGS[weighting]}, {members[member]}": round(float(weight), 4)
            for (kind, weighting, member), weight in np.ndenumerate(self.mix)
            if weight
        }
        return {"stack": mix, **LinearNaiveBayes.describe(self, labels, top)}


def counting_for(settings: Settings) -> Counting:
    return Counting(richest_analyzer(settings), "unit", frequencies=limits_terms(settings))


def train(job: Job) -> Fit:
    from textnb.classifiers.naive_bayes.mix import default_mix, fit_mix

    settings = job.settings
    if settings.subwords and settings.hash_bits:
        raise SettingError("--subwords needs the spellings of words, which --hash-bits drops; leave one of them out")
    counting = counting_for(settings)
    summary = job.summarize(counting, TunedNaiveBayes.budget)
    statistic = summary.statistic
    alphas = ALPHAS if settings.alpha is None else (settings.alpha,)
    default = default_mix(alphas, counting.analyzer)
    limits = settings.min_count, settings.max_features
    model = TunedNaiveBayes(
        counting, statistic, *limits, alphas, default, float(statistic.documents.sum()), weight_step=WEIGHT_STEP
    )
    holdout = Holdout.of(summary.sample, summary.copies)
    scores = model.member_scores(holdout)
    has_pieces = not settings.hash_bits and wants_pieces(settings.subwords, scores.known_words, len(summary.keys))
    default[PIECES] *= has_pieces
    model = replace(model, piece_length=PIECE_LENGTH * has_pieces).with_statistic(statistic)
    model.add_piece_scores(scores)
    default, mix, held_out = fit_mix(scores, default, holdout, statistic.documents)
    return Fit(replace(model, default_mix=default, tuned_mix=mix), summary, held_out)

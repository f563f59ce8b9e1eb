"""What a model keeps about the unlabelled texts whose labels it guessed, and how it stays modest about them."""

from __future__ import annotations

import numpy as np
from msgspec.structs import replace

from textnb.decide.calibration import Calibration
from textnb.decide.held_out import HeldOut
from textnb.decide.scores import log_sum_exp, softmax
from textnb.stats.tally import Tally
from textnb.util.value import Value

# A model agrees with its own guesses far more often than it is right, so its log odds are divided by a temperature.
_TEMPERATURES = np.geomspace(0.5, 200, 60)
# Before real labels are seen, it is log-normal. `benchmarks/few_labels.py` shows how these constants do.
_PRIOR_SPREAD = 1.0
_AGREEMENT_POWER = 5  # Accuracy falls much faster than agreement does, when both are measured from chance.
_MOST_EXPECTED = 0.9  # accuracy


class Guesses(Value, frozen=True, tag="Guesses"):
    ledger: Tally  # the guessed texts, by digest and class; the model's own ledger has only the labelled ones
    weight: int  # In the statistic, a labelled record counts as this many guessed ones.
    agreement: Calibration  # the one under which the model best repeats the guesses
    prior_temperature: float  # before any real label is seen

    @classmethod
    def of(cls, ledger: Tally, weight: int, agreement: Calibration, log_odds: np.ndarray) -> Guesses:
        """`log_odds` are those of held-out guessed texts under `agreement`. They show how distinct the classes are."""
        chance = 1 / log_odds.shape[1]
        confidences = np.array([softmax(log_odds / each).max(axis=1).mean() for each in (*_TEMPERATURES, 1)])
        expected = chance + (1 - chance) * ((confidences[-1] - chance) / (1 - chance)) ** _AGREEMENT_POWER
        nearest = np.abs(confidences[:-1] - min(expected, _MOST_EXPECTED)).argmin()
        return cls(ledger, weight, agreement, float(_TEMPERATURES[nearest]))

    def counts(self, classes: int) -> np.ndarray:
        return self.ledger.class_totals(classes)

    def calibration(self, held_out: HeldOut, class_counts: np.ndarray) -> Calibration:
        """Keep the decisions of `agreement`, and fit their confidence to `held_out`, which has real labels only."""
        temperature = self._temperature(held_out.take(held_out.evidence), class_counts)
        scaled = ("steady", "tapering", "bounded", "biases", "prior_weight")
        return replace(self.agreement, **{name: getattr(self.agreement, name) / temperature for name in scaled})

    def reindex_classes(self, positions: np.ndarray, classes: int) -> Guesses:
        """Return these among `classes` classes, with class i at `positions[i]`; -1 drops it."""
        kept = positions >= 0
        biases = np.bincount(positions[kept], self.agreement.biases[kept], classes)
        shares = np.bincount(positions[kept], self.agreement.shares[kept], classes)
        agreement = replace(self.agreement, biases=biases, shares=shares / (shares.sum() or 1))
        return replace(self, ledger=self.ledger.reindex_classes(positions, classes), agreement=agreement)

    def _temperature(self, rows: HeldOut, class_counts: np.ndarray) -> float:
        """Return the geometric mean of its posterior.

        `fit_stack` finds the likeliest value, which for ten records may be infinite or negative, and that would
        erase or reverse the decisions.
        """
        if not len(rows):
            return self.prior_temperature
        weights = rows.weights(class_counts)
        weights *= rows.effective_rows(weights) / weights.sum()
        log_odds = self.agreement.log_posteriors(rows.scores, np.log(class_counts))
        log_odds -= log_odds[np.arange(len(rows)), rows.classes][:, None]
        losses = np.array([weights @ log_sum_exp(log_odds / each) for each in _TEMPERATURES])
        losses += (np.log(_TEMPERATURES / self.prior_temperature) / _PRIOR_SPREAD) ** 2 / 2
        return float(np.exp(np.average(np.log(_TEMPERATURES), weights=np.exp(losses.min() - losses))))

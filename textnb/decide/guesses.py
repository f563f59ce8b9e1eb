"""What a model keeps about the unlabelled texts whose labels it guessed, and how it stays modest about them."""

from __future__ import annotations

import numpy as np
from msgspec.structs import replace

from textnb.decide.calibration import Calibration
from textnb.decide.held_out import HeldOut
from textnb.decide.scores import log_sum_exp
from textnb.stats.tally import Tally
from textnb.util.value import Value

# A model agrees with its own guesses far more often than it is right, so its log odds are multiplied by a "trust".
# Real labels decide how much. This is the log-normal prior; benchmarks/few_labels.py shows how it does.
_USUAL_TRUST = 0.35
_TRUST_DOUBT = 1.0
_TRUSTS = np.geomspace(0.005, 2, 40)


class Guesses(Value, frozen=True, tag="Guesses"):
    ledger: Tally  # the guessed texts, by digest and class; the model's own ledger has only the labelled ones
    weight: int  # In the statistic, a labelled record counts as this many guessed ones.
    agreement: Calibration  # the one under which the model best repeats the guesses

    def counts(self, classes: int) -> np.ndarray:
        return self.ledger.class_totals(classes)

    def calibration(self, held_out: HeldOut, class_counts: np.ndarray) -> Calibration:
        """Keep the decisions of `agreement`, and fit their confidence to `held_out`, which has real labels only."""
        log_shares = np.log(np.maximum(class_counts, 1) / max(class_counts.sum(), 1))
        base = self.agreement
        trust = self._trust(held_out, class_counts, log_shares)
        return replace(
            base,
            steady=trust * base.steady,
            tapering=trust * base.tapering,
            bounded=trust * base.bounded,
            biases=trust * (base.biases + base.prior_weight * log_shares) - log_shares,
            prior_weight=1.0,
        )

    def reindex_classes(self, positions: np.ndarray, classes: int) -> Guesses:
        """Return these among `classes` classes, with class i at `positions[i]`; -1 drops it."""
        kept = positions >= 0
        biases = np.bincount(positions[kept], self.agreement.biases[kept], classes)
        shares = np.bincount(positions[kept], self.agreement.shares[kept], classes)
        agreement = replace(self.agreement, biases=biases, shares=shares / (shares.sum() or 1))
        return Guesses(self.ledger.reindex_classes(positions, classes), self.weight, agreement)

    def _trust(self, held_out: HeldOut, class_counts: np.ndarray, log_shares: np.ndarray) -> float:
        """Return the geometric mean of the posterior over trusts."""
        log_posterior = -((np.log(_TRUSTS / _USUAL_TRUST) / _TRUST_DOUBT) ** 2) / 2
        if len(rows := held_out.take(held_out.evidence)):
            weights = rows.weights(class_counts)
            weights *= rows.effective_rows(weights) / weights.sum()
            log_odds = self.agreement.log_posteriors(rows.scores, log_shares)
            log_odds -= log_odds[np.arange(len(rows)), rows.classes][:, None]
            log_posterior -= [weights @ log_sum_exp(trust * log_odds) for trust in _TRUSTS]
        posterior = np.exp(log_posterior - log_posterior.max())
        return float(np.exp(np.average(np.log(_TRUSTS), weights=posterior)))

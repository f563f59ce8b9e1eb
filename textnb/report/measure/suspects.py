"""Labels that a model which never saw the record firmly disagrees with."""

import math

import numpy as np

from textnb.data.records import Batch
from textnb.decide.curves import probability_of
from textnb.report import Results
from textnb.report.measure.examples import excerpt, id_of
from textnb.report.measure.truth import Truth
from textnb.report.measure.verdicts import Verdicts

# How many times likelier the suggestion must be than the label; and, as being rare is no ground for suspicion, how
# many times with the classes' sizes set aside.
_FIRMLY = math.log(4)
_ON_THE_EVIDENCE = math.log(2)
_FIRMLY_OF_ONE_TAG = math.log(19)
_USUALLY = 0.85


def suspects(batch: Batch, truth: Truth, verdicts: Verdicts) -> list[Results]:
    """Return them all, the most suspect first."""
    margins, suggestions, odds = (_among_tags if truth.multi else _among_classes)(truth, verdicts)
    rows = (np.isfinite(margins) & (margins > 0)).nonzero()[0]  # A class that was never learned is not doubted.
    rows = rows[np.argsort(-margins[rows], kind="stable")]
    return [
        {
            "id": id_of(batch, row, truth.kept[row]),
            "label": truth.named(truth.values[row]),
            "suggested": truth.named(suggestions[row]),
            "probability": probability,
            "text": excerpt(batch, row),
        }
        for row, probability in zip(rows.tolist(), probability_of(odds[rows]).tolist(), strict=True)
    ]


def _among_classes(truth: Truth, verdicts: Verdicts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows = np.arange(len(truth))
    best = verdicts.odds.argmax(axis=1)
    best_odds = verdicts.odds[rows, best]
    given_odds = verdicts.odds[rows, truth.values]
    ratio = np.logaddexp(0, -given_odds) - np.logaddexp(0, -best_odds.clip(0))
    by_priors = np.log(truth.counts[best] / truth.counts[truth.values])
    return np.where((best_odds > 0) & (ratio - by_priors > _ON_THE_EVIDENCE), ratio - _FIRMLY, 0), best, best_odds


def _among_tags(truth: Truth, verdicts: Verdicts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    against = np.where(truth.values, -verdicts.odds, verdicts.odds)
    by_priors = np.log(np.maximum(len(truth) / truth.counts - 1, 1))
    on_the_evidence = against - np.where(truth.values, by_priors, 0) > _ON_THE_EVIDENCE
    # That a tag is not found says little if the model often misses it.
    found = (truth.values & verdicts.choices).sum(axis=0) >= _USUALLY * truth.counts
    doubted = on_the_evidence & (found | ~truth.values) & np.isfinite(against)
    margins = np.where(doubted, against - _FIRMLY_OF_ONE_TAG, 0)
    return margins.max(axis=1), truth.values ^ (margins > 0), against[np.arange(len(truth)), margins.argmax(axis=1)]

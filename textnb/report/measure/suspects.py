"""Labels that a model which never saw the record firmly disagrees with."""

from typing import NamedTuple

import numpy as np

from textnb.data.records import Batch
from textnb.decide.curves import probability_of
from textnb.report import Results
from textnb.report.measure.excerpts import excerpt
from textnb.report.measure.places import reference
from textnb.report.measure.truth import Truth
from textnb.report.measure.verdicts import ModelVerdicts

LEAST_AUC = 0.6  # A model that can hardly tell the classes apart is no judge of labels.


class Flagged(NamedTuple):
    """Whole records for a person to look at, each with its example in the report."""

    batch: Batch
    examples: list[Results]


NOTHING_FLAGGED = Flagged(Batch(count=0), [])


def suspects(batch: Batch, truth: Truth, verdicts: ModelVerdicts, rows: np.ndarray | None = None) -> Flagged:
    """Return the most suspect first. If `batch` has only some of the records, `rows` says which."""
    margins, suggestions, odds = truth.doubts(verdicts)
    rows = np.arange(len(truth)) if rows is None else rows
    # The margin is infinite for a class that was never learned, which is no ground for doubt.
    found = (np.isfinite(margins[rows]) & (margins[rows] > 0)).nonzero()[0]
    found = found[np.argsort(-margins[rows[found]], kind="stable")]
    batch = batch.take(found)
    rows = rows[found]
    examples = [
        {
            **reference(batch, at),
            "label": truth.named(truth.values[row]),
            "suggested": truth.named(suggestions[row]),
            "probability": probability,
            "text": excerpt(batch, at),
        }
        for at, (row, probability) in enumerate(zip(rows.tolist(), probability_of(odds[rows]).tolist(), strict=True))
    ]
    return Flagged(batch, examples)

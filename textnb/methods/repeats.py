"""Equal texts are copies, but equal rows of a table are coincidences that new data will have too."""

import numpy as np

from textnb.decide.held_out import MOST_ROWS, MOST_SCORES
from textnb.decide.scores import Scores
from textnb.sampling import Sample
from textnb.stats.tally import Tally, cells_of


def leaving(sample: Sample, copies: np.ndarray) -> np.ndarray:
    """Return how many copies of each record to hold out."""
    return np.ones_like(copies) if sample.batch.texts is None else copies


def in_proportion(copies: np.ndarray, most: int) -> np.ndarray:
    """Return the position of each row once for each of its copies, thinned evenly to at most `most` in all."""
    ends, count = copies.cumsum(dtype=np.int64), int(min(copies.sum(), most))
    return ends.searchsorted((np.arange(count) + 0.5) * (copies.sum() / max(count, 1)))


def as_met(
    scores: Scores, sample: Sample, ledger: Tally, positions: np.ndarray | None = None
) -> tuple[Scores, np.ndarray, np.ndarray]:
    """Return held-out scores, digests and classes (moved to `positions`), with table rows as often as they occur."""
    rows = np.arange(len(sample.classes))
    if sample.batch.texts is None:
        copies = ledger.at(cells_of(sample.digests, sample.classes))
        rows = in_proportion(copies, min(MOST_ROWS, MOST_SCORES // scores.values.shape[1]))
        # Thinning must not lose a rare class.
        firsts = np.unique(sample.classes, return_index=True)[1]
        rows = np.append(rows, firsts[~np.isin(sample.classes[firsts], sample.classes[rows])])
    classes = sample.classes[rows] if positions is None else positions[sample.classes[rows]]
    return Scores(scores.values[rows], scores.evidence[rows]), sample.digests[rows], classes

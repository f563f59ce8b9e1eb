"""Notice a corpus of near copies, such as augmented data. Leaving one out then rewards memorising its twins."""

import numpy as np

from textnb.engine.sampling import Sample
from textnb.features.text.hashing import is_ngram
from textnb.stats.term_counter import Counting, unit_weights
from textnb.stats.term_counts import TermCounts
from textnb.util.arrays import distinct
from textnb.util.hash_table import KeyTable

# looked at
_DOCUMENTS = 200
_CHARACTERS = 50_000
_FEW = 5  # other documents
_MOST_ECHOES = 2.25
_SLACK = 100
NOTE = (
    "many records are near copies of others, so the accuracy and probabilities are too high for texts that are new; "
    "judge those with `textnb report -m MODEL` on separate data"
)


def has_near_duplicates(counting: Counting, statistic: TermCounts, sample: Sample, copies: np.ndarray) -> bool:
    """In independent texts, about as many n-grams occur nowhere else as occur in a few other documents."""
    if counting.analyzer.hash_bits:  # Terms that share a bucket would pass for echoes.
        return False
    others, classes = _occurrences(counting, statistic, sample, copies)
    unique = np.count_nonzero(others == 0)
    echoes = classes[(others != 0) & (others < _FEW)]
    # A small vocabulary makes n-grams recur too, but under any label, where a twin has its original's.
    by_chance = np.sum((statistic.documents / statistic.documents.sum()) ** 2)
    return bool(len(echoes) > _MOST_ECHOES * unique + _SLACK and np.mean(echoes == 1) > (1 + by_chance) / 2)


def _occurrences(
    counting: Counting, statistic: TermCounts, sample: Sample, copies: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each n-gram of some sampled documents, say about how many other documents have it, and how many classes."""
    texts = (sample.batch.texts or [])[:_DOCUMENTS]
    count = int(np.cumsum(list(map(len, texts))).searchsorted(_CHARACTERS)) + 1
    terms = counting.analyzer.terms(texts[:count])
    table = KeyTable()
    numbers, bounds = distinct(table.add(terms.keys)[0] - 1, terms.bounds)
    places, asked = statistic.tally.find(table.keys)
    totals = np.bincount(asked, statistic.tally.counts[places], len(table))
    sizes = np.diff(bounds)
    others = totals[numbers] / unit_weights(sizes).repeat(sizes) - copies[: len(sizes)].repeat(sizes)
    wanted = is_ngram(table.keys)[numbers]
    return others[wanted], np.bincount(asked, minlength=len(table))[numbers[wanted]]

"""The vocabulary, the terms that mark each class, and those that give its label away."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress, pairwise

import numpy as np
from msgspec.structs import replace

from textnb.data.datasets import dataset_from_batch
from textnb.data.records import Batch, Dataset, Part
from textnb.engine.workers import Workers
from textnb.features.text.hashing import is_ngram
from textnb.features.text.tokenizer import WORDS
from textnb.features.text.vocabulary import spelled
from textnb.report import Results
from textnb.report.measure.excerpts import as_written
from textnb.stats.term_counter import Counting
from textnb.stats.term_counts import TermCounts
from textnb.util.arrays import run_numbers

_TERMS_A_CLASS = 12
_COMMON_TERMS = 40
_CANDIDATES = 60  # for each class, as runs of Han or Hangul letters overlap
_PRIOR_STRENGTH = 1.0  # in corpora; a strong prior keeps common words from crowding out informative ones
_LEAST_RATIO = 2  # of a term's rates inside and outside the class; "the" is always significant, but says little
_FEWEST_FOR_GIVEAWAY = 8  # documents


def count_terms(
    texts: Sequence[str], rows: np.ndarray, classes: np.ndarray, width: int, workers: Workers
) -> TermCounts:
    """Count the documents of each class that have each term. `rows` and `classes` pair texts with classes."""
    batch = Batch(count=len(rows), texts=[texts[row] for row in rows.tolist()], labels=classes)  # type: ignore[arg-type]
    return workers.map_reduce(partial(_count, width), dataset_from_batch(batch, like=Dataset(list)))


def _count(width: int, parts: Iterable[tuple[int, Part]]) -> TermCounts:
    counter = Counting(replace(WORDS, character_ngrams=3), "presence")()
    # A worker may get no part, and a counter that has seen nothing has no result.
    counter.add(Batch(count=1, texts=[""]), np.zeros(1, dtype=np.intp), np.zeros(1, dtype=np.int64))
    for _, part in parts:
        batch = part.read()
        counter.add(batch, np.asarray(batch.labels))
    return counter.result(width)


class TermStatistics:
    """The first classes of the counts are the labels. Any further one holds all documents, where labels overlap."""

    def __init__(self, counts: TermCounts, labels: Sequence[str]) -> None:
        self._counts = counts
        self._labels = labels
        tally = counts.tally  # A cell is one term in one class.
        terms = run_numbers(np.diff(tally.bounds))
        amounts = tally.counts.astype(np.float64)
        first_whole = len(labels) if len(counts.documents) > len(labels) else 0
        self._frequency = np.bincount(terms, amounts * (tally.classes >= first_whole))  # documents per term
        self._documents = counts.documents[first_whole:].sum()
        own = tally.classes < len(labels)
        self._terms = terms[own]
        self._classes = tally.classes[own]
        self._inside = amounts[own]
        self._outside = self._frequency[self._terms] - self._inside

    def vocabulary(self) -> Results:
        frequency = self._frequency * ~is_ngram(self._counts.tally.keys)
        commonest = np.argsort(-self._frequency, kind="stable")[: 0 if self._labels else _COMMON_TERMS]
        return {
            "vocabulary": np.count_nonzero(frequency),
            "tokens_in_one_document": np.count_nonzero(frequency == 1),
            "common_terms": self._spell(commonest),
        }

    def distinctive(self) -> dict[str, list[Results]]:
        """Rank by the z-score of the log odds ratio under a Dirichlet prior (Monroe, Colaresi and Quinn, 2008)."""
        total = self._frequency.sum()
        prior = _PRIOR_STRENGTH * self._frequency[self._terms]
        mass = np.bincount(self._classes, self._inside)[self._classes]
        inside = self._inside + prior
        outside = self._outside + prior
        rest_inside, rest_outside = (size + _PRIOR_STRENGTH * total + 1 for size in (mass, total - mass))
        ratio = np.log(inside / (rest_inside - inside)) - np.log(outside / (rest_outside - outside))
        z = ratio / np.sqrt(1 / inside + 1 / outside)
        marked = self._inside * (total - mass) >= _LEAST_RATIO * self._outside * mass
        found = self._best(z, marked & (self._inside > 1))
        return {
            label: [{"term": term, "z": z[cell], "documents": int(self._inside[cell])} for term, cell in terms]
            for label, terms in zip(self._labels, found, strict=True)
        }

    def giveaways(self) -> list[Results]:
        """Find terms that are in much of one class and little else. A `decisive` one almost decides the label."""
        sizes = self._counts.documents[self._classes]
        coverage = self._inside / sizes
        elsewhere = self._outside / np.maximum(self._documents - sizes, 1)
        precision = self._inside / (self._inside + self._outside)
        pure = (precision >= 0.95) & (elsewhere <= 0.02)
        # A label's name pasted into its documents is also an ordinary word in others.
        decisive = (pure & (coverage >= 0.8)) | ((coverage >= 0.98) & (precision >= 0.5) & (elsewhere <= 0.2))
        enough = (self._inside >= _FEWEST_FOR_GIVEAWAY) & (coverage * (self._documents - sizes) >= 5)
        found = self._best(coverage - elsewhere, enough & (decisive | (pure & (coverage >= 0.4))))
        rows = [
            {"term": term, "label": label, "coverage": coverage[i], "elsewhere": elsewhere[i], "decisive": decisive[i]}
            for label, terms in zip(self._labels, found, strict=True)
            for term, i in terms
        ]
        return sorted(rows, key=lambda row: (not row["decisive"], row["elsewhere"] - row["coverage"]))

    def _best(self, merit: np.ndarray, eligible: np.ndarray) -> list[list[tuple[str, int]]]:
        """Return the spellings and cells of each class's best terms."""
        cells = eligible.nonzero()[0]
        cells = cells[np.lexsort((-merit[cells], self._classes[cells]))]
        bounds = pairwise(self._classes[cells].searchsorted(np.arange(len(self._labels) + 1)))
        return [self._without_pieces(cells[start:end][:_CANDIDATES])[:_TERMS_A_CLASS] for start, end in bounds]

    def _without_pieces(self, cells: np.ndarray) -> list[tuple[str, int]]:
        """Drop a run of letters that mostly occurs inside a longer one, and a longer one that adds little to it."""
        named = list(zip(self._spell(self._terms[cells]), cells.tolist(), strict=True))
        runs = compress(named, is_ngram(self._counts.tally.keys[self._terms[cells]]))
        pieces = set()
        for run, longer in runs:
            for term, shorter in named:
                if term != run and term in run:
                    pieces.add(shorter if self._inside[longer] >= self._inside[shorter] / 2 else longer)
        return [(term, cell) for term, cell in named if cell not in pieces]

    def _spell(self, terms: np.ndarray) -> list[str]:
        return list(map(as_written, spelled(self._counts.vocabulary, self._counts.tally.keys[terms])))

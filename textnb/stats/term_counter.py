"""Count the terms of documents as they stream past."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from textnb.data.records import Batch
from textnb.errors import InputError
from textnb.features.text.terms import Terms
from textnb.features.text.tokenizer import Analyzer
from textnb.features.text.vocabulary import VocabularyBuilder
from textnb.stats.tally import CellNumbers, Tally
from textnb.stats.term_counts import TermCounts
from textnb.util.arrays import distinct, grown_to, run_sizes, selected, smallest_dtype
from textnb.util.value import Value

WHOLE = 4096  # Weights are counted in these fixed-point parts, as floats would not subtract exactly.
_MOST_CELLS = 2_500_000


class Counting(Value, frozen=True, tag="Counting"):
    """How documents become counts. Calling it makes an empty counter."""

    analyzer: Analyzer
    # What a document adds to a term: 1 per occurrence; 1; or the same share to each, for a vector of unit length.
    weighting: Literal["occurrences", "presence", "unit"]
    fields: bool = False  # whether a record's tagged fields count, besides its text
    frequencies: bool = False  # whether to count documents per term as well

    def __call__(self) -> TermCounter:
        return TermCounter(self)

    def chunks(self, batch: Batch) -> Iterator[tuple[slice, Terms]]:
        if batch.texts is None:
            raise InputError("this method needs text; for columns choose another --method, such as auto")
        return self.analyzer.chunks(batch.texts, batch.fields if self.fields else {})

    def summed(self, numbers: np.ndarray, bounds: np.ndarray, repeats: np.ndarray | None = None) -> Summed:
        """Take each occurrence's term (0 if it is unknown), the documents' offsets, and any `Terms.repeats`."""
        if self.weighting == "occurrences":  # Unknown terms weigh nothing, and cost less to add than to drop.
            return Summed(numbers, bounds, repeats, run_sizes(bounds - selected(numbers == 0, bounds)[1]))
        positions, bounds = selected(numbers != 0, bounds)
        return Summed(*distinct(numbers.take(positions), bounds), None, run_sizes(bounds))


class Summed(NamedTuple):
    """The terms whose weights make each document's score."""

    numbers: np.ndarray
    bounds: np.ndarray  # (documents + 1,)
    amounts: np.ndarray | None  # of each, if not 1
    known: np.ndarray  # (documents,) occurrences of known terms


def unit_weights(distinct_terms: np.ndarray) -> np.ndarray:
    """Return the weight that each term of a document with so many gets."""
    return np.ceil(WHOLE / np.sqrt(np.maximum(distinct_terms, 1))).astype(np.int64)


def typical_unit_weight(total: float, documents: float) -> float:
    """A document of n terms adds WHOLE / sqrt(n) to each, and so WHOLE * sqrt(n) to the `total` of all counts."""
    return WHOLE**2 * max(documents, 1) / max(total, WHOLE)


class TermCounter:
    """Counts in a hash table and, whenever that grows large, moves the counts to a more compact `TermCounts`."""

    def __init__(self, counting: Counting) -> None:
        self._counting = counting
        self._table = _Table(counting)
        self._classes = 0
        self._moved: TermCounts | None = None

    def add(self, batch: Batch, classes: np.ndarray, copies: np.ndarray | None = None) -> None:
        # Each move copies all that was moved before, so the table may grow with it, which keeps the pass linear.
        if len(self._table) > max(_MOST_CELLS, len(self._moved.tally.cells) // 4 if self._moved else 0):
            self._moved = self.result(self._classes)
        self._classes = max(self._classes, int(classes.max(initial=0)) + 1)
        self._table.add(batch, classes, copies)

    def result(self, classes: int) -> TermCounts:
        counts = self._table.result(classes)
        self._table = _Table(self._counting)
        moved = self._moved
        self._moved = None
        return moved.reindex_classes(np.arange(len(moved.documents)), classes) + counts if moved else counts


class _Table:
    def __init__(self, counting: Counting) -> None:
        self._counting = counting
        self._cells = CellNumbers()
        self._documents = np.zeros(0, dtype=np.int64)
        self._counts = np.zeros(0, dtype=np.int64)
        self._frequencies = np.zeros(0, dtype=np.int64)
        self._vocabulary = None if counting.analyzer.hash_bits else VocabularyBuilder()

    def __len__(self) -> int:
        return len(self._cells)

    def add(self, batch: Batch, classes: np.ndarray, copies: np.ndarray | None) -> None:
        self._documents = grown_to(self._documents, int(classes.max(initial=0)) + 1)
        np.add.at(self._documents, classes, 1 if copies is None else copies)
        for rows, terms in self._counting.chunks(batch):
            numbers, firsts = self._cells.add(terms.keys, classes[rows], terms.bounds)
            if self._vocabulary:
                self._vocabulary.add(terms, firsts, numbers)
            self._count(numbers, terms, None if copies is None else copies[rows])

    def result(self, classes: int) -> TermCounts:
        cells, cell_classes, numbers = self._cells.in_order()
        del self._cells  # Spelling out the vocabulary can then reuse its memory.
        tally = Tally(cells, cell_classes, smallest_dtype(self._counts)[numbers])
        vocabulary = self._vocabulary.result(tally.keys, numbers[tally.bounds[:-1]]) if self._vocabulary else None
        frequencies = None
        if self._counting.frequencies:
            sums = np.add.reduceat(self._frequencies[numbers], tally.bounds[:-1])
            frequencies = Tally(tally.keys, np.zeros(len(sums), dtype=np.uint8), smallest_dtype(sums))
        return TermCounts(grown_to(self._documents, classes)[:classes], tally, vocabulary, frequencies)

    def _count(self, numbers: np.ndarray, terms: Terms, copies: np.ndarray | None) -> None:
        bounds = terms.bounds
        if self._counting.weighting != "occurrences":
            numbers, bounds = distinct(numbers, bounds)
        sizes = bounds[1:] - bounds[:-1]
        amounts = 1 if copies is None else copies.repeat(sizes)
        if self._counting.weighting == "occurrences" and terms.repeats is not None:
            amounts = amounts * terms.repeats
        if self._counting.frequencies:
            self._frequencies = grown_to(self._frequencies, len(self._cells) + 1)
            np.add.at(self._frequencies, numbers, amounts)
        if self._counting.weighting == "unit":
            amounts = amounts * unit_weights(sizes).repeat(sizes)
        self._counts = grown_to(self._counts, len(self._cells) + 1)
        np.add.at(self._counts, numbers, amounts)

"""Held-out scores of a sample under every member of `auto`, from which any mix's scores follow."""

from __future__ import annotations

import numpy as np

from textnb.classifiers.naive_bayes.familiarity import familiarity
from textnb.classifiers.naive_bayes.leave_one_out import Documents, LeftOut
from textnb.classifiers.naive_bayes.members import KINDS, PIECES, WEIGHTINGS, Members
from textnb.decide.scores import Scores
from textnb.engine.folds import Holdout
from textnb.features.text.hashing import is_ngram
from textnb.features.text.pieces import PARTS, Pieces
from textnb.features.text.spellings import Spellings
from textnb.stats.tally import Tally
from textnb.stats.term_counter import Counting, unit_weights
from textnb.util.arrays import distinct_counts, distinct_sums, offsets, run_sizes, run_sums, selected
from textnb.util.hash_table import KeyTable


class MemberScores:
    sums: np.ndarray  # (kinds, weightings, alphas + 1, rows, classes), before dividing by the documents' lengths
    growth: np.ndarray  # (kinds, weightings, alphas + 1): how fast those sums rise with the size of the true class
    known_words: np.ndarray  # (rows,) distinct words that occur outside the row's group

    def __init__(self, members: Members, counting: Counting, tally: Tally, holdout: Holdout) -> None:
        """Score the terms. Pieces are added apart, because whether they are wanted depends on `known_words`."""
        self._members = members
        self._holdout = holdout
        self._classes = len(members.size_correction)
        keys, terms, bounds, repeats = self._read(counting)
        self._own = unit_weights(run_sizes(bounds)) * holdout.copies
        self._occurrences = run_sums(repeats, bounds)[: holdout.scored]
        shape = len(KINDS), len(WEIGHTINGS), len(members.alphas) + 1, holdout.scored, self._classes
        self.sums = np.zeros(shape, dtype=np.float32)
        self.growth = np.zeros(shape[:3])
        self._sizes = np.zeros(holdout.scored, dtype=np.intp)  # distinct known terms
        self._known = np.zeros(holdout.scored, dtype=np.intp)  # their occurrences
        kinds = counting.analyzer.kinds(keys)
        for kind in range(PIECES):
            places, kind_bounds = selected((kinds == kind).take(terms), bounds)
            self._add_terms(
                kind, tally.only(keys[kinds == kind]), keys, terms.take(places), kind_bounds, repeats[places]
            )
        self._evidence = self._sizes > 0

    def add_pieces(self, length: int, tally: Tally) -> None:
        """Take the length of a piece, and the model's counts of them."""
        keys, numbers, bounds, is_counted = self._words
        words = Spellings.union(self._spellings)
        pieces = Pieces.of(words, length)
        tally = tally.only(pieces.keys)
        rows = KeyTable(tally.keys).find(pieces.keys)
        places, sizes = pieces.of_words((KeyTable(words.keys).find(keys) - 1).take(numbers))
        # A pruned word is scored by its pieces, but added nothing to their counts. So that one sort sums both amounts,
        # the low 32 bits hold the parts that are scored, and the high bits those that were counted.
        parts = pieces.parts.take(places) * (1 + (is_counted.repeat(sizes).astype(np.int64) << 32))
        terms, piece_bounds, parts = distinct_sums(rows.take(places), offsets(sizes).take(bounds), parts)
        live, piece_bounds = selected(terms != 0, piece_bounds)
        parts = parts.take(live)
        counts = (parts >> 32) * self._own.repeat(run_sizes(piece_bounds))
        documents = Documents(terms.take(live) - 1, piece_bounds, counts, parts.astype(np.int32) / np.float32(PARTS))
        known = self._score(PIECES, tally, documents)
        self._evidence |= run_sums(known, piece_bounds[: self._holdout.scored + 1]) > 0
        self._sizes = np.maximum(self._sizes, run_sizes(bounds)[: self._holdout.scored])

    @property
    def lengths(self) -> np.ndarray:
        """What each row's sums are divided by."""
        return np.sqrt(np.maximum(self._sizes, 1), dtype=np.float32)

    def evidence(self, class_counts: np.ndarray) -> np.ndarray:
        return self._evidence & self._holdout.has_peers(class_counts)

    def mixed(self, mix: np.ndarray, class_counts: np.ndarray) -> Scores:
        sums = np.tensordot(mix.astype(np.float32), self.sums, mix.ndim).astype(np.float64)
        signals = familiarity(sums, self._known, self._occurrences)
        return Scores(sums / self.lengths[:, None], self.evidence(class_counts), signals)

    def _read(self, counting: Counting) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Return the distinct keys; then each row's distinct terms among those, their offsets and their repeats."""
        table = KeyTable()
        self._spellings: list[Spellings] = []
        chunks = []
        for _, found in counting.chunks(self._holdout.batch):
            numbers, firsts = table.add(found.keys)
            new_words = np.sort(firsts[~is_ngram(found.keys.take(firsts))])
            self._spellings.append(found.spell_words(found.last_words(new_words)[0]))
            chunks.append(distinct_counts(numbers - 1, found.bounds))
        terms, bounds, repeats = zip(*chunks, strict=True)
        sizes = np.concatenate(list(map(run_sizes, bounds)))
        return table.keys, np.concatenate(terms), offsets(sizes), np.concatenate(repeats)

    def _add_terms(
        self, kind: int, tally: Tally, keys: np.ndarray, terms: np.ndarray, bounds: np.ndarray, repeats: np.ndarray
    ) -> None:
        rows = KeyTable(tally.keys).find(keys).take(terms)
        live, live_bounds = selected(rows != 0, bounds)
        documents = Documents(rows.take(live) - 1, live_bounds, self._own.repeat(run_sizes(live_bounds)))
        known = self._score(kind, tally, documents)
        live_bounds = live_bounds[: self._holdout.scored + 1]
        sizes = run_sums(known, live_bounds)
        self._sizes += sizes
        self._known += run_sums(known * repeats.take(live[: len(known)]), live_bounds)
        if KINDS[kind] == "words":
            self.known_words = sizes
            self._words = keys, terms, bounds, rows != 0

    def _score(self, kind: int, tally: Tally, documents: Documents) -> np.ndarray:
        left_out = LeftOut(self._members, tally.table(self._classes), documents, self._holdout)
        return left_out.score(self.sums[kind], self.growth[kind])

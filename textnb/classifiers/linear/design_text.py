"""The columns that a text gives a linear model: tf-idf terms, then pieces of words."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from textnb.classifiers.linear.term_weights import PieceWeights, TermWeights
from textnb.classifiers.naive_bayes.members import WEIGHT_STEP
from textnb.engine.sampling import Sample
from textnb.features.text.bag_of_pieces import CutTexts
from textnb.features.text.bag_of_words import BagOfWords
from textnb.features.text.hashing import is_ngram
from textnb.features.text.pieces import PIECE_LENGTH, wants_pieces
from textnb.features.text.tfidf import document_frequency, inverse_document_frequency
from textnb.features.text.tfidf_model import TfIdf, most_terms
from textnb.features.text.tokenizer import richest_analyzer
from textnb.settings import Settings
from textnb.util.arrays import commonest

PIECE_SCALE = 1.0  # beside a word's 1
_MANY_WORDS = 25  # In longer texts pieces added no held-out accuracy, and they triple the solver's work.


class TextDesign:
    blocks: list[Any]  # CSR, (records, columns) each
    known_share: np.ndarray  # (judged rows,) of each one's terms, had it and its relatives not been learned

    def __init__(self, sample: Sample, judged: np.ndarray, settings: Settings, outputs: int) -> None:
        batch = sample.batch
        bag, counts = BagOfWords.learn(richest_analyzer(settings), batch.texts or [], batch.fields, np.float32)
        self._tf_idf, terms, lengths, kept = TfIdf.learn(bag, counts, settings, outputs)
        self.known_share = _known_share(counts, kept, sample.groups, judged)
        del counts
        self.blocks = [terms]
        self._piece_keys: np.ndarray | None = None
        words = (terms[judged] > 0) @ (~is_ngram(self._tf_idf.bag.keys)).astype(np.intp)
        # The words of mail's headers are names and codes, whose pieces mean nothing.
        if wants_pieces(settings.subwords, words, outputs, _MANY_WORDS) and (settings.subwords or not batch.fields):
            self._add_pieces(
                CutTexts(bag.analyzer, batch.texts or [], batch.fields, PIECE_LENGTH),
                lengths,
                most_terms(settings, outputs),
            )

    @property
    def width(self) -> int:
        return sum(block.shape[1] for block in self.blocks)

    def evidence(self) -> np.ndarray:
        """Say which records share a column with another."""
        return np.any([block @ (document_frequency(block) > 1).astype(np.float32) for block in self.blocks], axis=0)

    def weights(self, fitted: np.ndarray) -> TermWeights:
        terms, pieces = np.split(fitted, [len(self._tf_idf.scales)])
        if self._piece_keys is None:
            return TermWeights(self._tf_idf, terms.astype(np.float16))
        pieces = (np.rint(pieces * self._piece_scales[:, None] / WEIGHT_STEP) * WEIGHT_STEP).astype(np.float16)
        return TermWeights(self._tf_idf, terms.astype(np.float16), PieceWeights(PIECE_LENGTH, self._piece_keys, pieces))

    def _add_pieces(self, texts: CutTexts, lengths: np.ndarray, most: int) -> None:
        """Rows are divided by the lengths of their terms, so that a word's pieces are worth the same in any text."""
        keys = texts.spellings().keys
        shares = texts.shares(keys)
        kept = commonest(document_frequency(shares), 1, most)
        if len(kept):
            shares = shares[:, kept]
            self._piece_keys = keys[kept]
            self._piece_scales = (PIECE_SCALE * inverse_document_frequency(shares)).astype(np.float32)
            shares.data *= self._piece_scales[shares.indices] / lengths.repeat(np.diff(shares.indptr))
            self.blocks.append(shares)


def _known_share(counts: Any, kept: np.ndarray, groups: np.ndarray, judged: np.ndarray) -> np.ndarray:
    """Return the share of each judged row's terms that a model trained without the row's group would know.

    Only the commonest terms are kept. So a term that n records outside the group have is taken as known with the
    probability that a term of n records was kept.
    """
    records = document_frequency(counts)
    chances = np.bincount(records[kept], minlength=records.max(initial=0) + 1)
    chances = np.maximum.accumulate(chances / np.maximum(np.bincount(records, minlength=1), 1))
    numbers = np.unique(groups, return_inverse=True)[1]
    members = sparse.csr_matrix((np.ones(len(groups), np.int32), (numbers, np.arange(len(groups)))))
    wanted, group_of = np.unique(numbers[judged], return_inverse=True)
    in_group = (members[wanted] @ counts.astype(bool)).sorted_indices()
    own = counts[judged].tocoo()
    inside = np.asarray(in_group[group_of[own.row], own.col]).ravel() if own.nnz else own.col
    known = np.bincount(own.row, own.data * chances[records[own.col] - inside], len(judged))
    return known / np.maximum(np.bincount(own.row, own.data, len(judged)), 1)

"""The matrix that a linear model is fitted to: the text's columns, then dense columns, then a constant."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from textnb.classifiers.gaussian.centroids import class_sums, embedded_width, held_out_familiarity
from textnb.classifiers.gaussian.units import share_a_unit
from textnb.classifiers.linear.classifier import ColumnWeights
from textnb.classifiers.linear.design_text import TextDesign
from textnb.classifiers.linear.term_weights import TermWeights
from textnb.classifiers.linear.training_set import TrainingSet
from textnb.engine.folds import Holdout
from textnb.engine.sampling import sample_positions
from textnb.features.embeddings.embedding import Embedding
from textnb.settings import Settings
from textnb.stats.moments import Moments, ratio
from textnb.util.arrays import row_blocks

_CONSTANT = 0.3  # The column whose weight is the bias; at about the size of the others, it does not slow the solver.
_FEW_COLUMNS = 64  # Up to here double precision costs little, and columns that are nearly alike need it.


class Design:
    """Dense columns are centred and brought to about unit length, so that one penalty suits them in any units."""

    matrix: Any  # (records, columns), CSR if there are terms
    evidence: np.ndarray  # (records,) bool
    unseen: np.ndarray | None  # the judged rows of a dense matrix, as if its embedding had not seen them
    familiarity: np.ndarray | None = None  # (judged rows, signals), as if they had not been learned

    def __init__(self, examples: TrainingSet, judged: np.ndarray, embedding: Embedding | None) -> None:
        self._examples = examples
        self._embedding = embedding
        self._judged = judged
        self._text: TextDesign | None = None
        self._text_width = 0
        self._centroids: np.ndarray | None = None
        if embedding is None:
            count = len(examples.copies)
            self.matrix = np.full((count, 1), _CONSTANT)
            self.evidence = np.zeros(count, bool)
            self.unseen = None
        else:
            rows = embedding.rows(examples.sample.batch)
            self._centre, self._factors = _scaling(rows, examples.copies, embedding.text_width(rows.shape[1]))
            self.matrix = self._scaled(rows)
            self.evidence = embedding.evidence(rows)
            self.unseen = self._scaled(embedding.as_if_new(rows[judged]))
            if (width := embedded_width(embedding, rows.shape[1])) and examples.record_classes is not None:
                self._find_centroids(embedding, rows, width)

    def _find_centroids(self, embedding: Embedding, rows: np.ndarray, width: int) -> None:
        sample = self._examples.sample
        copies = self._examples.copies
        counts = self._examples.summary.class_counts
        centroids = class_sums(rows[:, :width], sample.classes, copies, len(counts)) / counts[:, None]
        holdout = Holdout.of(sample.take(self._judged), copies[self._judged])
        held = rows[sample_positions(sample, holdout)]
        self.familiarity = held_out_familiarity(centroids, counts, holdout, held, embedding.as_if_new(held))
        self._centroids = centroids.astype(np.float32)

    def add_terms(self, settings: Settings) -> None:
        self._text = TextDesign(self._examples.sample, self._judged, settings, self._examples.targets.shape[1])
        self._text_width = self._text.width
        self.evidence |= self._text.evidence()
        self.familiarity = self._text.known_share[:, None]
        blocks, self._text.blocks = self._text.blocks, []  # They would double the memory.
        self.matrix = sparse.hstack([*blocks, sparse.csr_matrix(self.matrix, dtype=np.float32)], format="csr")
        self.unseen = None

    def parts(self, weights: np.ndarray) -> tuple[TermWeights | None, ColumnWeights | None, np.ndarray]:
        """Return the fitted weights of the terms and of the columns, and the bias."""
        split = self._text_width
        terms = self._text.weights(weights[:split]) if self._text else None
        columns = None
        if self._embedding:
            slopes = weights[split:-1] * self._factors[:, None]
            columns = ColumnWeights(self._embedding, self._centre, slopes, self._centroids)
        return terms, columns, weights[-1].astype(np.float64) * _CONSTANT

    def _scaled(self, rows: np.ndarray) -> np.ndarray:
        """A missing cell becomes its column's mean."""
        dtype = np.float64 if rows.shape[1] <= _FEW_COLUMNS else np.float32
        matrix = np.full((len(rows), rows.shape[1] + 1), _CONSTANT, dtype=dtype)
        for block in row_blocks(rows):
            matrix[block, :-1] = np.nan_to_num((rows[block] - self._centre) * self._factors, copy=False)
        return matrix


def _scaling(rows: np.ndarray, copies: np.ndarray, text_width: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's centre, and the factor for what is left."""
    moments = Moments.of(rows, np.zeros(len(rows), dtype=np.intp), 1, "diagonal", copies.astype(np.float64))
    variances = ratio(moments.scatter, moments.present)[0]
    varies = np.fmax.reduce(rows) > np.fmin.reduce(rows)
    # Scaled by its own spread, a rare category would escape the penalty.
    variances[((rows == 0) | (rows == 1) | np.isnan(rows)).all(axis=0)] = 0.25
    # An embedding's columns share one unit.
    if shared := rows.shape[1] if share_a_unit(rows) else text_width:
        variances[:shared] = variances[:shared].mean()
    return moments.means[0], varies / np.sqrt(np.maximum(variances * max(varies.sum(), 1), 1e-300))

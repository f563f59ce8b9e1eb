"""`logistic`: regularised softmax regression. `blend` fits its linear members here too."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from textnb.decide.scores import Scores
from textnb.methods.embedding import Embedding, check_settings
from textnb.methods.examples import Examples
from textnb.methods.job import Fit, Job
from textnb.methods.linear import Kind, Linear
from textnb.methods.linear_columns import ColumnWeights, Scaling
from textnb.methods.stack import NGRAMS
from textnb.methods.tf_idf import TermWeights, TfIdf
from textnb.models import losses
from textnb.models.linear_folds import PENALTIES, Problem
from textnb.records import Batch
from textnb.sampling import Sample
from textnb.stats.moments import row_blocks
from textnb.text.bag_of_words import document_frequency
from textnb.text.columns import Schema

_SVM_PENALTY = 0.4  # On rows of unit length the best one hardly varies.
_TEXT_PENALTIES = PENALTIES[1:6]  # Weaker ones only sharpen the scores, which calibration does in far less time.
_FEW_COLUMNS = 64  # Up to here double precision costs little, and columns that are nearly alike need it.
_CONSTANT = 0.3  # The column whose weight is the bias; at about the size of the others, it does not slow the solver.


def train(job: Job) -> Fit:
    check_settings(job)
    examples = Examples(job)
    return logistic(job, examples, examples.to_judge())


def logistic(job: Job, examples: Examples, judged: Sample, embedding: Embedding | None = None) -> Fit:
    """Fit on this `embedding`, or else on what the settings ask for."""
    batch = examples.sample.batch
    if job.settings.embed is None and batch.texts is not None and batch.vectors is None:
        return fit_on_terms("logistic regression", job, examples, judged)
    design = _Design(job, examples, judged, False, embedding or Embedding.fit(job, batch, examples.copies))
    return _fit("logistic regression", job, examples, judged, design)


def fit_on_terms(kind: Kind, job: Job, examples: Examples, judged: Sample) -> Fit:
    """Fit on the text's terms, and on the table's columns if there are any."""
    features = examples.sample.batch.features
    columns = Embedding(schema=Schema.for_dense(features, examples.copies)) if features else None
    return _fit(kind, job, examples, judged, _Design(job, examples, judged, True, columns))


def _fit(kind: Kind, job: Job, examples: Examples, judged: Sample, design: _Design) -> Fit:
    rows = examples.rows_of(judged)
    loss: type[losses.Loss] = losses.Softmax if examples.exclusive else losses.Binary
    penalties = _TEXT_PENALTIES if sparse.issparse(design.matrix) or job.data.mail else PENALTIES
    if kind == "linear SVM":
        loss, penalties = losses.SquaredHinge, (_SVM_PENALTY,)
    truth = examples.targets, examples.offsets, examples.copies, examples.groups
    fitted = Problem(design.matrix, loss, *truth, rows, job.workers.threads, design.unseen).solve(penalties)
    scorer = Linear(kind, fitted.penalty, *design.parts(fitted.weights), examples.classes)
    held_out = Scores(scorer.by_class(fitted.held_out.astype(np.float64)), design.evidence[rows])
    # Held-out mail is full of near-duplicates. A calibration fitted to it would be sure of next month's mistakes.
    return Fit(scorer, examples.summary, held_out, judged, calibrate=not job.data.mail)


class _Design:
    """The matrix to fit: the terms' columns, then the dense ones, then a constant."""

    def __init__(self, job: Job, examples: Examples, judged: Sample, terms: bool, embedding: Embedding | None) -> None:
        self._tf_idf: TfIdf | None = None
        self._embedding, batch = embedding, examples.sample.batch
        self.evidence = np.zeros(len(examples.copies), dtype=bool)
        self.unseen: np.ndarray | None = None
        rows = embedding.rows(batch) if embedding else np.zeros((len(batch), 0))
        if embedding:
            self._scaling = Scaling.of(rows, examples.copies, embedding.text_width(rows.shape[1]))
            self.evidence |= embedding.evidence(rows)
        self.matrix = self._with_constant(rows)
        if terms:
            blocks = (
                self._terms(job, batch, examples.targets.shape[1]),
                sparse.csr_matrix(self.matrix, dtype=np.float32),
            )
            self.matrix = sparse.hstack(blocks, format="csr")
        elif embedding:
            self.unseen = self._with_constant(embedding.as_if_new(rows[examples.rows_of(judged)]))

    def parts(self, weights: np.ndarray) -> tuple[TermWeights | None, ColumnWeights | None, np.ndarray]:
        split, terms, columns = len(self._tf_idf.scales) if self._tf_idf else 0, None, None
        if self._tf_idf:
            terms = TermWeights(self._tf_idf, weights[:split].astype(np.float16))
        if self._embedding:
            centre, factors = self._scaling
            columns = ColumnWeights(self._embedding, centre, weights[split:-1] * factors[:, None])
        return terms, columns, weights[-1].astype(np.float64) * _CONSTANT

    def _terms(self, job: Job, batch: Batch, outputs: int) -> Any:
        self._tf_idf, rows = TfIdf.learn(job.settings.analyzer(**NGRAMS), batch, job.settings, outputs)
        shared = document_frequency(rows) > 1
        self.evidence |= rows @ shared.astype(np.float32) > 0
        return rows

    def _with_constant(self, rows: np.ndarray) -> np.ndarray:
        dtype = np.float64 if rows.shape[1] <= _FEW_COLUMNS else np.float32
        matrix = np.full((len(rows), rows.shape[1] + 1), _CONSTANT, dtype=dtype)
        for block in row_blocks(rows) if self._embedding else ():
            matrix[block, :-1] = self._scaling.applied(rows[block])
        return matrix

"""`logistic`: regularised softmax regression. `blend` fits its linear members here too."""

from __future__ import annotations

from typing import Any

import numpy as np
from msgspec.structs import replace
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

_SVM_PENALTY = 0.4  # On rows of unit length the best one hardly varies.
_TEXT_PENALTIES = PENALTIES[1:6]  # Weaker ones only sharpen the scores, which calibration does in far less time.
_CONSTANT = 0.3  # The column whose weight is the bias; at about the size of the others, it does not slow the solver.


def train(job: Job) -> Fit:
    check_settings(job)
    examples = Examples(job)
    return logistic(job, examples, examples.to_judge())


def logistic(job: Job, examples: Examples, judged: Sample) -> Fit:
    batch = examples.sample.batch
    if job.settings.embed is None and batch.texts is not None and batch.vectors is None:
        text, dense = batch, replace(batch, texts=None) if batch.features else None
    else:
        text, dense = None, batch
    return fit_linear("logistic regression", job, examples, judged, text, dense)


def fit_linear(
    kind: Kind, job: Job, examples: Examples, judged: Sample, text: Batch | None, dense: Batch | None
) -> Fit:
    """Fit on the terms of `text` and on the embedding of `dense`; either is the examples' batch, or None."""
    design, rows = _Design(job, examples, text, dense), examples.rows_of(judged)
    loss: type[losses.Loss] = losses.Softmax if examples.exclusive else losses.Binary
    penalties = PENALTIES if text is None and not job.data.mail else _TEXT_PENALTIES
    if kind == "linear SVM":
        loss, penalties = losses.SquaredHinge, (_SVM_PENALTY,)
    truth = examples.targets, examples.offsets, examples.copies, examples.groups
    fitted = Problem(design.matrix, loss, *truth, rows, job.workers.threads).solve(penalties)
    scorer = Linear(kind, fitted.penalty, *design.parts(fitted.weights), examples.classes)
    held_out = Scores(scorer.by_class(fitted.held_out.astype(np.float64)), design.evidence[rows])
    # Held-out mail is full of near-duplicates. A calibration fitted to it would be sure of next month's mistakes.
    return Fit(scorer, examples.summary, held_out, judged, calibrate=not job.data.mail)


class _Design:
    """The matrix to fit: the terms' columns, then the dense ones, then a constant."""

    def __init__(self, job: Job, examples: Examples, text: Batch | None, dense: Batch | None) -> None:
        self._tf_idf: TfIdf | None = None
        self._embedding: Embedding | None = None
        self.evidence = np.zeros(len(examples.copies), dtype=bool)
        blocks = [] if text is None else [self._terms(job, text, examples.targets.shape[1])]
        blocks += [] if dense is None else [self._columns(job, dense, examples.copies)]
        blocks.append(np.full((len(self.evidence), 1), _CONSTANT, dtype=blocks[0].dtype))
        if text is None:
            self.matrix = np.hstack(blocks)
        else:
            self.matrix = sparse.hstack(list(map(sparse.csr_matrix, blocks)), format="csr", dtype=np.float32)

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
        shared = np.bincount(rows.indices, minlength=rows.shape[1]) > 1
        self.evidence |= rows @ shared.astype(np.float32) > 0
        return rows

    def _columns(self, job: Job, batch: Batch, copies: np.ndarray) -> np.ndarray:
        self._embedding = Embedding.fit(job, batch)
        rows = self._embedding.rows(batch)
        self._scaling = Scaling.of(rows, copies.astype(np.float64), self._embedding.text_width(rows.shape[1]))
        self.evidence |= self._embedding.evidence(rows)
        return self._scaling.applied(rows)

"""`logistic`: regularised softmax regression. `blend` fits its linear members here too."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from textnb.classifiers.base import Fit
from textnb.classifiers.dense import check_settings, fit_embedding
from textnb.classifiers.linear import losses
from textnb.classifiers.linear.classifier import Kind, LinearClassifier
from textnb.classifiers.linear.design import Design
from textnb.classifiers.linear.penalty import PENALTIES, Problem
from textnb.classifiers.linear.training_set import TrainingSet
from textnb.decide.scores import Scores
from textnb.engine.job import Job
from textnb.engine.sampling import Sample
from textnb.features.embeddings.embedding import Embedding
from textnb.features.table.schema import Schema

_SVM_PENALTY = 0.4  # On rows of unit length the best one hardly varies.
_TEXT_PENALTIES = PENALTIES[1:6]  # Weaker ones only sharpen the scores, which calibration does in far less time.


def train(job: Job) -> Fit:
    check_settings(job)
    examples = TrainingSet.read(job)
    return logistic(job, examples, examples.to_judge())


def logistic(job: Job, examples: TrainingSet, judged: Sample, embedding: Embedding | None = None) -> Fit:
    """Fit on this `embedding`, or else on what the settings ask for."""
    batch = examples.sample.batch
    if job.settings.embed is None and batch.texts is not None and batch.vectors is None:
        return fit_on_terms("logistic regression", job, examples, judged)
    embedding = embedding or fit_embedding(job, batch, examples.copies, examples.record_classes)
    rows = examples.rows_of(judged)
    return _fit("logistic regression", job, examples, judged, Design(examples, rows, embedding))


def fit_on_terms(kind: Kind, job: Job, examples: TrainingSet, judged: Sample) -> Fit:
    """Fit on the text's terms, and on the table's columns if there are any."""
    features = examples.sample.batch.features
    columns = (
        Embedding(schema=Schema.for_dense(features, examples.copies, examples.record_classes)) if features else None
    )
    design = Design(examples, examples.rows_of(judged), columns)
    design.add_terms(job.settings)
    return _fit(kind, job, examples, judged, design)


def _fit(kind: Kind, job: Job, examples: TrainingSet, judged: Sample, design: Design) -> Fit:
    rows = examples.rows_of(judged)
    loss: type[losses.Loss] = losses.Softmax if examples.exclusive else losses.Binary
    penalties = _TEXT_PENALTIES if sparse.issparse(design.matrix) or job.data.mail else PENALTIES
    if kind == "linear SVM":
        loss = losses.SquaredHinge
        penalties = (_SVM_PENALTY,)
    fitted = Problem(
        rows=design.matrix,
        loss=loss,
        targets=examples.targets,
        offsets=examples.offsets,
        copies=examples.copies,
        sample=examples.sample,
        validation_rows=rows,
        threads=job.workers.threads,
        unseen=design.unseen,
    ).solve(penalties)
    classifier = LinearClassifier(kind, fitted.penalty, *design.parts(fitted.weights), examples.classes)
    held_out = Scores(
        classifier.by_class(fitted.held_out.astype(np.float64)),
        design.evidence[rows] & fitted.has_peers,
        design.familiarity,
    )
    # Next month's mail is less like the training mail than held-out messages are, so a calibration would be too sure.
    return Fit(classifier, examples.summary, held_out, judged, calibrate=not job.data.mail)

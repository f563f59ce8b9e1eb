"""`lda`, `qda`, `gaussian` and `centroid`: each class is a Gaussian over dense rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.base import Classifier, Editable, Fit
from textnb.classifiers.dense import FITTING, first_look, fit_embedding, score_embedded
from textnb.classifiers.dense_explain import contributions
from textnb.classifiers.gaussian.centroids import embedded_width, familiarity_by, held_out_familiarity
from textnb.classifiers.gaussian.covariance import FORMS, Covariances, Family, Shrinkage
from textnb.classifiers.gaussian.densities import Densities
from textnb.classifiers.gaussian.describe import column_facts, strongest_terms
from textnb.classifiers.gaussian.held_out import HeldOutRows
from textnb.classifiers.gaussian.rescaling import scale_after_growing, scale_after_shrinking
from textnb.classifiers.gaussian.shrinkage import best_shrinkage
from textnb.classifiers.gaussian.units import share_a_unit
from textnb.data.digests import DIGEST_RULE, identified
from textnb.data.records import Batch, Label
from textnb.decide.contributions import Contributions
from textnb.decide.held_out import HeldOut
from textnb.decide.scores import Scores
from textnb.engine.folds import Holdout
from textnb.engine.job import Job
from textnb.engine.sampling import Budget, Sample, sample_positions
from textnb.engine.summary import Counter, Summary
from textnb.errors import SettingError
from textnb.features.embeddings.embedding import Embedding
from textnb.features.embeddings.lsa import LSA
from textnb.features.embeddings.pretrained import Encoder
from textnb.features.table.schema import Schema
from textnb.stats.moment_counter import MomentCounter, RowMoments, moments_of
from textnb.stats.moments import Form
from textnb.util.value import Value

_SAME_SIZE = 1.2  # An edit that changes the number of rows by less than this leaves the scale of the scores.
_TITLES = {"lda": "LDA", "qda": "QDA", "gaussian": "Gaussian Naive Bayes", "centroid": "nearest centroid"}


class DensityClassifier(Classifier):
    """Scores and explains the rows of an embedding by their densities."""

    if TYPE_CHECKING:

        @property
        def embedding(self) -> Embedding: ...
        @property
        def densities(self) -> Densities: ...

    def score(self, batch: Batch) -> Scores:
        return score_embedded(self.embedding, batch, self.row_scores, familiarity_by(self.centroids))

    @cached_property
    def centroids(self) -> np.ndarray:
        means = self.densities.centre + self.densities.means
        return means[:, : embedded_width(self.embedding, means.shape[1])]

    def explain(self, batch: Batch) -> Contributions:
        return contributions(self.embedding, batch, self.row_scores, self.densities.centre)

    def row_scores(self, rows: np.ndarray) -> np.ndarray:
        return self.densities.scores(rows)


class GaussianClassifier(Value, DensityClassifier, Editable, frozen=True, tag="gaussian"):
    family: Family
    embedding: Embedding
    statistic: RowMoments
    shrinkage: Shrinkage

    budget = Budget(rows=10_000, characters=10_000_000)

    def __post_init__(self) -> None:
        if self.statistic.moments.form != FORMS[self.family]:
            raise ValueError("the moments are not those of this method")

    @property
    def in_workers(self) -> bool:
        # QDA's time goes on matrix products, which use every core already.
        return self.embedding.in_workers and (self.family != "qda" or self.embedding.text is None)

    @cached_property
    def covariances(self) -> Covariances:
        return Covariances(self.statistic.moments, self.family)

    @cached_property
    def densities(self) -> Densities:
        return self.covariances.densities(self.shrinkage)

    @property
    def table_schema(self) -> Schema | None:
        return self.embedding.schema

    def counter(self) -> Callable[[], Counter]:
        return partial(MomentCounter, self.embedding, FORMS[self.family])

    def recipe(self) -> Any:
        return self.family, self.embedding.recipe()

    def held_out(self, sample: Sample, copies: np.ndarray, class_counts: np.ndarray) -> Scores:
        holdout = Holdout.of(sample, copies)
        return self.scores_of(
            HeldOutRows(self.statistic.moments, self.family, holdout, self.embedding.rows(holdout.batch))
        )

    def scores_of(self, rows: HeldOutRows) -> Scores:
        moments = self.statistic.moments
        means = moments.means[:, : embedded_width(self.embedding, moments.means.shape[1])]
        scores = rows.scores(self.shrinkage)
        evidence = scores.evidence & self.embedding.evidence(rows.unseen[: rows.holdout.scored])
        signals = held_out_familiarity(means, moments.counts, rows.holdout, rows.vectors, rows.unseen)
        return Scores(scores.values, evidence, signals)

    def carried_over(self, rows: HeldOut, earlier: Self, positions: np.ndarray) -> HeldOut:
        now, then = (model.statistic.moments.counts.sum() for model in (self, earlier))
        kept = np.flatnonzero(positions >= 0)
        if not len(rows) or len(kept) < 2 or 1 / _SAME_SIZE < now / then < _SAME_SIZE:
            return rows
        both = earlier.densities, self.densities, np.array([kept, positions[kept]])
        factor = scale_after_growing(*both) if now > then else scale_after_shrinking(*both, rows)
        return rows.rescaled(factor, now / then)

    def with_settings_of(self, models: Sequence[Self], records: Sequence[float]) -> Self:
        if self.embedding.schema is None:
            return self
        schema = self.embedding.schema.widened([model.embedding.schema for model in models if model.embedding.schema])
        return replace(self, embedding=replace(self.embedding, schema=schema))

    def headline(self) -> str:
        pooled = self.shrinkage.pooled
        sphere = self.shrinkage.sphere
        amounts = [f"{pooled:g} toward the pooled covariance"] if pooled and self.family in ("qda", "gaussian") else []
        amounts += [f"{sphere:g} toward a sphere"] if sphere and self.family != "centroid" else []
        return f"{_TITLES[self.family]} on {self.embedding}" + (f", shrunk {' and '.join(amounts)}" if amounts else "")

    def describe(self, labels: Sequence[Label], top: int) -> dict[str, Any]:
        facts: dict[str, Any] = {
            "dimensions": len(self.covariances.centre),
            "shrinkage": {"pooled": self.shrinkage.pooled, "sphere": self.shrinkage.sphere},
        }
        names = list(map(str, labels))
        text = self.embedding.text
        if isinstance(text, Encoder):
            facts["embedding"] = text.describe()
        if isinstance(text, LSA) and len(labels) > 1:
            facts["strongest_terms"] = dict(zip(names, strongest_terms(self.densities, text, top), strict=True))
        if self.embedding.schema is not None:
            facts["columns"] = column_facts(self.statistic.moments, names, self.embedding.schema.names)
        return facts


def train(job: Job) -> Fit:
    family = cast(Family, job.settings.method)
    amount = job.settings.shrinkage
    if amount is not None and amount > 1:
        raise SettingError(f"--shrinkage must be from 0 to 1, not {amount:g}")
    embedding, summary, all_rows = _read(job, FORMS[family])
    sample = summary.sample.within(GaussianClassifier.budget, len(summary.keys))
    holdout = Holdout.of(sample, summary.copies[sample_positions(summary.sample, sample)])
    vectors = embedding.rows(holdout.batch) if all_rows is None else all_rows[sample_positions(summary.sample, holdout)]
    rows = HeldOutRows(summary.statistic.moments, family, holdout, vectors, embedding.as_if_new(vectors))
    shrinkage = best_shrinkage(rows) if amount is None else Shrinkage(0.0, amount, share_a_unit(vectors))
    classifier = GaussianClassifier(family, embedding, summary.statistic, shrinkage)
    return Fit(classifier, summary, classifier.scores_of(rows), sample, calibrate=amount != 0)


def _read(job: Job, form: Form) -> tuple[Embedding, Summary, np.ndarray | None]:
    """Return the embedding, a summary with the moments of all the data, and every record's row if they are at hand."""
    if job.data.vectors and not job.data.columns.features:  # Nothing has to be learned first, so one pass does.
        summary = job.summarize(partial(MomentCounter, None, form), GaussianClassifier.budget, in_workers=False)
        return fit_embedding(job, summary.sample.batch, summary.copies), summary, None
    summary = first_look(job, held_out=False)
    sample = summary.sample
    embedding = fit_embedding(job, sample.batch, summary.copies, sample.classes)
    if embedding.schema or len(sample.batch) > FITTING.rows or len(sample.batch) < len(summary.ledger.cells):
        job.data = identified(job.data, DIGEST_RULE, embedding.schema)
        counter = partial(MomentCounter, embedding, form)
        return embedding, job.summarize(counter, GaussianClassifier.budget, in_workers=embedding.in_workers), None
    rows = embedding.rows(sample.batch)
    summary.statistic = moments_of(embedding, form, rows, sample.classes, len(summary.keys), summary.copies)
    job.group(summary, in_workers=embedding.in_workers)
    return embedding, summary, rows

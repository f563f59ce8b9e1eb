"""`lda`, `qda`, `gaussian` and `centroid`: each class is a Gaussian over dense rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from textnb.classifiers.base import Classifier, Editable, Fit
from textnb.classifiers.dense import FITTING, first_look, fit_embedding, score_embedded
from textnb.classifiers.dense_explain import contributions, shares
from textnb.classifiers.gaussian.covariance import FORMS, Covariances, Family, Shrinkage
from textnb.classifiers.gaussian.densities import Densities
from textnb.classifiers.gaussian.shrinkage import ShrinkageSearch
from textnb.data.records import Batch, Label
from textnb.decide.scores import Contributions, Scores
from textnb.engine.job import Job
from textnb.engine.sampling import Budget, Sample, pooled_sample, sample_positions
from textnb.engine.second_pass import count_again
from textnb.engine.summary import Counter, Summary
from textnb.errors import SettingError
from textnb.features.embeddings.embedding import Embedding, are_directions
from textnb.features.embeddings.lsa import LSA
from textnb.features.embeddings.pretrained import Encoder
from textnb.features.table.schema import Schema
from textnb.stats.moment_counter import MomentCounter, RowMoments, moments_of
from textnb.stats.moments import ratio
from textnb.util.value import Value

_TITLES = {"lda": "LDA", "qda": "QDA", "gaussian": "Gaussian Naive Bayes", "centroid": "nearest centroid"}


class DensityClassifier(Classifier):
    """Scores and explains the rows of an embedding by their densities."""

    if TYPE_CHECKING:

        @property
        def embedding(self) -> Embedding: ...
        @property
        def densities(self) -> Densities: ...

    def score(self, batch: Batch) -> Scores:
        return score_embedded(self.embedding, batch, self.row_scores)

    def explain(self, batch: Batch) -> Iterator[Contributions]:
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
    def spread(self) -> Covariances:
        return Covariances(self.statistic.moments, self.family)

    @cached_property
    def densities(self) -> Densities:
        return self.spread.densities(self.shrinkage)

    @property
    def table_schema(self) -> Schema | None:
        return self.embedding.schema

    def counter(self) -> Callable[[], Counter]:
        return partial(MomentCounter, self.embedding, FORMS[self.family])

    def recipe(self) -> Any:
        return self.family, self.embedding.recipe()

    def held_out(self, sample: Sample, copies: np.ndarray, class_counts: np.ndarray) -> Scores:
        rows = self.embedding.rows(sample.batch)
        folds = ShrinkageSearch(self.statistic.moments, self.family, rows, sample.classes, sample.digests, copies)
        return _finite(folds.scores(self.shrinkage), self.embedding.evidence(rows), sample.classes)

    def headline(self) -> str:
        pooled = self.shrinkage.pooled
        sphere = self.shrinkage.sphere
        amounts = [f"{pooled:g} toward the pooled covariance"] if pooled and self.family in ("qda", "gaussian") else []
        amounts += [f"{sphere:g} toward a sphere"] if sphere and self.family != "centroid" else []
        return f"{_TITLES[self.family]} on {self.embedding}" + (f", shrunk {' and '.join(amounts)}" if amounts else "")

    def describe(self, labels: Sequence[Label], top: int) -> dict[str, Any]:
        facts: dict[str, Any] = {
            "dimensions": len(self.spread.centre),
            "shrinkage": {"pooled": self.shrinkage.pooled, "sphere": self.shrinkage.sphere},
        }
        names = list(map(str, labels))
        text = self.embedding.text
        if isinstance(text, Encoder):
            facts["embedding"] = text.describe()
        if isinstance(text, LSA) and len(labels) > 1:
            facts["strongest_terms"] = dict(zip(names, self._strongest_terms(text, top), strict=True))
        if self.embedding.schema is not None:
            facts["columns"] = self._columns(names, self.embedding.schema.names)
        return facts

    def _strongest_terms(self, lsa: LSA, top: int) -> list[list[str]]:
        """Return, for each class, the terms that would move an average record most toward it."""
        centre = self.spread.centre
        steps = np.pad(lsa.directions[lsa.spelled], ((0, 0), (0, len(centre) - lsa.directions.shape[1])))
        pulls = shares(self.densities.scores, centre, steps.astype(np.float32))
        pulls -= pulls.mean(axis=1, keepdims=True)
        return [[lsa.spellings[at] for at in np.argsort(-pull)[:top] if pull[at] > 0] for pull in pulls.T]

    def _columns(self, labels: list[str], names: list[str]) -> dict[str, Any]:
        moments = self.statistic.moments
        cells = moments.present.sum(axis=0) if moments.form == "pooled" else moments.present
        deviations = np.broadcast_to(np.sqrt(ratio(moments.squares, cells)), moments.means.shape)
        return {
            name: {
                label: {"mean": float(moments.means[k, column]), "sd": float(deviations[k, column])}
                for k, label in enumerate(labels)
            }
            for column, name in enumerate(names, start=-len(names))
        }


def train(job: Job) -> Fit:
    family = cast(Family, job.settings.method)
    amount = job.settings.shrinkage
    if amount is not None and amount > 1:
        raise SettingError(f"--shrinkage must be from 0 to 1, not {amount:g}")
    embedding, summary, statistic, rows = _read(job, family)
    sample, _ = pooled_sample([summary.sample], GaussianClassifier.budget, len(summary.keys))
    kept = sample_positions(summary.sample, sample)
    rows = embedding.rows(sample.batch) if rows is None else rows[kept]
    unseen = embedding.as_if_new(rows)
    folds = ShrinkageSearch(
        statistic.moments, family, rows, sample.classes, sample.digests, summary.copies[kept], unseen
    )
    shrinkage = folds.tune()[0] if amount is None else Shrinkage(0.0, amount, are_directions(rows))
    scores = _finite(folds.scores(shrinkage), embedding.evidence(unseen), sample.classes)
    return Fit(
        GaussianClassifier(family, embedding, statistic, shrinkage), summary, scores, sample, calibrate=amount != 0
    )


def _read(job: Job, family: Family) -> tuple[Embedding, Summary, RowMoments, np.ndarray | None]:
    """Return the embedding, a summary, the moments of all the data, and the sample's rows if they are at hand."""
    form = FORMS[family]
    if job.data.vectors and not job.data.columns.features:  # Nothing has to be learned first, so one pass does.
        summary = job.summarize(partial(MomentCounter, None, form), GaussianClassifier.budget, in_workers=False)
        return fit_embedding(job, summary.sample.batch, summary.copies), summary, summary.statistic, None
    summary = first_look(job)
    embedding = fit_embedding(job, summary.sample.batch, summary.copies)
    sample = summary.sample
    # Table rows that differ only in punctuation can share a digest, so their sample never stands for them all.
    if sample.batch.features or len(sample.batch) > FITTING.rows or summary.copies.sum() < summary.class_counts.sum():
        again = Job(job.data, job.settings, job.workers if embedding.in_workers else job.workers.alone())
        counter: Any = partial(MomentCounter, embedding, form)
        return embedding, summary, cast(RowMoments, count_again(again, summary, counter)), None
    rows = embedding.rows(sample.batch)
    statistic = moments_of(embedding, form, rows, sample.classes, len(summary.keys), summary.copies)
    return embedding, summary, statistic, rows


def _finite(values: np.ndarray, evidence: np.ndarray, classes: np.ndarray) -> Scores:
    """A class whose only record is held out scores as the worst of the others.

    That record is bound to be wrong, so it is no evidence of how far the scores can be trusted.
    """
    known = np.isfinite(values)
    evidence = evidence & known[np.arange(len(classes)), classes]
    return Scores(np.where(known, values, values.min(axis=1, keepdims=True, initial=np.inf, where=known)), evidence)

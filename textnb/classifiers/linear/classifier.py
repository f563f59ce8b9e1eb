"""A model that is linear in a record's tf-idf terms, in its dense columns, or in both."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any, Literal

import numpy as np

from textnb.classifiers.base import Classifier
from textnb.classifiers.dense import score_embedded
from textnb.classifiers.dense_explain import contributions
from textnb.classifiers.gaussian.centroids import familiarity_by
from textnb.classifiers.linear.term_weights import TermWeights
from textnb.data.records import Batch, Label
from textnb.decide.contributions import Contributions
from textnb.decide.scores import Scores
from textnb.features.embeddings.embedding import Embedding
from textnb.util.value import Value

Kind = Literal["logistic regression", "linear SVM"]


class ColumnWeights(Value, frozen=True, tag="ColumnWeights"):
    embedding: Embedding
    centre: np.ndarray  # (columns,)
    weights: np.ndarray  # (columns, outputs), in the columns' own units
    centroids: np.ndarray | None = None  # (classes, embedded columns), to tell how familiar a record is

    def __post_init__(self) -> None:
        if self.weights.ndim != 2 or self.centre.shape != self.weights.shape[:1]:
            raise ValueError("the columns and their weights differ in number")

    def __str__(self) -> str:
        return str(self.embedding)

    def score(self, batch: Batch) -> Scores:
        familiarity = None if self.centroids is None else familiarity_by(self.centroids)
        return score_embedded(self.embedding, batch, self._scores, familiarity)

    def explain(self, batch: Batch) -> Contributions:
        return contributions(self.embedding, batch, self._scores, self.centre)

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        return np.nan_to_num(rows - self.centre, copy=False) @ self.weights


class LinearClassifier(Value, Classifier, frozen=True, tag="linear"):
    kind: Kind
    penalty: float
    terms: TermWeights | None
    columns: ColumnWeights | None
    bias: np.ndarray  # (outputs,)
    classes: int  # as many as the outputs, or one more: then class 0 scores 0

    def __post_init__(self) -> None:
        if {part.weights.shape[1:] for part in self._parts} != {self.bias.shape}:
            raise ValueError("the weights and the biases differ on the number of classes")

    @property
    def in_workers(self) -> bool:
        return self.columns is None or self.columns.embedding.in_workers

    def score(self, batch: Batch) -> Scores:
        parts = [part.score(batch) for part in self._parts]
        values = sum((part.values for part in parts), self.bias)
        evidence = reduce(np.logical_or, (part.evidence for part in parts))
        return Scores(self.by_class(values), evidence, parts[0].familiarity)

    def explain(self, batch: Batch) -> Contributions:
        parts = Contributions.join([part.explain(batch) for part in self._parts])
        return parts._replace(values=self.by_class(parts.values))

    def headline(self) -> str:
        return f"{self.kind} on {' and '.join(map(str, self._parts))}, penalty {self.penalty:.2g}"

    def describe(self, labels: Sequence[Label], top: int) -> dict[str, Any]:
        facts: dict[str, Any] = {"penalty": self.penalty}
        names = list(map(str, labels))
        if self.terms is not None:
            strongest = [self.terms.strongest(pulls, top) for pulls in self._pulls(self.terms.weights, labels).T]
            facts |= {"terms": len(self.terms.weights), "strongest_terms": dict(zip(names, strongest, strict=True))}
        if self.columns is not None and (schema := self.columns.embedding.schema):
            weights = self.by_class(self.columns.weights)[-len(schema.names) :, -len(labels) :].tolist()
            by_label = [dict(zip(names, row, strict=True)) for row in weights]
            facts["coefficients"] = dict(zip(schema.names, by_label, strict=True))
        return facts

    def by_class(self, outputs: np.ndarray) -> np.ndarray:
        return (
            outputs
            if outputs.shape[1] == self.classes
            else np.concatenate([np.zeros((len(outputs), 1)), outputs], axis=1)
        )

    def _pulls(self, weights: np.ndarray, labels: Sequence[Label]) -> np.ndarray:
        """Return how much each term speaks for each label. Of two classes, what is against one is for the other."""
        return np.hstack([-weights, weights]) if weights.shape[1] < len(labels) else weights

    @property
    def _parts(self) -> list[TermWeights | ColumnWeights]:
        return [part for part in (self.terms, self.columns) if part is not None]

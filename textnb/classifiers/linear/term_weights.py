"""A linear model's weights on tf-idf terms."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from textnb.classifiers.naive_bayes.sparse_weights import row_sums
from textnb.data.records import Batch
from textnb.decide.scores import Contributions, Scores
from textnb.features.text.tfidf import TfIdf
from textnb.util.value import Value


class TermWeights(Value, frozen=True, tag="TermWeights"):
    tf_idf: TfIdf
    weights: np.ndarray  # (terms, outputs) float16

    def __post_init__(self) -> None:
        if self.weights.ndim != 2 or len(self.weights) != len(self.tf_idf.scales):
            raise ValueError("the terms and their weights differ in number")

    def __str__(self) -> str:
        return f"{len(self.weights):,} tf-idf terms"

    def score(self, batch: Batch) -> Scores:
        outputs = self.weights.shape[1]
        values = np.empty((len(batch), outputs))
        evidence = np.empty(len(batch), dtype=bool)
        for rows in self.tf_idf.rows(batch):
            values[rows.records] = row_sums(self._table, rows.columns, rows.bounds, rows.values)[:, :outputs]
            evidence[rows.records] = rows.bounds[1:] > rows.bounds[:-1]
        return Scores(values, evidence)

    def explain(self, batch: Batch) -> Iterator[Contributions]:
        for rows in self.tf_idf.rows(batch):
            names = self.tf_idf.names(rows.columns)
            for start, end in pairwise(rows.bounds.tolist()):
                yield Contributions(
                    names[start:end], self.weights[rows.columns[start:end]] * rows.values[start:end, None]
                )

    def strongest(self, pulls: np.ndarray, top: int) -> list[str]:
        """Name the terms with the largest positive `pulls`, which has a number for each."""
        best = np.argsort(-pulls, kind="stable")[:top]
        return self.tf_idf.names(best[pulls[best] > 0])

    @cached_property
    def _table(self) -> np.ndarray:
        return np.pad(self.weights.astype(np.float32), ((0, 0), (0, self.weights.shape[1] % 2)))

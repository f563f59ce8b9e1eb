"""A model under one policy, which classifies a batch at a time. It pickles, so it can go to worker processes."""

from __future__ import annotations

import copy
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from textnb.data.records import Batch, Dataset, Part
from textnb.decide.evidence import in_pieces
from textnb.decide.policy import Policy
from textnb.decide.predictions import Predictions
from textnb.decide.scores import Scores
from textnb.engine.workers import Workers
from textnb.errors import SettingError
from textnb.keywords import Embed, check_keywords
from textnb.storage.state import State
from textnb.training.prepare import prepared, usable_workers


class Predictor:
    """Made by `Model.predictor`. The policy is worked out once, so each call costs only its own records."""

    def __init__(self, state: State, embed: Embed | None, policy: Mapping[str, Any]) -> None:
        self.state = state
        self.embed = embed
        self.decider = state.decider(_parsed(policy)) if policy else state.default_decider

    def __call__(self, data: Any) -> Predictions:
        """Classify a `Batch`, or texts, messages, vectors or table rows."""
        return self.decider(self.scores(self.batch(data)))

    def batch(self, data: Any) -> Batch:
        if isinstance(data, Batch):
            return data
        from textnb.readers.from_python import as_batch  # Commands that read files start sooner without it.

        return as_batch(data, columns=self.state.inputs.columns)

    def scores(self, batch: Batch) -> Scores:
        """Return each class's score, before calibration and priors."""
        if not len(batch):
            return Scores(np.zeros((0, len(self.state.classes))), np.zeros(0, dtype=bool))
        batch = prepared(batch, self.state, self.embed)
        scores = self.state.classifier.score(batch)
        if batch.partly_read is not None and batch.partly_read.any():
            suspected = np.zeros(scores.values.shape, dtype=bool) if scores.suspected is None else scores.suspected
            scores = scores._replace(suspected=suspected | batch.partly_read[:, None])
        if self.embed and batch.texts is not None:  # The caller's function gives even an empty text a vector.
            has_text = np.array([bool(text.strip()) for text in batch.texts])
            return scores._replace(evidence=scores.evidence & has_text)
        return scores

    def explain(self, batch: Batch, top: int | None) -> tuple[Predictions, list[Any]]:
        """Return the predictions, and for each record an explanation with its `top` terms (None: all)."""
        if top is not None and top < 0:
            raise SettingError(f"top is how many terms to show, or None for all; not {top}")
        if not len(batch):
            return self(batch), []
        batch = prepared(batch, self.state, self.embed)
        scores = self.scores(batch)
        decider = self.decider.adapted(scores)
        predictions = decider(scores)
        classifier = self.state.classifier
        pieces = in_pieces(classifier.explain, batch, scores.values.shape[1], classifier.fixed_parts)
        return predictions, list(decider.explain(pieces, classifier.exact_likelihoods, scores, predictions, top))

    def adapted(self, data: Dataset, workers: Workers) -> tuple[Predictor, Dataset]:
        """Return the predictor for this data, and the data. `--priors estimate` reads it all once beforehand."""
        if not self.decider.policy.estimates_priors:
            return self, data
        from textnb.decide.shares import ScoreSample

        data = data.repeatable()
        sample = ScoreSample()
        sample.add(self.scores(Batch(count=0)))
        for scores in self.workers(workers).map(self._scores_of_part, data):
            sample.add(scores)
        result = copy.copy(self)
        result.decider = self.decider.adapted(sample.scores)
        return result, data

    def _scores_of_part(self, part: Part) -> Scores:
        return self.scores(part.read())

    def workers(self, workers: Workers) -> Workers:
        """Return those that this model can use. A text model's weights are worked out now, for them to share."""
        inputs = self.state.inputs
        if self.state.classifier.in_workers and not (inputs.vectors or inputs.columns.features):
            self.scores(Batch(count=1, texts=[""]))
        return usable_workers(workers, self.state, self.embed)


def _parsed(options: Mapping[str, Any]) -> Policy:
    check_keywords(options, Policy.__struct_fields__, "decision option")
    given = {name: value for name, value in options.items() if value is not None}
    if isinstance(given.get("costs"), str | os.PathLike):
        from textnb.readers.costs import read_costs

        given["costs"] = read_costs(given["costs"])
    return Policy(**given)

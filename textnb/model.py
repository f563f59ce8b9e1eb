"""A trained model, as Python callers and the command line use it."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from textnb.data.records import Batch, Dataset, Part
from textnb.decide.policy import Decider, Policy
from textnb.decide.predictions import Predictions
from textnb.decide.scores import Scores
from textnb.engine.scheduling import make_workers
from textnb.engine.workers import Result, Workers
from textnb.features.table.cells import locating_bad_cells, with_decimal_commas_read
from textnb.readers.from_python import Embed, as_batch, as_dataset
from textnb.storage import modelfile
from textnb.storage.state import State
from textnb.training import describe
from textnb.training.prepare import CALLABLE, prepared, with_vectors
from textnb.util.files import AnyPath, locked

if TYPE_CHECKING:
    from textnb.decide.explain import Explanation
    from textnb.training.edit import Edit

_SCORES_AT_ONCE = 1_000_000  # records times classes


class Model:
    """Made by `textnb.train`, `textnb.load` or `textnb.merge`.

    `data` is any iterable of texts (or raw messages, vectors or table rows), or what `textnb.read` returns.
    `policy` is any of costs, positive, threshold, max_fpr, min_confidence, priors, spam_cutoff and ham_cutoff.
    """

    def __init__(self, state: State, embed: Embed | None = None, notes: list[str] | None = None) -> None:
        self.state = state
        self.embed = embed
        self.notes = notes or []  # what the last training or edit noticed about its data
        self.origin: modelfile.Origin | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "origin": None}  # It holds the model as it was, with any records forgotten since.

    def __repr__(self) -> str:
        return f"<textnb.Model: {len(self.labels)} labels, {self.headline}>"

    @property
    def labels(self) -> list[Any]:
        """The labels, sorted. This is the order of `predict_proba`'s columns."""
        return list(self.state.labels)

    @property
    def classes_(self) -> np.ndarray:
        return np.array(self.labels)

    @property
    def label_counts(self) -> dict[Any, int]:
        """How many learned records have each label."""
        return dict(zip(self.state.labels, self.state.class_counts.astype(int).tolist(), strict=True))

    @property
    def records(self) -> int:
        """How many records it has learned."""
        return int(self.state.class_counts.sum())

    @property
    def headline(self) -> str:
        return self.state.classifier.headline() + (", calibrated" if self.state.calibrated else "")

    @property
    def expectation(self) -> str | None:
        """Say how well it did on records that it had not seen."""
        return describe.expectation(self.state)

    def predict(self, data: Any, *, jobs: int | None = 1, scheduler: Any = None, **policy: Any) -> list[Any]:
        """Return the decision for each record."""
        decider = self.decider(**policy)
        return list(chain.from_iterable(self._map(partial(self._decide, decider), data, jobs, scheduler)))

    def predict_proba(self, data: Any, **policy: Any) -> np.ndarray:
        """Return each label's probability, (records, labels)."""
        return self.classify(data, **policy).probabilities

    def classify(self, data: Any, *, jobs: int | None = 1, scheduler: Any = None, **policy: Any) -> Predictions:
        """Return each record's label, probability, log odds and status."""
        decider = self.decider(**policy)
        scores = self._map(self.score, data, jobs, scheduler)
        return decider(scores[0] if len(scores) == 1 else Scores(*map(np.concatenate, zip(*scores, strict=True))))

    def explain(self, record: Any, top: int | None = 10, **policy: Any) -> Explanation:
        """Say why one record gets its label, with the `top` terms that weighed most (None: all)."""
        batch = as_batch([record], columns=self.state.inputs.columns)
        return self.explain_batch(batch, self.decider(**policy), top)[1][0]

    def query(self, variable: str, given: Mapping[str, Any] | None = None) -> dict[str, float]:
        """Return a variable's distribution in a belief network, given the values of any others."""
        from textnb.classifiers.columns.query import query

        return query(self.state, variable, given or {})

    def learn(self, data: Any, labels: Any = None, *, relabel: bool = False, jobs: int | None = None) -> Self:
        """Add records. With `relabel`, those learned under another label move to the one given."""
        self.edit(self._dataset(data, labels), make_workers(jobs), "relabel" if relabel else "learn")
        return self

    def forget(self, data: Any, labels: Any = None, *, jobs: int | None = None) -> Self:
        """Remove records, as if they had never been learned. If any was not, nothing changes."""
        self.edit(self._dataset(data, labels), make_workers(jobs), "forget")
        return self

    def frozen(self, megabytes: float = 5.0) -> Model:
        """Return a copy that only predicts, holds no words or ledger, and saves to at most this size."""
        from textnb.storage.export import freeze

        return Model(freeze(self.state, megabytes))

    def save(self, path: AnyPath) -> None:
        """Write the model in one step: a reader sees the old file or the new one.

        Edits are not saved over the file that they started from if another writer has changed it since.
        """
        with locked(path):
            if self.origin:
                self.origin.check_saving(self.state, path)
            modelfile.write(self.state, path, private=self.state.inputs.mail)
            self.origin = modelfile.Origin.of(self.state, path, modelfile.fingerprint(path))

    def inspect(self, top: int = 10) -> dict[str, Any]:
        """Return the settings, the classes and what the method learned, as plain data."""
        return describe.facts(self.state, self.headline, top)

    # What follows works a batch at a time, for callers that stream.

    def decider(self, **policy: Any) -> Decider:
        if isinstance(policy.get("costs"), str | os.PathLike):
            from textnb.readers.costs import read_costs

            policy["costs"] = read_costs(policy["costs"])
        return self.state.decider(Policy(**policy)) if policy else self.state.default_decider

    def score(self, batch: Batch) -> Scores:
        if not len(batch):
            return Scores(np.zeros((0, len(self.state.labels))), np.zeros(0, dtype=bool))
        scores = self.state.classifier.score(self._prepared(batch))
        if self.embed and batch.texts is not None:  # The caller's function gives even an empty text a vector.
            return Scores(scores.values, scores.evidence & np.array([bool(text.strip()) for text in batch.texts]))
        return scores

    def explain_batch(self, batch: Batch, decider: Decider, top: int | None) -> tuple[Predictions, list[Explanation]]:
        from textnb.decide.explain import explanations

        if not len(batch):
            return decider(self.score(batch)), []
        batch = self._prepared(batch)
        scores = self.score(batch)
        predictions = decider(scores)
        classifier = self.state.classifier
        return predictions, list(
            explanations(classifier.explain(batch), classifier.exact_likelihoods, scores, predictions, decider, top)
        )

    def scoring_workers(self, workers: Workers) -> Workers:
        """Work out a text model's weights now, so that forked workers share them."""
        if self.state.classifier.in_workers and not (self.state.inputs.vectors or self.state.inputs.columns.features):
            self.score(Batch(count=1, texts=[""]))
        return self.workers(workers)

    def workers(self, workers: Workers) -> Workers:
        return workers if self.state.classifier.in_workers and self.embed is None else workers.alone()

    def edit(self, data: Dataset, workers: Workers, action: str) -> Edit:
        """Do "learn", "relabel" or "forget"."""
        from textnb.training.edit import forget, learn
        from textnb.training.totals import editable

        if self.state.settings.embed == CALLABLE:
            data = with_vectors(data, self._prepared)
        with locating_bad_cells(data):
            data = with_decimal_commas_read(data, editable(self.state).table_schema)
            if action == "forget":
                edit = forget(self.state, data, self.workers(workers))
            else:
                edit = learn(self.state, data, self.workers(workers), relabel=action == "relabel")
        self.state = edit.state
        self.notes = edit.notes
        return edit

    def _dataset(self, data: Any, labels: Any = None) -> Dataset:
        return as_dataset(data, labels, self.state.inputs.columns)

    def _map(self, function: Callable[[Batch], Result], data: Any, jobs: int | None, scheduler: Any) -> list[Result]:
        """Return the function of each batch of the data. There is at least one."""
        if jobs == 1 and scheduler is None and not isinstance(data, Dataset):
            return [function(as_batch(data, columns=self.state.inputs.columns))]
        dataset = self._dataset(data)
        workers = self.scoring_workers(make_workers(jobs, scheduler))
        with locating_bad_cells(dataset):
            return list(workers.map(partial(_of_part, function), dataset)) or [function(Batch(count=0))]

    def _decide(self, decider: Decider, batch: Batch) -> list[Any]:
        """Hold only so many scores at once: all of them might not fit in memory."""
        pieces = batch.pieces(_SCORES_AT_ONCE // len(self.state.labels))
        return list(chain.from_iterable(decider(self.score(piece)).labels for piece in pieces))

    def _prepared(self, batch: Batch) -> Batch:
        return prepared(batch, self.state, self.embed)


def _of_part(function: Callable[[Batch], Result], part: Part) -> Result:
    return function(part.read())

"""A trained model, as Python callers use it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np

from textnb.data.one_record import is_one_record
from textnb.data.records import Batch, Dataset, Part
from textnb.data.results import index_of
from textnb.decide.predictions import Predictions
from textnb.decide.scores import Scores
from textnb.decide.single_label import SingleLabelDecider
from textnb.engine.scheduling import make_workers
from textnb.engine.workers import Result, Workers
from textnb.errors import InputError, ModelError
from textnb.features.table.cells import locating_bad_cells
from textnb.keywords import DecisionOptions, Embed
from textnb.predictor import Predictor
from textnb.storage import modelfile
from textnb.storage.state import State
from textnb.storage.variants import read_state
from textnb.training import inspection
from textnb.training.prepare import CALLABLE, prepared, usable_workers, with_vectors
from textnb.util.files import AnyPath, locked

if TYPE_CHECKING:
    from textnb.training.edit import Action, Edit
    from textnb.training.unlabelled.meaning import Meaning

_SCORES_AT_ONCE = 1_000_000  # records times classes


class Model:
    """A trained classifier. `textnb.train`, `textnb.load` and `textnb.merge` make one.

    Its methods share these parameters.

    Args:
        data: Texts, raw messages, vectors or a table; or what `textnb.read` returns.
        jobs: Worker processes. None uses every core.
        scheduler: A Dask cluster's address, or its client.
        **policy: How to decide, such as `min_confidence=0.9`, or `positive="spam"` with `max_fpr=0.01`.

    Example:
        >>> import textnb
        >>> model = textnb.train(["a new phone", "a new law"], ["tech", "politics"])
        >>> model.predict(["the law passed"])
        ['politics']
    """

    def __init__(self, state: State, embed: Embed | None = None, notes: list[str] | None = None) -> None:
        self.state = state
        self.embed = embed
        self.notes = notes or []  # what the last training or edit noticed about its data
        self.meanings: list[Meaning] = []  # what each class came to mean, if it was just trained on unlabelled texts
        self._origin: modelfile.Origin | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds what a saved model does: no typical texts, and no earlier state with forgotten records."""
        return {**vars(self), "_origin": None, "meanings": []}

    def __repr__(self) -> str:
        return f"<textnb.Model: {len(self.labels)} labels, {self.headline}>"

    def _repr_html_(self) -> str:
        return inspection.as_html(self.state, self.notes, {str(each.label): each.typical for each in self.meanings})

    @property
    def labels(self) -> list[Any]:
        """The labels, sorted. This is the order of `predict_proba`'s columns."""
        return list(self.state.labels)

    @property
    def classes_(self) -> np.ndarray:
        """The labels, under scikit-learn's name."""
        return np.array(self.labels)

    @property
    def label_counts(self) -> dict[Any, int]:
        """How many learned records have each label."""
        return dict(zip(self.labels, self.state.label_counts.astype(int).tolist(), strict=True))

    @property
    def records(self) -> int:
        """How many records it has learned."""
        return self.state.records

    @property
    def thresholds(self) -> dict[Any, float] | None:
        """The probability from which a multi-label model gives each label. None for any other model."""
        thresholds = self.state.thresholds
        return None if thresholds is None else dict(zip(self.labels, thresholds.tolist(), strict=True))

    @property
    def path(self) -> Path | None:
        """The file that holds it, if it has not changed since it was loaded or saved."""
        return self._origin.path if self._origin and self._origin.value is self.state else None

    @property
    def headline(self) -> str:
        """What kind of model it is, in a line."""
        return self.state.headline

    @property
    def expectation(self) -> str | None:
        """How well it did on records that it had not seen, in a line."""
        return self.state.quality().sentence

    def predict(
        self, data: Any, *, jobs: int | None = 1, scheduler: Any = None, **policy: Unpack[DecisionOptions]
    ) -> list[Any]:
        """Return each record's label, or its list of labels in a multi-label model.

        With `min_confidence` or `target_accuracy`, a record whose status is not "ok" gets None.
        """
        predictor = self.predictor(**policy)
        if predictor.decider.policy.estimates_priors:
            return self.classify(data, jobs=jobs, scheduler=scheduler, **policy).answers
        return list(chain.from_iterable(_map(predictor, _answers, data, jobs, scheduler)))

    def predict_proba(
        self, data: Any, *, jobs: int | None = 1, scheduler: Any = None, **policy: Unpack[DecisionOptions]
    ) -> np.ndarray:
        """Return each label's probability, (records, labels)."""
        return self.classify(data, jobs=jobs, scheduler=scheduler, **policy).probabilities

    def classify(
        self, data: Any, *, jobs: int | None = 1, scheduler: Any = None, **policy: Unpack[DecisionOptions]
    ) -> Predictions:
        """Return each record's label, probability, log odds and status."""
        predictor = self.predictor(**policy)
        predictions = predictor.decider(Scores.join(_map(predictor, Predictor.scores, data, jobs, scheduler)))
        predictions.index = index_of(data)
        return predictions

    def shares(self, data: Any, *, jobs: int | None = 1, scheduler: Any = None) -> dict[Any, dict[str, float]]:
        """Estimate each label's share of unlabelled records: `{label: {"estimate", "low", "high"}}`.

        This is nearer the truth than counting predictions. The interval has 95% confidence.
        """
        predictor = self.predictor()
        if not isinstance(predictor.decider, SingleLabelDecider):
            raise ModelError("shares are estimated by models that give each record one label")
        scores = Scores.join(_map(predictor, Predictor.scores, data, jobs, scheduler))
        return predictor.decider.share_estimator.with_intervals(scores).by_label(self.labels)

    def score(self, data: Any, labels: Any = None) -> float:
        """Return the accuracy, as scikit-learn's `score` does. `textnb.evaluate` says much more."""
        batch = _dataset(self.state, data, labels).collect()
        if not batch.labels:
            raise InputError("the accuracy needs records with labels")
        classes_of = self.state.classes_of
        pairs = zip(self.predict(batch), batch.labels, strict=True)
        return float(np.mean([classes_of(guess) == classes_of(truth) for guess, truth in pairs]))

    def explain(self, record: Any, top: int | None = 10, **policy: Unpack[DecisionOptions]) -> Any:
        """Say why a record gets its label, with the `top` terms that weighed most (None: all).

        Given several records, it returns a list of explanations.
        """
        from textnb.decide.explanations import Explanations

        predictor = self.predictor(**policy)
        if is_one_record(record, self.state.inputs.columns):
            return predictor.explain(predictor.batch([record]), top)[1][0]
        explanations = Explanations(predictor.explain(_dataset(self.state, record).collect(), top)[1])
        explanations.row_index = index_of(record)
        return explanations

    def predictor(self, **policy: Unpack[DecisionOptions]) -> Predictor:
        """Return a function like `classify` with the policy worked out once, for many small calls."""
        return Predictor(self.state, self.embed, policy)

    def query(self, variable: str, given: Mapping[str, Any] | None = None) -> dict[str, float]:
        """Return a variable's distribution in a belief network, given the values of any others."""
        from textnb.classifiers.columns.query import query

        return query(self.state, variable, given or {})

    def learn(self, data: Any, labels: Any = None, *, relabel: bool = False, jobs: int | None = None) -> Self:
        """Add records. With `relabel`, those learned under another label move to the one given."""
        edit_model(self, _dataset(self.state, data, labels), make_workers(jobs), "relabel" if relabel else "learn")
        return self

    def forget(self, data: Any, labels: Any = None, *, jobs: int | None = None) -> Self:
        """Remove records, as if they had never been learned. If any was not, nothing changes."""
        edit_model(self, _dataset(self.state, data, labels), make_workers(jobs), "forget")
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
            if self._origin:
                self._origin.check_saving(self.state, path)
            modelfile.write(self.state, path, private=self.state.inputs.mail)
            self._origin = modelfile.Origin.of(self.state, path, modelfile.fingerprint(path))

    def inspect(self, top: int = 10) -> dict[str, Any]:
        """Return the settings, the classes and what the method learned, as plain data."""
        return inspection.facts(self.state, top)


def load_model(path: AnyPath, embed: Embed | None) -> Model:
    fingerprint = modelfile.fingerprint(path)  # Taken first, so that a write in between shows as a change.
    model = Model(read_state(path), embed)
    model._origin = modelfile.Origin.of(model.state, path, fingerprint)
    return model


def edit_model(model: Model, data: Dataset, workers: Workers, action: Action) -> Edit:
    """Change the model in place, and say what changed."""
    from textnb.training.edit import edit

    state = model.state
    if state.settings.embed == CALLABLE:
        data = with_vectors(data, partial(prepared, state=state, embed=model.embed))
    with locating_bad_cells(data):
        result = edit(state, data, usable_workers(workers, state, model.embed), action)
    model.state = result.state
    model.notes = result.notes
    return result


def _dataset(state: State, data: Any, labels: Any = None) -> Dataset:
    from textnb.readers.from_python import as_dataset

    return as_dataset(data, labels, state.inputs.columns)


def _map(
    predictor: Predictor, function: Callable[[Predictor, Batch], Result], data: Any, jobs: int | None, scheduler: Any
) -> list[Result]:
    """Return the function of each batch of the data. There is at least one."""
    if jobs == 1 and scheduler is None and not isinstance(data, Dataset):
        return [function(predictor, predictor.batch(data))]
    dataset = _dataset(predictor.state, data)
    workers = predictor.workers(make_workers(jobs, scheduler))
    with locating_bad_cells(dataset):
        results = list(workers.map(partial(_of_part, function, predictor), dataset))
    return results or [function(predictor, Batch(count=0))]


def _of_part(function: Callable[[Predictor, Batch], Result], predictor: Predictor, part: Part) -> Result:
    return function(predictor, part.read())


def _answers(predictor: Predictor, batch: Batch) -> list[Any]:
    """Hold only so many scores at once: all of them might not fit in memory."""
    pieces = batch.pieces(_SCORES_AT_ONCE // len(predictor.state.classes))
    return list(chain.from_iterable(predictor(piece).answers for piece in pieces))

"""Decisions for a batch of records. Each column is worked out when it is first asked for."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Protocol

import numpy as np

from textnb.data.labels import label_text
from textnb.decide.policy import Policy
from textnb.decide.scores import Scores, log_odds, softmax

STATUSES = ("ok", "unsure", "no-evidence", "unfamiliar")
OK, UNSURE, NO_EVIDENCE, UNFAMILIAR = range(len(STATUSES))
_STATUS_NAMES = np.array(STATUSES, dtype=object)


class StatusRule(Protocol):
    """What predictions need of the `Decider` that made them."""

    policy: Policy
    decisions: list[Any]
    least_familiarity: float

    def status_codes(self, predictions: Any) -> np.ndarray: ...

    def familiarity(self, predictions: Any) -> np.ndarray | None: ...


class Predictions:
    """Each record's decision, how probable it is, and its status."""

    def __init__(self, rule: StatusRule, scores: Scores) -> None:
        self._rule = rule
        self.decisions = rule.decisions  # the model's labels, then any further decisions of a loss matrix
        self.evidence = scores.evidence  # (records,) bool
        self.scores = scores
        self.index: Any = None  # of the caller's pandas frame or series

    def __len__(self) -> int:
        return len(self.evidence)

    def __repr__(self) -> str:
        return f"<Predictions for {len(self):,} records: labels, probability, log_odds, status, probabilities>"

    @cached_property
    def labels(self) -> list[Any]:
        """The decision for each record; in a multi-label model, a list of labels."""
        raise NotImplementedError

    @cached_property
    def probability(self) -> np.ndarray:
        """The probability of each record's decision."""
        raise NotImplementedError

    @cached_property
    def log_odds(self) -> np.ndarray:
        """The same as log odds, which still rank records whose probability rounds to 1."""
        raise NotImplementedError

    @cached_property
    def probabilities(self) -> np.ndarray:
        """Each label's probability, (records, labels)."""
        raise NotImplementedError

    @cached_property
    def confidence(self) -> np.ndarray | None:
        """The log odds of each record's likeliest class, where classes exclude one another."""
        return None

    @cached_property
    def familiarity(self) -> np.ndarray | None:
        """How like the training data each record is: 0 is typical, and less is stranger. None if it cannot tell."""
        return self._rule.familiarity(self)

    @cached_property
    def unfamiliar(self) -> np.ndarray:
        """Whether each record is unlike the training data. Its status may be "unsure" or "no-evidence" instead."""
        if self._rule.least_familiarity == -np.inf or self.familiarity is None:
            return np.zeros(len(self), dtype=bool)
        return self.familiarity < self._rule.least_familiarity

    @cached_property
    def status_codes(self) -> np.ndarray:
        """Each record's status, as its position in `STATUSES`."""
        return self._rule.status_codes(self)

    @cached_property
    def status(self) -> list[str]:
        return _STATUS_NAMES[self.status_codes].tolist()

    @property
    def answers(self) -> list[Any]:
        """The labels; but if the policy asks for some confidence, None for each record that is not "ok"."""
        if not self._rule.policy.abstains:
            return self.labels
        pairs = zip(self.labels, self.status_codes.tolist(), strict=True)
        return [label if code == OK else None for label, code in pairs]

    def columns(self) -> dict[str, Any]:
        """Return what `textnb classify` prints for each record."""
        return {"label": self.labels, "probability": self.probability, "log_odds": self.log_odds, "status": self.status}

    def to_pandas(self, probabilities: bool = False) -> Any:
        """Return a frame with the input's index, and with `probabilities` a column `p_LABEL` for each label."""
        from textnb.data.results import pandas_frame

        return pandas_frame(self.columns() | (self.probability_columns() if probabilities else {}), self.index)

    def to_polars(self, probabilities: bool = False) -> Any:
        """As `to_pandas`. The index of a pandas input becomes the first column."""
        from textnb.data.results import polars_frame

        return polars_frame(self.columns() | (self.probability_columns() if probabilities else {}), self.index)

    def probability_columns(self) -> dict[str, Any]:
        return {f"p_{label}": column for label, column in zip(self.decisions, self.probabilities.T, strict=False)}

    def _repr_html_(self) -> str:
        from textnb.util.html_table import MOST_ROWS, Bar, html_table

        names = map(str, range(len(self)) if self.index is None else self.index)
        labels = map(label_text, self.labels)
        probability = self.probability[:MOST_ROWS].tolist()
        rows = zip(names, labels, probability, map(Bar, probability), self.status, strict=False)
        counts = np.bincount(self.status_codes, minlength=len(STATUSES)).tolist()
        statuses = ", ".join(f"{count:,} {status}" for count, status in zip(counts, STATUSES, strict=True) if count)
        more = f"These are the first {MOST_ROWS}; to_pandas() has all." if len(self) > MOST_ROWS else ""
        return html_table(f"Predictions: {statuses or 'none'}", ["", "label", "probability", "", "status"], rows, more)


class SingleLabelPredictions(Predictions):
    def __init__(self, rule: StatusRule, scores: Scores, log_posteriors: np.ndarray, choices: np.ndarray) -> None:
        super().__init__(rule, scores)
        self.log_posteriors = log_posteriors  # (records, classes), up to a constant per record
        self.choices = choices  # (records,), into decisions

    @cached_property
    def labels(self) -> list[Any]:
        return list(map(self.decisions.__getitem__, self.choices.tolist()))

    @cached_property
    def classes(self) -> np.ndarray:
        """The class that `probability` is about: the decision, or the likeliest class if the decision is none."""
        if len(self.decisions) == (classes := self.log_posteriors.shape[1]):
            return self.choices
        return np.where(self.choices < classes, self.choices, self.log_posteriors.argmax(axis=1))

    @cached_property
    def probabilities(self) -> np.ndarray:
        return np.ascontiguousarray(softmax(self.log_posteriors))

    @cached_property
    def log_odds(self) -> np.ndarray:
        return log_odds(self.log_posteriors, self.classes)

    @cached_property
    def probability(self) -> np.ndarray:
        return self.probabilities[np.arange(len(self)), self.classes]

    @cached_property
    def confidence(self) -> np.ndarray:
        if self._rule.policy.takes_likeliest:
            return self.log_odds
        return log_odds(self.log_posteriors, self.log_posteriors.argmax(axis=1))

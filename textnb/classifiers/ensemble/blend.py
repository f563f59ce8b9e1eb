"""`blend`: several methods' scores, weighed by how they do on held-out records."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from textnb.classifiers.base import Classifier
from textnb.data.records import Batch, Label
from textnb.decide.contributions import Contributions
from textnb.decide.scores import Scores
from textnb.util.value import Value

_ON_TERMS = ("Naive Bayes", "linear SVM")


class Blend(Value, Classifier, frozen=True, tag="blend"):
    members: tuple[Classifier, ...]
    mix: np.ndarray  # (members,)
    shares: np.ndarray  # (members,) how much of the spread of the scores comes from each, for people to read
    biases: np.ndarray  # (classes,)

    def __post_init__(self) -> None:
        if not self.members or not self.mix.shape == self.shares.shape == (len(self.members),):
            raise ValueError("the members and their weights differ in number")

    @property
    def even_priors(self) -> bool:  # type: ignore[override]
        return self.members[0].even_priors

    @property
    def in_workers(self) -> bool:
        return all(member.in_workers for member in self.members)

    def score(self, batch: Batch) -> Scores:
        return self.combined([member.score(batch) for member in self.members])

    def combined(self, scores: Sequence[Scores]) -> Scores:
        """A member that knows nothing in a record has no say in it."""
        parts = (each.values * (weight * each.evidence)[:, None] for weight, each in zip(self.mix, scores, strict=True))
        evidence = reduce(np.logical_or, (each.evidence for each in scores))
        suspected = next((each.suspected for each in scores if each.suspected is not None), None)
        return Scores(sum(parts, self.biases), evidence, self._familiarity(scores), suspected)

    def _familiarity(self, scores: Sequence[Scores]) -> np.ndarray | None:
        """Take the signals of one member that reads terms and of one that reads vectors. A second would repeat them."""
        signals: dict[bool, np.ndarray] = {}
        for kind, each in zip(self._kinds, scores, strict=True):
            if each.familiarity is not None:
                signals.setdefault(kind in _ON_TERMS, each.familiarity)
        return np.column_stack(list(signals.values())) if signals else None

    @property
    def _kinds(self) -> list[str]:
        """Only the forms of Naive Bayes do not say what kind of model they are."""
        return [getattr(member, "kind", "Naive Bayes") for member in self.members]

    def explain(self, batch: Batch) -> Contributions:
        members = zip(self.members, self.mix, strict=True)
        return Contributions.join([member.explain(batch).times(weight) for member, weight in members])

    def headline(self) -> str:
        shares = zip(self._kinds, self.shares, strict=True)
        return "blend of " + ", ".join(f"{kind} ({share:.0%})" for kind, share in shares)

    def describe(self, labels: Sequence[Label], top: int) -> dict[str, Any]:
        members = [
            {"model": member.headline(), "weight": float(weight), "share": float(share)}
            for member, weight, share in zip(self.members, self.mix, self.shares, strict=True)
        ]
        facts: dict[str, Any] = {}
        for member in reversed(self.members):
            facts |= member.describe(labels, top)
        return {"members": members, **facts}

"""What a trained method can do."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import msgspec
import numpy as np

from textnb.classifiers.cross_validation import cross_validate
from textnb.data.records import Batch, Label
from textnb.decide.contributions import Contributions
from textnb.decide.held_out import HeldOut
from textnb.decide.scores import Scores
from textnb.engine.folds import Fold, Holdout
from textnb.engine.sampling import Budget, Sample

if TYPE_CHECKING:
    from textnb.engine.summary import Counter, Summary
    from textnb.features.table.schema import Schema


class Classifier:
    """A trained method. Subclasses are `Value`s, and `storage/tags.py` lists them by tag."""

    calibrates: ClassVar[bool] = True  # unless the user says otherwise
    even_priors: ClassVar[bool] = False  # True if the class sizes in training say nothing of those to come

    @property
    def in_workers(self) -> bool:
        """Whether worker processes help. They do not where a library already uses every core."""
        return True

    @property
    def exact_likelihoods(self) -> bool:
        """Whether the scores and their parts are true log probabilities, which an explanation can then show."""
        return False

    @property
    def table_schema(self) -> Schema | None:
        """How it reads a table's columns, if it keeps its ledger by them."""
        return None

    def score(self, batch: Batch) -> Scores:
        raise NotImplementedError

    @property
    def fixed_parts(self) -> int:
        """How many contributions a record may have, however short it is."""
        return 0

    def explain(self, batch: Batch) -> Contributions:
        raise NotImplementedError

    def familiarity_after(self, signals: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """Return about what records' `Scores.familiarity` would be now, given their `HeldOut.gains`."""
        return signals

    def headline(self) -> str:
        """Say in a line what this model is and what it chose."""
        raise NotImplementedError

    def describe(self, labels: Sequence[Label], top: int) -> dict[str, Any]:
        """Return plain data for `inspect`, such as each label's `top` "strongest_terms"."""
        return {}


class Editable(Classifier):
    """A method that is a function of a `Statistic`, held in its field `statistic`, and so can learn and forget."""

    budget: ClassVar[Budget] = Budget(rows=8_000, characters=1_200_000)  # for held-out scores
    if TYPE_CHECKING:

        @property
        def statistic(self) -> Any: ...

    def counter(self) -> Callable[[], Counter]:
        """Return a maker of empty counters that count as this model did. It must pickle, without the statistic."""
        raise NotImplementedError

    def recipe(self) -> Any:
        """Return what, besides the user's settings, two models must share for their statistics to add."""
        return None

    def with_statistic(self, statistic: Any) -> Self:
        return msgspec.structs.replace(self, statistic=statistic)  # type: ignore[type-var]

    def with_settings_of(self, models: Sequence[Self], records: Sequence[float]) -> Self:
        """Return this, the largest of the models being merged, with tuned settings that suit them all."""
        return self

    def carried_over(self, rows: HeldOut, earlier: Self, positions: np.ndarray) -> HeldOut:
        """Bring held-out rows of the model before an edit up to date. Its class i is now `positions[i]`, or -1."""
        return rows

    def held_out(self, sample: Sample, copies: np.ndarray, class_counts: np.ndarray) -> Scores:
        """Score learned records without themselves: subtract a fold, at most a tenth of the data, and re-estimate."""

        holdout = Holdout.of(sample, copies)

        def score(fold: Fold) -> Scores:
            counter = self.counter()()
            counter.add(holdout.batch.take(fold.leaving), holdout.classes[fold.leaving], holdout.copies[fold.leaving])
            without = self.with_statistic(self.statistic - counter.result(len(class_counts)))
            return without.score(holdout.batch.take(fold.scored))

        return cross_validate(holdout, class_counts, score)


class Fit(NamedTuple):
    classifier: Classifier
    summary: Summary
    held_out: Scores  # for the rows of the sample
    sample: Sample | None = None  # the rows that were scored, if not all of the summary's
    calibrate: bool | None = None  # overrides the classifier's default
    notes: Sequence[str] = ()  # for the user

    @classmethod
    def of(cls, classifier: Editable, summary: Summary) -> Fit:
        return cls(classifier, summary, classifier.held_out(summary.sample, summary.copies, summary.class_counts))

"""Scores that training records got from a model that had not seen them. They hold no text."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from msgspec.structs import astuple, replace

from textnb.decide.familiarity import signals_of
from textnb.decide.scores import Scores, joined, log_odds, taken
from textnb.engine.sampling import MOST_ROWS, MOST_SCORES
from textnb.util.arrays import ranks_within
from textnb.util.value import Value

TO_SCORE_AFRESH = "to score it afresh, learn records of every label, or forget some and learn them again"
_FRESH_ENOUGH = 0.44  # The model had between two thirds and one and a half times today's records.
_MOST_GAINED = 1 / 3  # of a positive class's records: its new ones raise its score for negatives too
_FORMS_OF_A_TEXT = 3  # rows of a group that count toward a threshold; more would make it too cautious for authors
_MINOR_SHARE = 0.05  # of the records


class HeldOut(Value, frozen=True, tag="HeldOut"):
    digests: np.ndarray  # (rows,) uint64
    classes: np.ndarray  # (rows,) the true ones
    values: np.ndarray  # (rows, classes) float32, the best at 0; NaN for a class that the model gained later
    evidence: np.ndarray  # (rows,) bool
    stands_for: np.ndarray  # (rows,) how many learned records each row represents
    model_size: np.ndarray  # (rows,) how many records the model had when it scored each row
    # Format 1 has none of these.
    groups: np.ndarray | None = None  # (rows,) uint64, equal for related records; 0 for one with no relatives
    familiarity: np.ndarray | None = None  # (rows, signals) float32, the classifier's own
    sketches: np.ndarray | None = None  # (rows, bytes) uint8, by which near copies that are learned later are known
    gains: np.ndarray | None = None  # (rows,) float32: about how many times larger each row's scores would be today
    scaled_to: np.ndarray | None = None  # (rows,) the size of model that `values` are in the units of, if another

    def __post_init__(self) -> None:
        lengths = {len(column) for column in astuple(self) if column is not None}
        if self.values.ndim != 2 or lengths != {len(self.values)}:
            raise ValueError("the held-out columns differ in length")

    @classmethod
    def of(
        cls,
        scores: Scores,
        digests: np.ndarray,
        classes: np.ndarray,
        groups: np.ndarray,
        class_counts: np.ndarray,
        others: float = 0,
    ) -> HeldOut:
        """Take scores for a sample of `class_counts` records, from a model that has those and some `others`."""
        sampled = np.bincount(classes, minlength=len(class_counts))
        values = (scores.values - scores.values.max(axis=1, keepdims=True, initial=-np.inf)).clip(-1e30)
        stands_for = (class_counts[classes] / sampled[classes]).astype(np.float32)
        size = np.full(len(classes), class_counts.sum() + others, dtype=np.float32)
        return cls(
            digests=digests,
            classes=classes.astype(np.int32),
            values=values.astype(np.float32),
            evidence=scores.evidence,
            stands_for=stands_for,
            model_size=size,
            groups=groups,
            familiarity=signals_of(scores.familiarity, None, len(classes)).astype(np.float32),
            gains=np.ones(len(classes), dtype=np.float32),
        )

    @classmethod
    def join(cls, parts: Sequence[HeldOut], class_counts: np.ndarray | None = None) -> HeldOut:
        """Pool rows, and keep as many as are worth saving: some of every class, then the freshest."""
        sketch_bytes = max(0 if part.sketches is None else part.sketches.shape[1] for part in parts)
        grouped = [part._padded(sketch_bytes) for part in parts]
        pooled = cls(*map(joined, zip(*map(astuple, grouped), strict=True)))
        width = max(pooled.values.shape[1], 1)
        freshness = pooled.model_size if class_counts is None else pooled.freshness(class_counts)
        pooled = pooled.take(np.lexsort((pooled.classes, pooled.digests, -freshness)))
        most = min(MOST_ROWS, MOST_SCORES // width)
        later = ranks_within(pooled.classes) >= most // (4 * width)
        kept = pooled.take(np.sort(later.argsort(kind="stable")[:most]))
        share = kept._class_sums(kept.stands_for)[kept.classes] / pooled._class_sums(pooled.stands_for)[kept.classes]
        return replace(kept, stands_for=(kept.stands_for / share).astype(np.float32))

    def __len__(self) -> int:
        return len(self.classes)

    @property
    def scores(self) -> Scores:
        """The scores, with a class that the model did not yet have as each row's least likely."""
        least = np.fmin.reduce(self.values, axis=1, keepdims=True, initial=0)
        return Scores(np.fmax(self.values, least, dtype=np.float64), self.evidence, self.familiarity)

    @property
    def unit_size(self) -> np.ndarray:
        """The size of the model that each row's scores are in the units of."""
        return self.model_size if self.scaled_to is None else self.scaled_to

    def rescaled(self, factor: float, growth: float) -> HeldOut:
        """Multiply the scores, so that they are in the units of a model with `growth` times the records."""
        return replace(self, values=self.values * np.float32(factor), scaled_to=self.unit_size * np.float32(growth))

    def take(self, rows: np.ndarray) -> HeldOut:
        return HeldOut(*(taken(column, rows) for column in astuple(self)))

    def independent(self, shares: np.ndarray | None = None) -> HeldOut:
        """Return one row of each group of related records: a bound that counted them all would be too sure.

        With `shares`, rows are also thinned at random until the classes come in those proportions.
        """
        rows = self.take(ranks_within(self._group_numbers) == 0)
        if shares is None or not len(rows):
            return rows
        chances = (shares / rows._class_sums(np.ones(len(rows))).clip(1))[rows.classes]
        # Classes that are a little short by the luck of the sample are no reason to thin all the others.
        return rows.take(np.random.default_rng(0).random(len(rows)) * np.quantile(chances, 1 - _MINOR_SHARE) < chances)

    def highest_by_group(self, values: np.ndarray) -> np.ndarray:
        """Return the highest value among each group's first few rows. New records may be like any form of a text."""
        groups = self._group_numbers
        first = ranks_within(groups) < _FORMS_OF_A_TEXT
        highest = np.full(groups.max(initial=-1) + 1, -np.inf)
        np.maximum.at(highest, groups[first], values[first])
        return highest

    def effective_rows(self, weights: np.ndarray) -> float:
        """Return how many independent rows of equal weight would say as much as these.

        Copies say as much as one row, but an author's records may differ as much as any. Which it is shows in how far
        the rows of a group do well or badly together: their cluster-robust variance.
        """
        plain = weights.sum() ** 2 / (weights @ weights)
        members = self._group_numbers
        if members.max() + 1 == len(self):
            return float(plain)
        sizes = np.bincount(members, weights)
        errors = weights * self._unusual_margins(weights)
        together = np.bincount(members, errors)
        as_groups = weights.sum() ** 2 / (sizes @ sizes)
        return float(np.clip(plain * (errors @ errors) / (together @ together + 1e-12), as_groups, plain))

    def reindex_classes(self, positions: np.ndarray, classes: int) -> HeldOut:
        """Return these rows among `classes` classes, with class i at `positions[i]`; -1 drops it and its rows."""
        kept = self.take(positions[self.classes] >= 0)
        values = np.full((len(kept), classes), np.nan, dtype=np.float32)
        values[:, positions[positions >= 0]] = kept.values[:, positions >= 0]
        return replace(kept, classes=positions[kept.classes].astype(np.int32), values=values)

    def freshness(self, class_counts: np.ndarray) -> np.ndarray:
        """Say how like today's model each row's was: 1 for the same size, a quarter for half or twice the size."""
        ratio = self.model_size / np.float32(max(class_counts.sum(), 1))
        return np.minimum(ratio, 1 / ratio, dtype=np.float64) ** 2

    def current(self, class_counts: np.ndarray, against: int | None = None) -> HeldOut:
        """Return the rows that speak for today's model, as theirs had about its size and its classes.

        There are none if that leaves out classes that matter. `against` asks for that class's negatives alone.
        """
        shares = class_counts / max(class_counts.sum(), 1)
        unmet = np.isnan(self.values)
        holds = (self.freshness(class_counts) >= _FRESH_ENOUGH) & (unmet @ shares <= _MINOR_SHARE)
        # Among very many classes, the sample has only some.
        wanted = shares * ((self._class_sums(self.stands_for) > 0) | (shares > _MINOR_SHARE))
        if against is not None:
            is_alike = self._gained_since(against, class_counts) <= _MOST_GAINED * class_counts[against]
            holds &= (self.classes != against) & ~unmet[:, against] & is_alike
            wanted[against] = 0
        missed = wanted[self._class_sums(holds) == 0].sum()
        return self.take(holds & (missed <= _MINOR_SHARE * wanted.sum()))

    def weights(self, class_counts: np.ndarray) -> np.ndarray:
        """Weigh rows so that each class has its share of the records, and fresh rows most of that."""
        weights = self.stands_for * self.freshness(class_counts)
        return weights * class_counts[self.classes] / self._class_sums(weights)[self.classes]

    def comparability(self, class_counts: np.ndarray) -> np.ndarray:
        """Say, from 0 to 1, how far the rows can show a bias for each class.

        They cannot if one class's rows are much older than another's, or if most rows never met the class.
        """
        weights = self.weights(class_counts)
        totals = self._class_sums(weights)
        by_class = self._class_sums(weights * self.freshness(class_counts))[totals > 0] / totals[totals > 0]
        return by_class.min() / by_class.max() * np.average(~np.isnan(self.values), axis=0, weights=weights)

    @property
    def _groups(self) -> np.ndarray:
        return np.zeros(len(self), dtype=np.uint64) if self.groups is None else self.groups

    @property
    def _group_numbers(self) -> np.ndarray:
        """Number the groups from 0. A row with no relatives is a group of its own."""
        groups = np.where(self._groups, self._groups, np.arange(len(self), dtype=np.uint64))
        return np.unique(groups, return_inverse=True)[1]

    def _padded(self, sketch_bytes: int) -> HeldOut:
        """Zeros stand for a group or a sketch that is not known, and match nothing."""
        lacks_sketches = self.sketches is None and sketch_bytes
        sketches = np.zeros((len(self), sketch_bytes), dtype=np.uint8) if lacks_sketches else self.sketches
        return replace(self, groups=self._groups, sketches=sketches, scaled_to=self.unit_size)

    def _unusual_margins(self, weights: np.ndarray) -> np.ndarray:
        """Return how far each row's true class leads the others, less what is usual in that class."""
        margins = np.arcsinh(log_odds(self.scores.values, self.classes))
        return margins - self._class_sums(weights * margins)[self.classes] / self._class_sums(weights)[self.classes]

    def _gained_since(self, number: int, class_counts: np.ndarray) -> np.ndarray:
        """Say about how many of a class's records were learned after each row was scored."""
        own = self.take(self.classes == number)
        order = own.model_size.argsort()
        earlier = own.model_size[order].searchsorted(self.model_size, side="right")
        had = np.append(0, own.stands_for[order].cumsum(dtype=np.float64))[earlier]
        # A class's old rows may have made way for new ones, but it has gained no more than the whole model has.
        return np.minimum(class_counts[number] - had, class_counts.sum() - self.model_size)

    def _class_sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.classes, values, minlength=self.values.shape[1])

"""A stack of Naive Bayes models on one table of counts, and its leave-one-out scores in closed form.

A member is multinomial Naive Bayes with each class's smoothing in proportion to its size, so that an unseen term is
neutral. Members differ in the amount of smoothing, and in whether each term is weighted by its purity: the chance that
two of its occurrences are in the same class. A last pair of members corrects for the size of classes. Words and
n-grams get their own weights in the mix. As all members are linear in the terms, so is the stack.
"""

from collections.abc import Sequence

import numpy as np

from textnb.classifiers.naive_bayes.formulas import SMALLEST_ALPHA, Coefficients
from textnb.classifiers.naive_bayes.sparse_weights import Weights
from textnb.stats.sparse_counts import SparseCounts
from textnb.util.arrays import run_numbers, selected

# words and n-grams; plain and by purity
KINDS = 2
WEIGHTINGS = 2


class Members:
    """The members' weights. A mix of them has the shape (kinds, weightings, alphas + 1)."""

    def __init__(self, masses: np.ndarray, typical_count: float, alphas: Sequence[float]) -> None:
        """Take each class's total count, and what one document typically adds to a term."""
        masses = masses + typical_count
        sizes = masses * masses.sum() / (masses @ masses)  # 1 for a typical document's class, however many are tiny
        self.per_count = 1 / (sizes * typical_count)
        self.alphas = [max(alpha, SMALLEST_ALPHA) for alpha in alphas]
        self.size_correction = -np.log(sizes)

    def mixed(self, cells: SparseCounts, kinds: np.ndarray, mix: np.ndarray) -> Coefficients:
        rates = cells.values * self.per_count[cells.classes]
        purity = cells.term_sums(rates**2) / cells.term_sums(rates) ** 2
        values = np.zeros(len(rates), dtype=np.float32)
        rates = rates.astype(np.float32)
        for member, alpha in enumerate(self.alphas):
            values += _share(mix[:, :, member], kinds, purity).repeat(cells.sizes) * np.log1p(rates / np.float32(alpha))
        bases = mix[:, 0, -1, None] * self.size_correction
        return Coefficients(Weights(cells, values, bases, kinds), np.zeros(cells.width))


class LeftOut:
    """Scores counted documents under each member, as if each document had been left out of the cells."""

    def __init__(self, members: Members, cells: SparseCounts) -> None:
        self._members = members
        self._cells = cells
        rates = cells.values * members.per_count[cells.classes]
        self._counts, self._rates, self._squares = (cells.term_sums(each) for each in (cells.values, rates, rates**2))
        no_base = np.zeros((1, cells.width))
        self._weights = [Weights(cells, np.log1p(rates / a).astype(np.float32), no_base) for a in members.alphas]

    def __call__(
        self, terms: np.ndarray, bounds: np.ndarray, classes: np.ndarray, own: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the scores, (documents, classes, kinds, weightings, alphas + 1), and how many terms each rests on.

        `terms` numbers the distinct terms of document 0's words, then its n-grams, then document 1's words and so on,
        from 0; `own` is what each document added to each of its terms.
        """
        shared, bounds = selected(self._counts.take(terms) > own.repeat(np.diff(bounds[::KINDS])), bounds)
        terms = terms.take(shared)
        known = np.diff(bounds[::KINDS])
        remaining, purity = self._without(terms, classes.repeat(known), own.repeat(known))
        runs = np.arange(len(bounds) - 1)
        run_of = run_numbers(np.diff(bounds))
        scores = np.zeros((len(runs), self._cells.width, WEIGHTINGS, len(self._weights) + 1), dtype=np.float32)
        for member, (alpha, weights) in enumerate(zip(self._members.alphas, self._weights, strict=True)):
            own_weights = np.log1p(remaining / alpha)
            for weighting, amounts in enumerate([None, purity]):
                sums = weights.sums(terms + 1, bounds, amounts)
                own_terms = own_weights if amounts is None else own_weights * amounts
                sums[runs, classes.repeat(KINDS)] = np.bincount(run_of, own_terms, minlength=len(runs))
                scores[:, :, weighting, member] = sums
        scores[:, :, 0, -1] = np.diff(bounds)[:, None] * self._members.size_correction
        return scores.reshape(len(classes), KINDS, *scores.shape[1:]).swapaxes(1, 2), known

    def _without(self, terms: np.ndarray, classes: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each term's rate in the class, and its purity, once `own` is taken from its count there."""
        counts = self._cells.values.take(self._cells.find(terms, classes))
        per_count = self._members.per_count[classes]
        before = counts * per_count
        after = (counts - own) * per_count
        squares = self._squares.take(terms) - before**2 + after**2
        purity = squares / (self._rates.take(terms) - before + after) ** 2
        return after, purity.clip(0, 1).astype(np.float32)


def _share(mix: np.ndarray, kinds: np.ndarray, purity: np.ndarray) -> np.ndarray:
    return (mix[:, 0][kinds] + mix[:, 1][kinds] * purity).astype(np.float32)

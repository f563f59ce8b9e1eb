"""A stack of Naive Bayes models on one table of counts, and its leave-one-out scores in closed form.

A member is multinomial Naive Bayes with each class's smoothing in proportion to its size, so that an unseen term is
neutral. Members differ in the amount of smoothing, and in whether each term is weighted by its purity: the chance that
two of its occurrences are in the same class. A last pair of members corrects for the size of classes. Words and
n-grams get their own weights in the mix. As all members are linear in the terms, so is the stack.
"""

from collections.abc import Sequence

import numpy as np

from textnb.arrays import owners
from textnb.models.naive_bayes import SMALLEST_ALPHA, Linear
from textnb.models.weights import Cells, Weights

KINDS, WEIGHTINGS = 2, 2  # words and n-grams; plain and by purity


class Members:
    """The members' weights. A mix of them has the shape (kinds, weightings, alphas + 1)."""

    def __init__(self, masses: np.ndarray, typical_count: float, alphas: Sequence[float]) -> None:
        """Take each class's total count, and what one document typically adds to a term."""
        masses = masses + typical_count
        sizes = masses * masses.sum() / (masses @ masses)  # 1 for a typical document's class, however many are tiny
        self._per_count = 1 / (sizes * typical_count)
        self._alphas = [max(alpha, SMALLEST_ALPHA) for alpha in alphas]
        self._size_correction = -np.log(sizes)

    def mixed(self, cells: Cells, kinds: np.ndarray, mix: np.ndarray) -> Linear:
        rates = cells.values * self._per_count[cells.classes]
        purity = cells.term_sums(rates**2) / cells.term_sums(rates) ** 2
        values = np.zeros(len(rates), dtype=np.float32)
        rates = rates.astype(np.float32)
        for member, alpha in enumerate(self._alphas):
            values += _share(mix[:, :, member], kinds, purity).repeat(cells.sizes) * np.log1p(rates / np.float32(alpha))
        bases = mix[:, 0, -1, None] * self._size_correction
        return Linear(Weights(cells, values, bases, kinds), np.zeros(cells.width))

    def left_out(
        self, cells: Cells, terms: np.ndarray, bounds: np.ndarray, classes: np.ndarray, own: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each member's scores for counted documents, as if each had been left out of the cells.

        `terms` numbers the distinct terms of document 0's words, then its n-grams, then document 1's words and so on,
        from 1; `own` is what each document added to each of its terms. The scores are (documents, classes, kinds,
        weightings, alphas + 1). Also return how many terms of each document some other document has.
        """
        terms = terms - 1
        rates = cells.values * self._per_count[cells.classes]

        run = owners(np.diff(bounds))
        shared = (cells.term_sums(cells.values)[terms] > own[run // KINDS]).nonzero()[0]
        terms, run, bounds = terms[shared], run[shared], shared.searchsorted(bounds)
        own_class = classes[run // KINDS]
        own_cell = cells.find(terms, own_class)
        before = rates[own_cell]
        after = (cells.values[own_cell] - own[run // KINDS]) * self._per_count[own_class]
        squares = cells.term_sums(rates**2)[terms] - before**2 + after**2
        purity = (squares / (cells.term_sums(rates)[terms] - before + after) ** 2).clip(0, 1)

        runs = np.arange(len(bounds) - 1)
        scores = np.zeros((len(runs), cells.width, WEIGHTINGS, len(self._alphas) + 1), dtype=np.float32)
        for member, alpha in enumerate(self._alphas):
            weights = Weights(cells, np.log1p(rates / alpha).astype(np.float32), np.zeros((1, cells.width)))
            own_weights = np.log1p(after / alpha)
            for weighting, amounts in enumerate([None, purity.astype(np.float32)]):
                sums = weights.sums(terms + 1, bounds, amounts)
                own_terms = own_weights if amounts is None else own_weights * amounts
                sums[runs, classes[runs // KINDS]] = np.bincount(run, own_terms, minlength=len(runs))
                scores[:, :, weighting, member] = sums
        scores[:, :, 0, -1] = np.diff(bounds)[:, None] * self._size_correction
        return scores.reshape(len(classes), KINDS, *scores.shape[1:]).swapaxes(1, 2), np.diff(bounds[::KINDS])


def _share(mix: np.ndarray, kinds: np.ndarray, purity: np.ndarray) -> np.ndarray:
    return (mix[:, 0][kinds] + mix[:, 1][kinds] * purity).astype(np.float32)

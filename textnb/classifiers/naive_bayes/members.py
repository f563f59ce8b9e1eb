"""The Naive Bayes models that `auto` mixes. All of them follow from one table of counts.

A member is multinomial Naive Bayes on one kind of term, with each class's smoothing in proportion to its size, so that
an unseen term is neutral. Members differ in the amount of smoothing, and in how much each term counts (`WEIGHTINGS`).
One more member of each kind corrects for the sizes of the classes. As all are linear in the terms, so is their mix.
"""

from collections.abc import Sequence

import numpy as np

from textnb.classifiers.naive_bayes.formulas import SMALLEST_ALPHA
from textnb.classifiers.naive_bayes.sparse_weights import Weights
from textnb.features.text import tokenizer
from textnb.features.text.pieces import PARTS
from textnb.stats.sparse_counts import SparseCounts
from textnb.stats.term_counter import typical_unit_weight

KINDS = (*tokenizer.KINDS, "pieces")
PIECES = KINDS.index("pieces")
ALPHAS = (0.03, 1.0)
# Multiples of this add up exactly in float32, so a text's scores do not depend on the order of the sums.
WEIGHT_STEP = 2**-10
WEIGHTINGS = ("", " by purity", " by purity and frequency")


def weightings(totals: np.ndarray, squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the last two weightings of terms, from the sum of their rates in the classes and of the squares.

    Purity is the chance that two occurrences of a term are in the same class.
    """
    purity = np.minimum(squares / (totals * totals), 1).astype(np.float32)
    return purity, purity * np.log1p(totals.astype(np.float32)) / 3


def for_alphas(mix: np.ndarray, alphas: tuple[float, ...]) -> np.ndarray:
    """Adapt a mix for `ALPHAS` to the one alpha that a user gave. Less smoothing makes larger scores."""
    return mix.copy() if alphas == ALPHAS else mix[:, :, 1:] / max(1, -np.log(max(alphas[0], SMALLEST_ALPHA)))


class Members:
    """A mix of them has the shape (kinds, weightings, alphas + 1); the last column is for the class sizes."""

    def __init__(self, masses: np.ndarray, documents: float, alphas: Sequence[float], step: float = 0) -> None:
        """Take each class's total count, the number of documents, and any `step` to round weights to."""
        self._step = step
        typical_count = typical_unit_weight(masses.sum(), documents)
        masses = masses + typical_count
        sizes = masses * masses.sum() / (masses @ masses)  # 1 for a typical document's class, however many are tiny
        self._per_count = 1 / (sizes * typical_count)
        self.alphas = [np.float32(max(alpha, SMALLEST_ALPHA)) for alpha in alphas]
        self.size_correction = -np.log(sizes)

    def per_count(self, are_pieces: bool = False) -> np.ndarray:
        """Return what turns each class's counts into rates: about so many documents, in a class of typical size."""
        return self._per_count / PARTS if are_pieces else self._per_count

    def mixed(self, cells: SparseCounts, kinds: np.ndarray, mix: np.ndarray, are_pieces: bool = False) -> Weights:
        """Return the weights of some terms, given each one's row in `mix`."""
        rates = cells.values * self.per_count(are_pieces).take(cells.classes)
        purity, frequent = weightings(cells.term_sums(rates), cells.term_sums(rates**2))
        rates = rates.astype(np.float32)
        values = np.zeros(len(rates), dtype=np.float32)
        for alpha, by_kind in zip(self.alphas, mix.T.astype(np.float32), strict=False):
            plain, by_purity, by_frequency = by_kind.take(kinds, axis=1)
            shares = plain + by_purity * purity + by_frequency * frequent
            values += shares.take(cells.terms) * np.log1p(rates / alpha)
        return Weights(cells, self._rounded(values), self._rounded(mix[:, 0, -1, None] * self.size_correction), kinds)

    def _rounded(self, weights: np.ndarray) -> np.ndarray:
        return np.rint(weights / self._step) * self._step if self._step else weights

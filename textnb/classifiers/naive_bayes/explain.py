"""What each word and n-gram of a text adds to its scores, for any model that is linear in the terms."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from textnb.decide.scores import Contributions
from textnb.features.text.folding import Folding
from textnb.features.text.hashing import is_ngram
from textnb.features.text.terms import Terms
from textnb.util.arrays import run_numbers, selected, spans

_MOST_WEIGHTS = 50_000  # looked up at once, to stay in the cache


class Entries(NamedTuple):
    """Distinct terms of documents."""

    occurrences: np.ndarray  # the first of each
    repeats: np.ndarray
    documents: np.ndarray

    def words(self, terms: Terms) -> tuple[np.ndarray, np.ndarray]:
        """Return which entries are single words, and their positions in `terms.word_keys`."""
        entries = (~is_ngram(terms.keys[self.occurrences])).nonzero()[0]
        return entries, terms.last_words(self.occurrences[entries])[0]


def contributions(
    terms: Terms, known: np.ndarray, classes: int, weigh: Callable[[Entries], np.ndarray]
) -> Iterator[Contributions]:
    """`known` says which occurrences the model has a weight for, and `weigh` gives scores, (entries, classes)."""
    documents = run_numbers(terms.sizes)
    numbered = documents * len(terms.keys) + np.unique(terms.keys, return_inverse=True)[1]
    _, firsts, entry_of = np.unique(numbered, return_index=True, return_inverse=True)
    repeats = np.bincount(entry_of, terms.repeats)
    bounds = documents[firsts].searchsorted(np.arange(len(terms.bounds)))
    owners = entry_of[terms.credited_to(firsts)]
    for rows in spans(np.diff(bounds) * classes, _MOST_WEIGHTS):
        cuts = bounds[rows.start : rows.stop + 1] - bounds[rows.start]
        some = slice(bounds[rows.start], bounds[rows.stop])
        values = weigh(Entries(firsts[some], repeats[some], documents[firsts[some]]))
        is_credited = _credit(values, owners[some] - some.start)
        shown, cuts = selected(~is_credited & (known[firsts[some]] | values.any(axis=1)), cuts)
        names = terms.lazy_names(firsts[some][shown])
        values = values[shown]
        yield from (Contributions(names[start:end], values[start:end]) for start, end in pairwise(cuts.tolist()))


def as_written(explained: Iterable[Contributions], texts: Iterable[str], folding: Folding) -> Iterator[Contributions]:
    """Give words back the letters that their text has: to a Turkish reader "sıkıcı" and "sikici" are far apart."""
    for parts, text in zip(explained, texts, strict=True):
        if spellings := folding.spellings(text):
            names = [" ".join(spellings.get(word, word) for word in name.split(" ")) for name in parts.names]
            yield parts._replace(names=names)
        else:
            yield parts


def _credit(values: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Add the rows that belong to another to it, and say which they were."""
    is_credited = owners != np.arange(len(owners))
    np.add.at(values, owners[is_credited], values[is_credited])
    return is_credited

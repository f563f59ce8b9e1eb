"""What each word and n-gram of a text adds to its scores, for any model that is linear in the terms."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from textnb.decide.contributions import Contributions, summed_by_key
from textnb.features.text.folding import Folding
from textnb.features.text.hashing import is_ngram
from textnb.features.text.terms import Terms
from textnb.util.arrays import run_numbers


class Entries(NamedTuple):
    """The distinct terms of each document that may have a weight: the known ones, and any word by its pieces."""

    terms: Terms
    occurrences: np.ndarray  # the first of each
    numbers: np.ndarray  # in the model; 0 if unknown
    repeats: np.ndarray
    documents: np.ndarray

    @classmethod
    def of(cls, terms: Terms, numbers: np.ndarray) -> Self:
        """Take each occurrence's number in the model."""
        wanted = ((numbers != 0) | ~is_ngram(terms.keys)).nonzero()[0]
        documents = run_numbers(terms.sizes).take(wanted)
        amounts = None if terms.repeats is None else terms.repeats.take(wanted)
        firsts, repeats = summed_by_key(documents, terms.keys.take(wanted), amounts)
        occurrences = wanted.take(firsts)
        return cls(terms, occurrences, numbers.take(occurrences), repeats, documents.take(firsts))

    @property
    def are_words(self) -> np.ndarray:
        return ~is_ngram(self.terms.keys.take(self.occurrences))

    def word_weights(self, table: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Take a row of the table for each of `terms.word_keys`. An n-gram gets row 0, which weighs nothing."""
        by_occurrence = np.zeros(len(self.terms.keys), dtype=rows.dtype)
        by_occurrence[(~is_ngram(self.terms.keys)).nonzero()[0]] = rows
        return table.take(by_occurrence.take(self.occurrences), axis=0)

    def contributions(self, values: np.ndarray, first_record: int) -> Contributions:
        """Leave out the unknown words that weigh nothing."""
        is_shown = self.numbers != 0
        unknown = (~is_shown).nonzero()[0]
        is_shown[unknown] = values.take(unknown, axis=0).any(axis=1)
        shown = is_shown.nonzero()[0]
        records = self.documents.take(shown) + first_record
        return Contributions.of_terms(self.terms, self.occurrences.take(shown), records, values.take(shown, axis=0))


def as_written(parts: Contributions, texts: Sequence[str] | None, folding: Folding) -> Contributions:
    """Give words back the letters that their text has: to a Turkish reader "sıkıcı" and "sikici" are far apart."""

    def names(at: np.ndarray) -> list[str]:
        records = parts.records[at].tolist()
        spellings = {record: folding.spellings(texts[record] if texts else "") for record in set(records)}
        pairs = zip(parts.names(at), map(spellings.__getitem__, records), strict=True)
        return [" ".join(own.get(word, word) for word in name.split(" ")) if own else name for name, own in pairs]

    return parts._replace(names=names)

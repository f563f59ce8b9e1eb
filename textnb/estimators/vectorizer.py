"""Texts to tokens, and to sparse rows."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np

from textnb.errors import InputError, SettingError
from textnb.estimators.checks import one_column
from textnb.estimators.output import Transformer
from textnb.features.text.bag_of_pieces import CutTexts
from textnb.features.text.bag_of_words import BagOfWords
from textnb.features.text.hashing import is_ngram
from textnb.features.text.pieces import PIECE_LENGTH, wants_pieces
from textnb.features.text.spellings import Spellings
from textnb.features.text.tfidf import damped, inverse_document_frequency, tf_idf
from textnb.features.text.tokenizer import Analyzer, analyzer_for
from textnb.readers.from_python import as_texts
from textnb.training.options import parse_settings
from textnb.util.arrays import commonest
from textnb.util.utf8 import sizes_of

TEXT_INPUT = {"two_d_array": False, "string": True}


class Tokenizer(Transformer):
    """Splits texts as every textnb model does. It needs no fitting, and can be called on one text.

    Parameters
    ----------
    ngrams : int
        Also give runs of up to this many words.
    stop_words : list of str, optional
        Words to drop, before n-grams are made.
    token_pattern : str, optional
        A regular expression whose matches in the folded text are the words.

    Examples
    --------
    >>> Tokenizer(ngrams=2)("Free Straße!")
    ['free', 'strasse', 'free strasse', '!', 'strasse !']
    """

    _input_tags: ClassVar[dict[str, bool]] = TEXT_INPUT

    def __init__(self, ngrams: int = 1, stop_words: Any = None, token_pattern: str | None = None) -> None:
        self.ngrams = ngrams
        self.stop_words = stop_words
        self.token_pattern = token_pattern

    def fit(self, X: Any = None, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> Any:
        """Return a list of each text's terms. A word comes just before the n-grams that end with it."""
        return self._contained(self._terms(X), X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(["terms"], dtype=object)

    def _terms(self, X: Any) -> list[list[str]]:
        documents = []
        analyzer = analyzer_for(parse_settings(self.get_params()))
        texts = as_texts(one_column(X))
        for rows in analyzer.chunk_rows(sizes_of(texts)):
            terms = analyzer.terms(texts[rows])
            names = terms.names(np.arange(len(terms.keys)))
            documents += [names[start:end] for start, end in pairwise(terms.bounds.tolist())]
        return documents

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self.transform(X)

    def tokenize(self, text: str) -> list[str]:
        return self._terms([text])[0]

    __call__ = tokenize

    def __sklearn_is_fitted__(self) -> bool:
        return True


class Vectorizer(Transformer):
    """Turns texts into a SciPy CSR matrix of term counts, presence (`binary`) or tf-idf with rows of unit length.

    Parameters
    ----------
    ngrams : int
        Also count runs of up to this many words.
    binary : bool
        Count a term once in a text.
    tfidf : bool
        Weigh by inverse document frequency, and scale each row to unit length.
    sublinear_tf : bool
        Take 1 + log(count).
    stop_words : list of str, optional
        Words to drop, before n-grams are made.
    min_count : int
        Drop terms that occur less often than this; with `binary`, in fewer texts.
    max_features : int, optional
        Keep only this many of the commonest terms.
    token_pattern : str, optional
        A regular expression whose matches in the folded text are the words.
    hash_bits : int, optional
        Hash terms into at most 2**hash_bits columns, and keep no words.
    subwords : bool or None
        Add a column for each run of four characters in "<word>", named as in "[<wor]". None does so for short texts.

    Examples
    --------
    >>> Vectorizer().fit_transform(["to be or not to be"]).sum()
    np.int64(6)
    """

    _input_tags: ClassVar[dict[str, bool]] = TEXT_INPUT

    def __init__(
        self,
        ngrams: int = 1,
        binary: bool = False,
        tfidf: bool = False,
        sublinear_tf: bool = False,
        stop_words: Any = None,
        min_count: int = 1,
        max_features: int | None = None,
        token_pattern: str | None = None,
        hash_bits: int | None = None,
        subwords: bool | None = False,
    ) -> None:
        self.ngrams = ngrams
        self.binary = binary
        self.tfidf = tfidf
        self.sublinear_tf = sublinear_tf
        self.stop_words = stop_words
        self.min_count = min_count
        self.max_features = max_features
        self.token_pattern = token_pattern
        self.hash_bits = hash_bits
        self.subwords = subwords

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self._contained(self._weighted(self._fit(X)), X)

    def transform(self, X: Any) -> Any:
        self._check_fitted()
        texts = as_texts(one_column(X))
        counts = self.terms_.counts(texts)
        if len(self.pieces_.keys):
            counts = _side_by_side(counts, self._cut(texts).counts(self.pieces_.keys))
        return self._contained(self._weighted(counts), X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return each column's term, and then any pieces. The order is that of their hashes, not of the alphabet."""
        self._check_fitted()
        return np.array([*self.terms_.names(), *(f"[{piece}]" for piece in self.pieces_.words())], dtype=object)

    def _fit(self, X: Any) -> Any:
        """Choose the columns, and return the texts' counts."""
        if self.subwords and self.hash_bits:
            raise SettingError("subwords needs the spellings of words, which hash_bits drops; leave one of them out")
        texts = as_texts(one_column(X))
        terms, counts = BagOfWords.learn(self._analyzer(), texts)
        pieces = Spellings.union()
        if self._wants_pieces(terms, counts):
            cut = self._cut(texts)
            pieces = cut.spellings()
            counts = _side_by_side(counts, cut.counts(pieces.keys))
        if (self.min_count or 1) > 1 or self.max_features:
            totals = np.bincount(counts.indices, None if self.binary else counts.data, counts.shape[1])
            kept = commonest(totals, self.min_count, self.max_features)
            pieces = pieces.take(kept[kept >= len(terms.keys)] - len(terms.keys))
            terms = terms.only(kept[kept < len(terms.keys)])
            counts = counts[:, kept]
        if not counts.shape[1]:
            raise InputError("the texts leave no terms; look at stop_words, min_count and token_pattern")
        self.terms_ = terms
        self.pieces_ = pieces
        self.idf_ = inverse_document_frequency(counts) if self.tfidf else None
        return counts

    def _wants_pieces(self, terms: BagOfWords, counts: Any) -> bool:
        if self.subwords is not None or self.hash_bits:
            return bool(self.subwords)
        return wants_pieces(None, (counts > 0) @ (~is_ngram(terms.keys)).astype(np.intp), classes=1)

    def _cut(self, texts: Sequence[str]) -> CutTexts:
        return CutTexts(self._analyzer(), texts, {}, PIECE_LENGTH)

    def _analyzer(self) -> Analyzer:
        own = ("binary", "tfidf", "sublinear_tf", "subwords")
        return analyzer_for(parse_settings({k: v for k, v in self.get_params().items() if k not in own}))

    def _weighted(self, counts: Any) -> Any:
        if self.binary:
            counts.data[:] = 1
        if self.idf_ is not None:
            return tf_idf(counts, self.idf_, sublinear=self.sublinear_tf)
        if self.sublinear_tf:
            counts.data = damped(counts.data, np.float64)
        return counts


def _side_by_side(terms: Any, pieces: Any) -> Any:
    from scipy.sparse import hstack

    return hstack([terms, pieces], format="csr").sorted_indices()

"""Texts to tokens, and to sparse rows."""

from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np

from textnb.errors import InputError
from textnb.estimators.base import Estimator
from textnb.estimators.checks import one_column
from textnb.features.text.bag_of_words import BagOfWords, damped, inverse_document_frequency, tf_idf
from textnb.features.text.tokenizer import Analyzer, analyzer_for
from textnb.readers.from_python import as_texts
from textnb.training.options import parse_settings
from textnb.util.arrays import commonest

TEXT_INPUT = {"two_d_array": False, "string": True}


class Tokenizer(Estimator):
    """Splits texts as every textnb model does. It needs no fitting, and can be called on one text."""

    _input_tags: ClassVar[dict[str, bool]] = TEXT_INPUT

    def __init__(self, ngrams: int = 1, stop_words: Any = None, token_pattern: str | None = None) -> None:
        self.ngrams = ngrams
        self.stop_words = stop_words
        self.token_pattern = token_pattern

    def fit(self, X: Any = None, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> list[list[str]]:
        """Return each text's terms. A word comes just before the n-grams that end with it."""
        documents = []
        for _, terms in analyzer_for(parse_settings(self.get_params())).chunks(as_texts(one_column(X)), {}):
            names = terms.names(np.arange(len(terms.keys)))
            documents += [names[start:end] for start, end in pairwise(terms.bounds.tolist())]
        return documents

    def fit_transform(self, X: Any, y: Any = None) -> list[list[str]]:
        return self.transform(X)

    def tokenize(self, text: str) -> list[str]:
        return self.transform([text])[0]

    __call__ = tokenize

    def __sklearn_is_fitted__(self) -> bool:
        return True


class Vectorizer(Estimator):
    """Turns texts into a SciPy CSR matrix of term counts, presence (`binary`) or tf-idf with rows of unit length."""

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

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        terms, counts = BagOfWords.learn(self._analyzer(), as_texts(one_column(X)))
        if (self.min_count or 1) > 1 or self.max_features:
            totals = np.bincount(counts.indices, None if self.binary else counts.data, counts.shape[1])
            kept = commonest(totals, self.min_count, self.max_features)
            terms = terms.only(kept)
            counts = counts[:, kept]
        if not counts.shape[1]:
            raise InputError("the texts leave no terms; look at stop_words, min_count and token_pattern")
        self.terms_ = terms
        self.idf_ = inverse_document_frequency(counts) if self.tfidf else None
        return self._weighted(counts)

    def transform(self, X: Any) -> Any:
        self._check_fitted()
        return self._weighted(self.terms_.counts(as_texts(one_column(X))))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return each column's term. The order is that of the terms' hashes, not of the alphabet."""
        self._check_fitted()
        return np.array(self.terms_.names(), dtype=object)

    def _analyzer(self) -> Analyzer:
        weighting = ("binary", "tfidf", "sublinear_tf")
        return analyzer_for(parse_settings({k: v for k, v in self.get_params().items() if k not in weighting}))

    def _weighted(self, counts: Any) -> Any:
        if self.binary:
            counts.data[:] = 1
        if self.idf_ is not None:
            return tf_idf(counts, self.idf_, sublinear=self.sublinear_tf)
        if self.sublinear_tf:
            counts.data = damped(counts.data, np.float64)
        return counts

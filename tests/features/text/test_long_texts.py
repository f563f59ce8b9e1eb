"""A text that is read a stretch at a time gives just what it gives when read whole."""

from collections import Counter
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import textnb
from textnb.features.text import long_texts, tokenizer

ANALYZERS = [
    tokenizer.WORDS,
    replace(tokenizer.WORDS, ngrams=3, stop_words=("b",)),
    replace(tokenizer.WORDS, ngrams=2, ngram_words=11, character_ngrams=4, opening_words=6),
    replace(tokenizer.WORDS, ngrams=2, hash_bits=5),
]


@contextmanager
def in_stretches(size):
    with (
        patch.multiple(tokenizer, LONG_TEXT=size, CHUNK_CHARACTERS=size + 8),
        patch.object(long_texts, "STRETCH_BYTES", size),
    ):
        yield


def counts(terms):
    keys = terms.keys if terms.repeats is None else terms.keys.repeat(terms.repeats)
    return Counter(keys.tolist())


@given(
    st.lists(st.sampled_from([*"aAb  ,!免费İ\u0301\u200b", " " * 30, "ab ab ab "]), max_size=80).map("".join),
    st.sampled_from(ANALYZERS),
    st.integers(1, 30),
)
def test_the_terms_and_their_counts_are_the_same(text, analyzer, size):
    whole = analyzer.terms([text])

    with in_stretches(size):
        ((_, condensed),) = analyzer.chunks([text], {})

    assert counts(condensed) == counts(whole)
    assert set(condensed.keys.tolist()) == set(whole.keys.tolist())
    assert set(condensed.names(np.arange(len(condensed.keys)))) == set(whole.names(np.arange(len(whole.keys))))


@pytest.mark.parametrize("method", ["auto", "multinomial", "bernoulli", "logistic"])
def test_a_model_scores_and_explains_the_same(topics, method):
    texts, labels = topics(40)
    texts[3] = " ".join(topics(120, seed=1)[0])

    def answers():
        model = textnb.train(texts, labels, method=method, jobs=1)
        shares = {share.term: share.share for share in model.explain(texts[3], top=None).evidence}
        return model.classify(texts[:6]).log_odds, model.state.held_out.values, shares

    expected = answers()
    with in_stretches(2000):
        log_odds, held_out, shares = answers()

    np.testing.assert_allclose(log_odds, expected[0], rtol=1e-4)
    np.testing.assert_allclose(held_out, expected[1], rtol=1e-4, atol=1e-4)
    assert shares == pytest.approx(expected[2], abs=1e-4)

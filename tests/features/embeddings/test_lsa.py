import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from textnb.errors import InputError
from textnb.features.embeddings.lsa import LSA, leading_directions, needs_pairs
from textnb.features.text.tokenizer import Analyzer

TEXTS = ["the cat sat", "the cat and the dog", "a dog barks", "stocks fell", "stocks and bonds rose", "bonds fell"]


def test_directions_are_the_leading_singular_vectors():
    random = np.random.default_rng(0)
    matrix = random.normal(size=(80, 4)) * [9, 7, 5, 3] @ random.normal(size=(4, 50)) + random.normal(size=(80, 50))

    directions, strengths = leading_directions(csr_array(matrix, dtype=np.float32), 4)

    np.testing.assert_allclose(np.abs(np.linalg.svd(matrix)[2][:4] @ directions), np.eye(4), atol=1e-3)
    np.testing.assert_allclose(strengths, np.linalg.svd(matrix)[1][:4] ** 2, rtol=1e-3)


def test_at_full_rank_the_angles_between_texts_are_those_of_tf_idf():
    tfidf = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+").fit_transform(TEXTS).toarray()

    vectors = LSA.fit(TEXTS, {}, Analyzer()).embed(TEXTS, {})

    np.testing.assert_allclose(vectors @ vectors.T, tfidf @ tfidf.T, atol=2e-3)


def test_a_vector_is_the_sum_of_its_known_terms_parts():
    lsa = LSA.fit(TEXTS, {}, Analyzer())

    occurrences, parts = lsa.parts(terms := lsa.analyzer.terms(["Cat zzqx cat bonds"]))

    assert sorted(terms.names(occurrences)) == ["bonds", "cat"]
    np.testing.assert_allclose(parts.sum(axis=0), lsa.embed(["Cat zzqx cat bonds"], {})[0], atol=1e-6)


def test_a_text_with_no_known_term_is_zero():
    lsa = LSA.fit(TEXTS, {}, Analyzer())

    assert lsa.embed(["", "cat", "zzqx"], {}).any(axis=1).tolist() == [False, True, False]
    assert not lsa.embed([""], {}).any()
    assert len(lsa.embed([], {})) == 0


def test_texts_without_terms_are_refused():
    with pytest.raises(InputError, match="no terms"):
        LSA.fit(["", "..."], {}, Analyzer())


def test_only_words_that_documents_share_are_spelled():
    assert set(LSA.fit(TEXTS, {}, Analyzer()).spellings) == {"the", "cat", "and", "dog", "stocks", "fell", "bonds"}


def test_pairs_are_used_where_terms_are_characters():
    assert needs_pairs(["免费领取奖品", "좋은 영화"])
    assert not needs_pairs(TEXTS)

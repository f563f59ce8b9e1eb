import numpy as np
import pytest
from sklearn import clone
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline

from textnb import TextNBError, Tokenizer, Vectorizer


def assert_same(ours, theirs, texts):
    fitted, expected = ours.fit_transform(texts[:200]), theirs.fit_transform(texts[:200])
    order = np.argsort(ours.get_feature_names_out())

    assert fitted.format == "csr"
    assert ours.get_feature_names_out()[order].tolist() == theirs.get_feature_names_out().tolist()
    np.testing.assert_allclose(fitted.toarray()[:, order], expected.toarray())
    np.testing.assert_allclose(ours.transform(texts[200:]).toarray()[:, order], theirs.transform(texts[200:]).toarray())


@pytest.mark.parametrize("ngrams", [1, 3])
@pytest.mark.parametrize("binary", [False, True])
def test_counts_are_scikit_learns(news, ngrams, binary):
    theirs = CountVectorizer(tokenizer=Tokenizer(), token_pattern=None, ngram_range=(1, ngrams), binary=binary)

    assert_same(Vectorizer(ngrams=ngrams, binary=binary), theirs, [*news[0], ""])


@pytest.mark.parametrize("sublinear", [False, True])
def test_tf_idf_is_scikit_learns(news, sublinear):
    theirs = TfidfVectorizer(tokenizer=Tokenizer(), token_pattern=None, sublinear_tf=sublinear)

    assert_same(Vectorizer(tfidf=True, sublinear_tf=sublinear), theirs, ["", *news[0], ""])


def test_a_minimum_count_of_presence_is_a_minimum_of_documents(news):
    theirs = CountVectorizer(tokenizer=Tokenizer(), token_pattern=None, ngram_range=(1, 2), binary=True, min_df=3)

    assert_same(Vectorizer(ngrams=2, binary=True, min_count=3), theirs, news[0])


def test_max_features_keeps_the_commonest():
    assert sorted(Vectorizer(max_features=2).fit(["a a a b", "b c"]).get_feature_names_out()) == ["a", "b"]


def test_hashing_bounds_the_columns_and_loses_no_count(news):
    hashed = Vectorizer(ngrams=2, hash_bits=6).fit_transform(news[0])

    assert hashed.shape[1] == 64
    assert (hashed.sum(axis=1) == Vectorizer(ngrams=2).fit_transform(news[0]).sum(axis=1)).all()


def test_chinese_documents_share_features():
    assert Vectorizer().fit(["免费领取奖品"]).transform(["奖品"]).sum() == 2


def test_one_string_is_not_taken_for_a_list_of_letters():
    with pytest.raises(TextNBError, match="single string"):
        Vectorizer().fit("some text")


def test_pieces_are_scikit_learns_character_ngrams_within_words():
    texts, new = ["unhappy cats", "naïve naïvely banana", "ox"], ["happily bananas ox", ""]

    ours = Vectorizer(subwords=True).fit(texts)

    names = ours.get_feature_names_out()
    pieces = [name[1:-1].replace("<", " ").replace(">", " ") for name in names if name.startswith("[")]
    theirs = CountVectorizer(analyzer="char_wb", ngram_range=(4, 4))
    assert set(pieces) == set(theirs.fit(texts).vocabulary_) - {" ox "}
    expected = theirs.set_params(vocabulary=pieces).fit_transform(texts + new).toarray()
    np.testing.assert_array_equal(ours.transform(texts + new).toarray()[:, -len(pieces) :], expected)


@pytest.mark.parametrize("subwords", [True, None])
def test_pieces_are_pruned_with_the_terms(subwords):
    vectorizer = Vectorizer(subwords=subwords, min_count=2, tfidf=True)

    rows = vectorizer.fit_transform(["walked home", "walking home"])

    assert set(vectorizer.get_feature_names_out()) == {"home", "[<wal]", "[walk]", "[<hom]", "[home]", "[ome>]"}
    np.testing.assert_allclose(rows.toarray(), vectorizer.transform(["walked home", "walking home"]).toarray())


def test_set_output_gives_frames_with_the_callers_index():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"text": ["red fish", "blue fish"], "size": [1, 2]}, index=[7, 9])
    columns = ColumnTransformer([("words", Vectorizer(), "text"), ("tokens", Tokenizer(), "text")])

    result = clone(make_pipeline(columns).set_output(transform="pandas")).fit_transform(frame)

    assert result["words__red"].to_dict() == {7: 1, 9: 0}
    assert result["tokens__terms"].to_dict() == {7: ["red", "fish"], 9: ["blue", "fish"]}
    assert Tokenizer().set_output(transform="pandas")("red fish") == ["red", "fish"]

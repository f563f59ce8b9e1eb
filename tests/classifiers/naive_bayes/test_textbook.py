import numpy as np
import pytest
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline

import textnb
from textnb.engine.folds import Holdout
from textnb.engine.summary import PassPlan, summarize
from textnb.readers.from_python import as_dataset

VARIANTS = {"multinomial": "MultinomialNB", "bernoulli": "BernoulliNB", "complement": "ComplementNB"}


def theirs(method, alpha=1.0, **vectorizing):
    return make_pipeline(CountVectorizer(**vectorizing), getattr(naive_bayes, VARIANTS[method])(alpha=alpha))


@pytest.mark.parametrize("method", VARIANTS)
@pytest.mark.parametrize(("alpha", "ngrams", "classes"), [(1, 1, 2), (0.01, 2, 30)])
def test_posteriors_are_scikit_learns(topics, method, alpha, ngrams, classes):
    (texts, labels), (new, _) = topics(600, range(1, classes + 1)), topics(100, seed=1)
    priors = "uniform" if method == "complement" else None

    model = textnb.train(texts, labels, method=method, alpha=alpha, ngrams=ngrams, priors=priors)

    expected = theirs(method, alpha, ngram_range=(1, ngrams)).fit(texts, labels).predict_proba(new)
    np.testing.assert_allclose(model.predict_proba(new), expected, atol=1e-9)


@pytest.mark.parametrize("name", VARIANTS.values())
@pytest.mark.parametrize("dense", [False, True])
def test_estimators_agree_with_scikit_learn_on_the_same_matrix(topics, name, dense):
    texts, labels = topics(300, (1, 2, 5))
    counts, weights = textnb.Vectorizer(tfidf=True).fit_transform(texts), np.random.default_rng(0).random(200)
    counts = counts.toarray() if dense else counts
    ours = getattr(textnb, name)(alpha=0.3, fit_prior=name != "ComplementNB")

    ours.fit(counts[:200], labels[:200], weights)

    expected = (
        getattr(naive_bayes, name)(alpha=0.3).fit(counts[:200], labels[:200], weights).predict_proba(counts[200:])
    )
    np.testing.assert_allclose(ours.predict_proba(counts[200:]), expected, atol=1e-9)


def test_pruning_leaves_the_model_of_the_remaining_terms(topics):
    texts, labels = topics(300)

    model = textnb.train(texts, labels, method="bernoulli", min_count=3)

    expected = theirs("bernoulli", min_df=3).fit(texts, labels).predict_proba(texts)
    np.testing.assert_allclose(model.predict_proba(texts), expected, atol=1e-9)


def test_the_announced_accuracy_of_a_tiny_corpus_is_that_of_leaving_each_out(topics):
    texts, labels = topics(10, (1, 1), length=40)
    pipeline = make_pipeline(CountVectorizer(), naive_bayes.MultinomialNB(fit_prior=False))

    model = textnb.train(texts, labels, method="multinomial", priors="uniform")

    expected = np.mean(cross_val_predict(pipeline, texts, labels, cv=LeaveOneOut()) == np.array(labels))
    assert model.inspect()["held_out_accuracy"] == pytest.approx(expected)


@pytest.mark.parametrize("method", ["multinomial", "bernoulli", "complement"])
@pytest.mark.parametrize("settings", [{}, {"min_count": 3, "ngrams": 2}, {"max_features": 40}, {"hash_bits": 8}])
def test_held_out_scores_are_those_of_training_without_each_fold(topics, method, settings):
    texts, labels = topics(60)
    texts, labels = [*texts, *texts[:9], "", "unheard"], [*labels, *labels[:9], *labels[:2]]
    summary = summarize(PassPlan(None, None, True, ""), enumerate(as_dataset(texts, labels).parts())).in_order()
    sample, classifier = summary.sample, textnb.train(texts, labels, method=method, **settings).state.classifier

    held_out = classifier.held_out(sample, summary.copies, summary.class_counts)

    for rows, _ in Holdout.of(sample, summary.copies).folds(10):
        fold = sample.batch.take(rows)
        rest = [(text, label) for text, label in zip(texts, labels, strict=True) if text not in fold.texts]
        without = textnb.train(*zip(*rest, strict=True), method=method, **settings).state.classifier
        expected = without.score(fold)
        np.testing.assert_allclose(held_out.values[rows], expected.values, atol=1e-9)
        np.testing.assert_allclose(held_out.familiarity[rows], expected.familiarity, atol=1e-9)
        assert held_out.evidence[rows].tolist() == expected.evidence.tolist()


def test_very_many_classes_score_and_explain_as_scikit_learns(topics):
    texts, labels = topics(1500, (1,) * 500)
    model, pipeline = textnb.train(texts, labels, method="multinomial"), theirs("multinomial").fit(texts, labels)

    why = model.explain(texts[0], top=None)

    np.testing.assert_allclose(model.predict_proba(texts[:50]), pipeline.predict_proba(texts[:50]), atol=1e-9)
    assert sum(np.log(item.likelihood[why.label]) for item in why.evidence) == pytest.approx(
        pipeline[-1].feature_log_prob_[model.labels.index(why.label)] @ pipeline[0].transform(texts[:1]).toarray()[0]
    )


def test_log_odds_rank_rows_whose_probabilities_round_to_one():
    model = textnb.train(["prize prize", "meeting notes"], ["spam", "ham"], method="multinomial")

    result = model.classify(["prize " * 100, "prize " * 200])

    assert result.probability.tolist() == [1, 1]
    assert result.log_odds == pytest.approx([100 * np.log(3), 200 * np.log(3)])


@pytest.mark.parametrize("method", [*VARIANTS, "auto"])
def test_no_smoothing_gives_finite_probabilities(method):
    model = textnb.train(["prize", "lunch"], ["spam", "ham"], method=method, alpha=0, ngrams=1)

    assert model.predict_proba(["prize lunch"])[0] == pytest.approx([0.5, 0.5], abs=1e-4)


@pytest.mark.parametrize("method", [*VARIANTS, "auto", "logistic", "blend", "lda", "qda", "gaussian"])
@pytest.mark.parametrize("favoured", ["a", "b"])
def test_the_prior_decides_a_tie(method, favoured):
    texts = [f"{word} both {other}" for word in ("left", "right") for other in ("one", "two", "three", "four")]
    priors = {"a": 0.01, "b": 0.01, favoured: 0.99}

    model = textnb.train(texts, list("aaaabbbb"), method=method, priors=priors)

    assert model.predict(["both"]) == [favoured]


@pytest.mark.parametrize("method", [*VARIANTS, "auto"])
def test_a_document_with_nothing_known_gets_the_prior(method):
    model = textnb.train(["a b", "a c", "a d", "e f g h i"], [1, 1, 1, 2], method=method)

    result = model.classify(["", "zzqx", "b"])

    assert result.status == ["no-evidence", "no-evidence", "ok"]
    np.testing.assert_allclose(result.probabilities[:2], [[0.75, 0.25]] * 2)


@pytest.mark.parametrize("method", ["multinomial", "auto"])
def test_documents_with_no_words_at_all_still_make_a_model(method):
    assert textnb.train(["", "...", "-"], ["a", "b", "b"], method=method).predict(["word"]) == ["b"]


def test_calibration_mends_overconfidence(topics):
    (texts, labels), (new, truth) = topics(1500, length=6), topics(2000, seed=1, length=6)
    doubled = [[f"{text} {text} {text}" for text in group] for group in (texts, new)]

    def overconfidence(calibrate):
        result = textnb.train(doubled[0], labels, method="multinomial", calibrate=calibrate).classify(doubled[1])
        return result.probability.mean() - np.mean(np.array(result.labels) == truth)

    assert abs(overconfidence(True)) < 0.025 < 0.05 < overconfidence(False)

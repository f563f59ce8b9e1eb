import json
import zlib

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_wine

import textnb
from textnb.cli import main
from textnb.engine.sampling import Budget
from textnb.errors import InputError, ModelError, SettingError
from textnb.readers.from_python import as_batch

METHODS = ["lda", "qda", "gaussian", "centroid"]
X, Y = load_wine(return_X_y=True)
TOPICS = {"pets": "cat dog fur paw vet leash", "money": "bank loan stock bond rate tax", "food": "soup rice oven salt"}


def documents(count=60, seed=0):
    random = np.random.default_rng(seed)
    labels = [list(TOPICS)[n % 3] for n in range(count)]
    return [" ".join(random.choice(f"{TOPICS[label]} the a of".split(), 7)) for label in labels], labels


def table(rows=slice(None), missing=0.0):
    cells = np.where(np.random.default_rng(0).random(X.shape) < missing, None, X)
    columns = {"alcohol": cells[:, 0], "acid": cells[:, 1], "proline": cells[:, 12]}
    columns["shade"] = np.array(["pale", "mid", "dark"])[np.digitize(X[:, 9], [3.5, 6])]
    return {name: column[rows].tolist() for name, column in columns.items()}


def raw_scores(model, data):
    scores = model.predictor().scores(as_batch(data, columns=model.state.inputs.columns)).values
    return scores - scores[:, :1]


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.stdout


def confusion(folder, train, test, label, features, method, *policy):
    columns = "--label", label, "--features", features
    run("train", train, *columns, "--method", method, "--shrinkage", 0, "-o", folder / "m.tnb")
    rows = map(json.loads, run("classify", "-m", folder / "m.tnb", test, "--format", "jsonl", *policy).splitlines())
    truth = textnb.read(test, label=label, features="all").collect().labels
    names, (actual, said) = np.unique([truth, [row["label"] for row in rows]], return_inverse=True)
    return np.bincount(actual * len(names) + said, minlength=len(names) ** 2).reshape(len(names), -1)


@pytest.mark.parametrize(
    ("policy", "expected"),
    [([], [[9644, 23], [252, 81]]), (["--positive", "Yes", "--threshold", 0.2], [[9431, 236], [138, 195]])],
)
def test_the_textbooks_default_table(public_data, tmp_path, policy, expected):
    path = public_data / "tables" / "default.csv"

    assert confusion(tmp_path, path, path, "default", "balance,student", "lda", *policy).tolist() == expected


@pytest.mark.parametrize(
    ("method", "expected"),
    [("lda", [[35, 76], [35, 106]]), ("qda", [[30, 81], [20, 121]]), ("gaussian", [[29, 82], [20, 121]])],
)
def test_the_textbooks_stock_market_tables(public_data, tmp_path, method, expected):
    paths = [public_data / "tables" / f"smarket_{part}.csv" for part in ("train", "test")]

    assert confusion(tmp_path, *paths, "Direction", "Lag1,Lag2", method).tolist() == expected


@pytest.mark.parametrize(("method", "errors"), [("lda", 257), ("qda", 244)])
def test_the_textbooks_vowel_errors(public_data, tmp_path, method, errors):
    paths = [public_data / "tables" / f"vowel_{part}.csv" for part in ("train", "test")]

    assert 462 - confusion(tmp_path, *paths, "y", "all", method).trace() == errors


@pytest.mark.parametrize(
    ("method", "kind"), [("lda", textnb.LDA), ("qda", textnb.QDA), ("gaussian", textnb.GaussianNB)]
)
def test_no_shrinkage_gives_the_estimators_raw_posteriors(method, kind):
    model = textnb.train(X, Y, method=method, shrinkage=0)

    np.testing.assert_allclose(model.predict_proba(X), kind(0).fit(X, Y).predict_proba(X), atol=1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_text_is_classified_through_lsa_after_saving(method, tmp_path):
    textnb.train(*documents(), method=method).save(tmp_path / "m.tnb")
    model = textnb.load(tmp_path / "m.tnb")

    assert model.predict(["my dog saw the vet", "a loan from the bank", "rice soup"]) == ["pets", "money", "food"]
    assert list(model.classify(["", "zzqx", "cat"]).status) == ["no-evidence", "no-evidence", "ok"]
    assert model.inspect(top=1)["strongest_terms"]["pets"][0] in TOPICS["pets"].split()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("missing", [0, 0.1])
def test_learning_merging_and_forgetting_equal_retraining(method, missing):
    def trained(rows, **settings):
        return textnb.train(table(rows, missing), Y[rows], **(settings or {"method": method, "shrinkage": 0.1}))

    early, late, rows = slice(100), slice(100, None), table(missing=missing)  # The third class is only in `late`.
    whole = trained(slice(None))

    learned = trained(early).learn(table(late, missing), Y[late])
    merged = textnb.merge([trained(early, like=whole), trained(late, like=whole)])
    np.testing.assert_allclose(raw_scores(learned, rows), raw_scores(whole, rows), atol=1e-7)
    np.testing.assert_allclose(raw_scores(merged, rows), raw_scores(whole, rows), atol=1e-7)
    whole.forget(table(late, missing), Y[late])
    np.testing.assert_allclose(raw_scores(whole, rows), raw_scores(trained(early), rows), atol=1e-7)


def test_models_with_different_lsas_merge_only_when_trained_alike():
    first = textnb.train(*documents(), method="lda")

    with pytest.raises(ModelError, match="--like"):
        textnb.merge([first, textnb.train(*documents(seed=1), method="lda")])
    assert textnb.merge([first, textnb.train(*documents(seed=1), like=first)]).records == 120


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("size", [1e12, 1e30])
def test_forgetting_a_value_that_drowned_the_others_is_refused(method, size):
    wild = X[:1].copy()
    wild[0, 3] = size
    model = textnb.train(X, Y, method=method).learn(wild, [0])

    with pytest.raises(ModelError, match="cannot be restored"):
        model.forget(wild, [0])
    assert model.records == len(X) + 1


@pytest.mark.parametrize("method", METHODS)
def test_the_only_row_of_a_category_can_be_forgotten(method):
    rows = table()
    rows["shade"][0] = "green"
    model = textnb.train(rows, Y, method=method, shrinkage=0.1)

    model.forget({name: cells[:1] for name, cells in rows.items()}, Y[:1])

    retrained = textnb.train(table(slice(1, None)), Y[1:], method=method, shrinkage=0.1)
    np.testing.assert_allclose(raw_scores(model, table()), raw_scores(retrained, table()), atol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_data_too_large_to_hold_gives_the_same_moments(method, monkeypatch):
    held = textnb.train(table(missing=0.1), Y, method=method, shrinkage=0.1)
    monkeypatch.setattr("textnb.classifiers.dense.FITTING", Budget(rows=20, characters=1000))
    monkeypatch.setattr("textnb.engine.sampling._ROWS_SHARED_AMONG_CLASSES", 30)
    monkeypatch.setattr("textnb.data.datasets.PART_BYTES", 500)
    monkeypatch.setattr("textnb.stats.moment_counter._WAITING_CELLS", 100)

    streamed = textnb.train(table(missing=0.1), Y, method=method, shrinkage=0.1)

    np.testing.assert_allclose(raw_scores(streamed, table()), raw_scores(held, table()), atol=1e-7)


@pytest.mark.parametrize("method", ["lda", "qda", "logistic"])
def test_models_on_the_lsa_of_few_texts_know_how_often_they_are_right(method, topics):
    outcomes = []
    for seed in range(4):
        texts, labels = topics(1200, seed=seed, length=6)
        model = textnb.train(texts[:200], labels[:200], method=method, embed="lsa")
        result = model.classify(texts[200:])
        right = np.mean(np.equal(result.labels, labels[200:]))
        outcomes.append([right, model.inspect()["held_out_accuracy"], result.probability.mean()])

    right, announced, confidence = np.mean(outcomes, axis=0)

    assert announced == pytest.approx(right, abs=0.04)
    assert confidence == pytest.approx(right, abs=0.04)


@pytest.mark.parametrize("method", ["lda", "centroid"])
def test_a_small_class_is_not_held_to_be_further_away_for_its_noisy_mean(method):
    # Two classes lie equally far from the origin, in many dimensions.
    random, labels = np.random.default_rng(0), np.repeat([0, 1], [200, 8])
    rows = random.normal(size=(208, 200)) + np.where(labels, 0.3, -0.3)[:, None]

    model = textnb.train(rows, labels, method=method, calibrate=False)

    assert 0.2 < np.mean(model.predict(random.normal(size=(500, 200)), priors="uniform")) < 0.8


def test_the_order_of_the_records_does_not_matter():
    texts, labels = documents()

    forward, backward = textnb.train(texts, labels, method="qda"), textnb.train(texts[::-1], labels[::-1], method="qda")

    np.testing.assert_allclose(forward.predict_proba(texts), backward.predict_proba(texts), atol=1e-6)


@pytest.mark.parametrize("method", ["lda", "qda", "gaussian"])
def test_words_shares_are_all_of_the_difference_from_an_empty_text(method):
    texts, labels = documents()
    kept = [n for n, label in enumerate(labels) if label != "food"]
    model = textnb.train([texts[n] for n in kept], [labels[n] for n in kept], method=method, calibrate=False)

    explanation = model.explain("the cat zzqx dog", top=None)

    assert {item.term for item in explanation.evidence} == {"the", "cat", "dog"}
    difference = np.diff(raw_scores(model, ["", "the cat dog"])[:, 1]).item()
    assert sum(item.share for item in explanation.evidence) == pytest.approx(difference, rel=1e-3)


def test_an_explanation_names_the_cells_that_are_present():
    model = textnb.train(table(), Y, method="qda")

    explanation = model.explain({"alcohol": 14, "acid": None, "proline": 1200, "shade": "dark"})

    assert {item.term for item in explanation.evidence} == {"alcohol=14", "proline=1200", "shade=dark"}
    assert model.classify([{"alcohol": None, "acid": "", "proline": None, "shade": "new"}]).status[0] == "no-evidence"


def test_text_and_columns_are_used_together():
    texts, topics = documents(120)
    hours = [3 + 10 * (n // 3 % 2) + n % 5 for n in range(120)]
    labels = [f"{topic} {'late' if hour > 10 else 'early'}" for topic, hour in zip(topics, hours, strict=True)]

    model = textnb.train({"body": texts, "hour": hours}, labels, text="body", method="lda")

    assert model.predict({"body": ["cat fur", "cat fur"], "hour": [4, 15]}) == ["pets early", "pets late"]


def test_any_function_can_embed():
    def embed(texts):
        return [np.bincount([zlib.crc32(word.encode()) % 64 for word in t.split()], minlength=64) for t in texts]

    assert textnb.train(*documents(), method="lda", embed=embed).predict(["bank loan tax"]) == ["money"]


def test_a_hub_model_understands_words_it_was_not_trained_on(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTNB_CACHE", "off")
    try:
        textnb.train(*documents(), method="qda", embed="Xenova/all-MiniLM-L6-v2").save(tmp_path / "m.tnb")
    except ModelError as error:
        if "cannot get" not in str(error):
            raise
        pytest.skip("the Hugging Face hub cannot be reached")
    model = textnb.load(tmp_path / "m.tnb")

    assert model.predict(["my kitten purrs", "mortgage interest", "baking bread"]) == ["pets", "money", "food"]
    assert model.explain("and then my puppy").evidence[0].term == "puppy"
    assert model.classify([" "]).status[0] == "no-evidence"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shrinkage", [None, 0])
def test_a_class_of_one_row_and_a_constant_column_give_finite_probabilities(method, shrinkage):
    rows = np.column_stack([(X / X.std(axis=0))[[0, 1, 2, 70, 90, 91, 150], :7], np.ones(7)])

    model = textnb.train(rows, list("aaabbbc"), method=method, shrinkage=shrinkage)

    assert np.isfinite(model.predict_proba(rows + 0.1)).all()
    assert model.predict(rows[:6]) == list("aaabbb")


@pytest.mark.parametrize(
    ("data", "settings", "error", "cause"),
    [
        (X, {"shrinkage": 1.5}, SettingError, "from 0 to 1"),
        (X, {"embed": "lsa"}, SettingError, "already vectors"),
        (table(), {"dimensions": 5}, SettingError, "only to text"),
        (np.where(X > 1600, np.inf, X), {}, InputError, "size inf"),
        (np.ones((178, 6000)), {}, InputError, "past the limit"),
    ],
)
def test_what_cannot_work_is_refused_with_its_cause(data, settings, error, cause):
    with pytest.raises(error, match=cause):
        textnb.train(data, Y, method="qda", **settings)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [2, 4])
def test_a_few_texts_are_learned_without_false_certainty(method, count):
    texts, labels = ["good film", "bad film", "great fun", "awful bore"][:count], ["pos", "neg"] * (count // 2)

    model = textnb.train(texts, labels, method=method)

    assert model.predict(texts) == labels
    assert model.predict_proba(["good"]).max() < 0.999


def test_vectors_of_another_width_are_refused():
    with pytest.raises(InputError, match="12 dimensions, but the model's had 13"):
        textnb.train(X, Y, method="lda").predict(X[:, 1:])


@pytest.mark.parametrize("method", [*METHODS, "logistic", "knn"])
def test_a_column_of_names_changes_nothing(method):
    named = table() | {"name": [f"wine {number}" for number in range(len(Y))]}
    new = table() | {"name": ["unheard of"] * len(Y)}

    model = textnb.train(named, Y, method=method)

    expected = textnb.train(table(), Y, method=method).predict(table())
    assert np.mean(np.equal(model.predict(new), expected)) > 0.95
    assert "name=unheard of" not in [
        s.term for s in model.explain({k: v[0] for k, v in new.items()}).evidence if s.share
    ]
    with pytest.raises(InputError, match="hardly a value repeats"):
        textnb.train({"name": named["name"], "alias": named["name"]}, Y, method=method)


def test_a_category_is_rare_by_its_rows_not_its_distinct_rows():
    towns, labels = [f"town {n % 40}" for n in range(400)], [n % 2 for n in range(400)]

    assert textnb.train({"town": towns}, labels, method="lda").predict({"town": towns}) == labels


def test_a_wide_gap_is_integrated_out_as_if_its_columns_were_never_there():
    random, labels = np.random.default_rng(0), np.arange(600) % 2
    rows = random.normal(size=(600, 45)) + labels[:, None] / 3
    holed = rows[:6].copy()
    holed[::2, 5:], holed[1::2, :40] = np.nan, np.nan

    found = textnb.QDA(0).fit(rows, labels).predict_proba(holed)

    for part, kept in ((slice(0, 6, 2), slice(5)), (slice(1, 6, 2), slice(40, 45))):
        expected = textnb.QDA(0).fit(rows[:, kept], labels).predict_proba(rows[part, kept])
        np.testing.assert_allclose(found[part], expected, atol=1e-6)


@pytest.mark.parametrize("method", ["lda", "qda"])
def test_a_class_of_one_row_does_not_flatten_the_others_probabilities(method):
    rows = np.column_stack([(X / X.std(axis=0))[[0, 1, 2, 70, 71, 72, 150], :7], np.ones(7)])

    assert textnb.train(rows, list("aaabbbc"), method=method).predict(rows[:6]) == list("aaabbb")

import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn import metrics

import textnb
from textnb.errors import InputError


@pytest.fixture(scope="module")
def model(topics):
    return textnb.train(*topics(150), exact_labels=False)


@pytest.mark.parametrize("method", ["auto", "multinomial"])
@pytest.mark.parametrize("labels", [("ham", "spam"), ("c", "a", "b"), (10, 2, 1)])
def test_scores_agree_with_scikit_learn_ties_included(topics, method, labels):
    model = textnb.train(*topics(120, labels), method=method)
    texts, truth = topics(200, labels, words=1, seed=1)
    said, chances, order = model.predict(texts), model.predict_proba(texts).round(10), sorted(labels, key=str)

    results = textnb.evaluate(model, texts, truth)

    assert results["labels"] == list(map(str, order))
    assert results["confusion"] == metrics.confusion_matrix(truth, said, labels=order).tolist()
    assert results["accuracy"] == pytest.approx(metrics.accuracy_score(truth, said))
    assert results["macro_f1"] == pytest.approx(metrics.f1_score(truth, said, average="macro"))
    auc = metrics.roc_auc_score(truth, chances if len(labels) > 2 else chances[:, 1], multi_class="ovr")
    assert results["auc"] == pytest.approx(auc)


def test_python_and_the_command_line_give_the_same_plain_data(corpora, tmp_path, report):
    model = textnb.train(textnb.read(corpora / "spam/train.jsonl"))
    model.save(tmp_path / "m.tnb")
    test = corpora / "spam/test.jsonl"

    results = textnb.evaluate(model, textnb.read(test), positive="spam", threshold=0.2)

    assert results == report("-m", tmp_path / "m.tnb", test, "--positive", "spam", "--threshold", 0.2)
    assert results == json.loads(json.dumps(results, allow_nan=False))
    swept = next(row for row in results["thresholds"] if row["threshold"] == 0.2)
    assert swept["false_positive_rate"] == results["false_positive_rate"] == results["confusion"][0][1] / 30
    assert swept["false_negative_rate"] == results["false_negative_rate"] == results["confusion"][1][0] / 20


def test_other_spellings_are_the_same_class_and_new_labels_are_errors(model):
    a, b = "own0x1 own0x2 own0x3", "own1x1 own1x2 own1x3"

    results = textnb.evaluate(model, [a, a, b, b, a], ["A ", "a", "", "b", "ab"])

    assert results["labels"] == ["a", "ab", "b", "c"]
    assert results["confusion"] == [[2, 0, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0]]
    assert (results["documents"], results["accuracy"], results["unknown_labels"]) == (4, 0.75, ["ab"])
    assert "record 3" in results["notes"][-1]


@pytest.mark.parametrize(
    ("texts", "labels", "cause"),
    [(["x"], [0], "knows none"), ([], [], "no records"), ([], None, "no records")],
)
def test_data_that_cannot_measure_the_model_is_refused(model, texts, labels, cause):
    with pytest.raises(InputError, match=cause):
        textnb.evaluate(model, texts, labels)


def test_an_extra_decision_is_a_column_and_has_its_cost(model, topics):
    costs = {truth: {"review": 1, **{said: 8 * (said != truth) for said in "abc"}} for truth in "abc"}
    texts, truth = topics(90, words=4, seed=2)
    said = model.predict(texts, costs=costs)

    results = textnb.evaluate(model, texts, truth, costs=costs)

    assert results["decisions"] == ["a", "b", "c", "review"]
    assert sum(row[3] for row in results["confusion"]) == said.count("review") > 0
    assert results["cost"]["expected"] == pytest.approx(
        np.mean([costs[t][s] for t, s in zip(truth, said, strict=True)])
    )
    assert (results["cost"]["baseline"], results["cost"]["baseline_decision"]) == (1, "review")


def test_the_confidence_table_foretells_min_confidence(model, topics):
    texts, truth = topics(90, words=4, seed=2)

    results = textnb.evaluate(model, texts, truth, min_confidence=0.8, unfamiliar_rate=0)

    row, sure = next(row for row in results["confidence"] if row["threshold"] == 0.8), results["statuses"]["ok"]
    assert 0 < sure["documents"] == round(row["answered"] * 90) < 90
    assert sure["accuracy"] == pytest.approx(1 - row["error"])


def test_training_documents_among_the_test_data_are_counted_and_set_aside(model, topics):
    (old, old_labels), (new, new_labels) = topics(30), topics(60, words=3, seed=3)

    results = textnb.evaluate(model, old + new, old_labels + new_labels)

    assert results["seen_in_training"] == 30
    assert results["unseen_accuracy"] == pytest.approx(metrics.accuracy_score(new_labels, model.predict(new)))


def test_the_bayes_error_is_near_the_true_one():
    draw = np.random.default_rng(0)
    labels = draw.integers(2, size=4000)
    rows = draw.normal(size=(4000, 3)) + np.outer(labels, [2, 0, 0])

    results = textnb.evaluate(textnb.train(rows[:2000], labels[:2000], method="lda"), rows[2000:], labels[2000:])

    assert results["bayes_error"] == pytest.approx(0.1587, abs=0.02)  # the normal tail beyond one deviation


def test_workers_change_nothing_and_mistakes_keep_their_numbers(model, topics, saved):
    texts, truth = topics(700, words=6, seed=4)
    texts[650], truth[650] = " ".join(f"own0x{n}" for n in range(30)), "b"
    data = textnb.read(saved(text=[text + " " * 10_000 for text in texts], label=truth))

    results = textnb.evaluate(model, data, jobs=2)

    assert results == textnb.evaluate(model, data, jobs=1)
    worst = results["mistakes"][0]
    assert (worst["id"], worst["label"], worst["decision"]) == ("651", "b", "a")
    assert all(item["term"].startswith("own0") and item["share"] > 0 for item in worst["evidence"])


def test_multi_label_scores_agree_with_scikit_learn(topics):
    def tagged(seed):
        (first, a), (second, b) = topics(120, seed=seed), topics(120, ("a", "b"), signal=0.2, seed=seed + 1)
        return list(map(" ".join, zip(first, second, strict=True))), [
            sorted({*pair}) for pair in zip(a, b, strict=True)
        ]

    model, (texts, truth) = textnb.train(*tagged(0), multi_label=True), tagged(5)
    tables = [[[label in tags for label in "abc"] for tags in column] for column in (truth, model.predict(texts))]

    results = textnb.evaluate(model, texts, truth)

    for average in ("micro", "macro"):
        assert results[f"{average}_f1"] == pytest.approx(metrics.f1_score(*tables, average=average))
    assert results["accuracy"] == pytest.approx(metrics.accuracy_score(*tables))
    assert results["auc"] == pytest.approx(metrics.roc_auc_score(tables[0], model.predict_proba(texts)))
    assert results["seen_in_training"] == 0 < textnb.evaluate(model, *tagged(0))["seen_in_training"]
    assert results["mistakes"]
    assert all(row["decision"] not in row["label"] for row in results["mistakes"])


def test_the_default_table_reads_as_in_the_textbook(public_data, tmp_path, run):
    table, path = public_data / "tables/default.csv", tmp_path / "m.tnb"
    run(
        "train",
        table,
        "-o",
        path,
        *["--label", "default", "--features", "balance,student", "--method", "lda", "--shrinkage", 0],
    )

    opening = " ".join(run("report", "-m", path, table).stdout.split())

    assert "error is 2.75%, against 3.33%" in opening
    assert "misses 75.7%" in opening
    assert "threshold of 0.2 would make these 41.4% and 2.44%" in opening


def test_evaluate_loads_nothing_that_only_the_page_needs():
    probe = "import sys, textnb; textnb.evaluate; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()

    assert not {"leather", "jinja2"} & set(loaded)

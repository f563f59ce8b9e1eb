import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from selectolax.lexbor import LexborHTMLParser

import textnb
from textnb.errors import InputError, SettingError
from textnb.report.monitor.mix import _chi_squared_tail

LABELS = ("a", "b", "c")


@pytest.fixture(scope="module")
def model(topics):
    return textnb.train(*topics(1500, signal=0.2))


@pytest.fixture
def model_file(model, tmp_path):
    model.save(tmp_path / "m.tnb")
    return tmp_path / "m.tnb"


def fired(results):
    return {test["test"] for test in results["drift_tests"] if test["changed"]}


def test_data_like_the_training_data_has_not_drifted(model, topics):
    reports = [textnb.evaluate(model, topics(600, signal=0.2, seed=seed)[0]) for seed in range(1, 11)]

    assert [report["drift"] for report in reports] == [False] * 10
    assert reports[0]["findings"][0].startswith("No drift.")
    assert reports[0]["new_terms"] == reports[0]["risen_terms"] == []


def test_a_new_class_is_drift_and_its_words_are_named(model, topics):
    texts, labels = topics(1000, "abcde", signal=0.2, seed=1)
    texts = [text for text, label in zip(texts, labels, strict=True) if label != "e"]

    results = textnb.evaluate(model, texts)

    assert results["drift"] is True
    assert "confidence" in fired(results)
    assert results["findings"][0].startswith("Drift.")
    assert len(results["new_terms"]) == 20
    assert all(term.startswith("own3x") for term in results["new_terms"])


@pytest.mark.parametrize("method", ["auto", "multinomial", "bernoulli", "logistic", "blend"])
def test_a_term_that_has_risen_is_given_with_both_shares(topics, method):
    old, labels = topics(600)
    new, _ = topics(600, seed=1)
    model = textnb.train([text + " outage" * (n < 12) for n, text in enumerate(old)], labels, method=method)

    results = textnb.evaluate(model, [text + " outage" * (n < 150) for n, text in enumerate(new)])

    assert results["risen_terms"] == ["outage"]
    assert results["term_shares"]["outage"] == pytest.approx({"share": 0.25, "training_share": 0.02}, rel=0.1)
    assert "terms" in fired(results)


def test_shares_follow_a_changed_mix_more_closely_than_counting(model, topics):
    texts, labels = topics(3000, signal=0.2, words=6, seed=2)
    feed = [text for n, (text, label) in enumerate(zip(texts, labels, strict=True)) if label == "a" or n < 300]
    model = textnb.train(*topics(3000, signal=0.2, words=6))

    results = textnb.evaluate(model, feed)

    share = results["shares"]["a"]
    counted = results["classes"]["a"]["decisions"] / len(feed)
    assert share["low"] < 1000 / 1200 < share["high"]
    assert abs(share["estimate"] - 1000 / 1200) < abs(counted - 1000 / 1200) / 2
    assert results["classes"]["a"]["changed"]
    assert "mix" in fired(results)
    assert any(sentence.startswith("“a” is about") for sentence in results["findings"])


def test_foreign_records_do_not_swell_a_class(model, topics):
    texts = topics(900, signal=0.2, seed=1)[0] + [f"own0x1 jazz trumpet solo of the night n{n}" for n in range(300)]

    results = textnb.evaluate(model, texts)

    assert results["shares_of_familiar"]
    assert results["unfamiliar_share"] == pytest.approx(0.25, abs=0.02)
    assert results["shares"]["a"]["estimate"] == pytest.approx(1 / 3, abs=0.03)


def test_the_counts_are_those_of_classify_whatever_the_workers(model, topics, saved):
    texts = [text + " " * 10_000 for text in topics(700, "abcd", signal=0.2, seed=3)[0]] + ["zebra"]
    data = textnb.read(saved(text=texts), labels="optional")
    predictions = model.classify(texts, min_confidence=0.8)

    results = textnb.evaluate(model, data, jobs=2, min_confidence=0.8)

    assert results == textnb.evaluate(model, data, jobs=1, min_confidence=0.8)
    assert {name: row["documents"] for name, row in results["statuses"].items()} == {
        name: predictions.status.count(name) for name in ("ok", "unsure", "no-evidence", "unfamiliar")
    }
    assert results["mean_confidence"] == pytest.approx(predictions.probability.mean())
    assert results["unfamiliar_share"] == pytest.approx((predictions.unfamiliar | ~predictions.evidence).mean())
    for example in results["unfamiliar_examples"]:
        assert example["text"] == texts[int(example["id"]) - 1].strip()


@pytest.mark.parametrize("columns", [{}, {"label": [""] * 90}, {"region": ["north", "south"] * 45}])
def test_a_file_with_no_labels_of_the_models_is_a_feed(model_file, topics, saved, run, tmp_path, columns):
    path = saved(text=topics(90, seed=1)[0], **columns)

    results = json.loads(run("report", "-m", model_file, path, "--format", "json").stdout)
    shown = run("report", "-m", model_file, path, "--html", tmp_path / "r.html").stdout

    assert set(results["shares"]["a"]) == {"estimate", "low", "high"}
    assert results["accuracy"] is None
    for view in (shown, LexborHTMLParser((tmp_path / "r.html").read_text()).body.text()):
        assert "Class shares" in view
        assert results["findings"][0][:40] in view


@pytest.mark.parametrize("labelled", [False, True])
def test_a_pipe_is_read_once_and_whole_whether_or_not_its_labels_are_blank(model_file, topics, run, labelled):
    texts, labels = topics(300, seed=1)
    rows = "".join(f"{text}{' ' * 10_000},{label * labelled}\n" for text, label in zip(texts, labels, strict=True))

    results = json.loads(run("report", "-m", model_file, "-", "--format", "json", input="text,label\n" + rows).stdout)

    assert (results["documents"], "drift" in results) == (300, not labelled)


def test_a_column_of_labels_that_the_model_lacks_is_still_an_error(model_file, saved, run):
    path = saved(text=["own0x1", "own1x1"], label=["x", "y"], kind=["p", "q"])

    assert "knows none" in run("report", "-m", model_file, path, code=1).stderr
    assert "knows none" in run("report", "-m", model_file, path, "--label", "kind", code=1).stderr


def test_a_table_has_drifted_when_a_column_has_moved():
    draw = np.random.default_rng(0)

    def table(count, shift=0):
        labels = draw.integers(2, size=count)
        return {"x": draw.normal(labels * 2 + shift), "y": draw.normal(size=count)}, labels

    model = textnb.train(*table(2000), method="lda")

    assert textnb.evaluate(model, table(1000)[0])["drift"] is False
    assert textnb.evaluate(model, table(1000, shift=1)[0])["drift"] is True


def test_a_multi_label_model_gives_each_labels_share(topics):
    def tagged(seed):
        (first, a), (second, b) = topics(600, signal=0.5, seed=seed), topics(600, "ab", signal=0.5, seed=seed + 1)
        return list(map(" ".join, zip(first, second, strict=True))), [
            sorted({*pair}) for pair in zip(a, b, strict=True)
        ]

    results = textnb.evaluate(textnb.train(*tagged(0), multi_label=True), tagged(5)[0])

    assert results["drift"] is False
    assert {label: row["estimate"] for label, row in results["shares"].items()} == pytest.approx(
        {"a": 2 / 3, "b": 2 / 3, "c": 1 / 3}, abs=0.03
    )


def test_a_model_with_no_labelled_records_still_sees_foreign_ones(topics):
    described = {label: f"own{number}x1 own{number}x2 own{number}x3" for number, label in enumerate(LABELS)}
    model = textnb.train(unlabelled=topics(900, signal=0.5)[0], describe=described)
    usual = topics(400, signal=0.5, seed=1)[0]

    assert textnb.evaluate(model, usual)["drift"] is False
    assert "familiarity" in fired(textnb.evaluate(model, usual + [f"any1 x{n} y{n} z{n}" for n in range(100)]))


def test_a_released_model_gets_a_verdict_without_familiarity(tmp_path):
    model = textnb.load(shutil.copy(Path(__file__).parent.parent / "models/format-1/text-auto.tnb", tmp_path))

    results = textnb.evaluate(model, [f"jazz trumpet solo number{n} of the night" for n in range(200)])

    assert results["drift"] is True
    assert {"jazz", "trumpet"} <= set(results["new_terms"])
    assert len(results["unfamiliar_examples"]) == 10


@pytest.mark.parametrize(("statistic", "freedom"), [(9, 1), (14, 3), (110, 76)])
def test_the_chi_squared_tail_is_near_scipys(statistic, freedom):
    assert _chi_squared_tail(statistic, freedom) == pytest.approx(stats.chi2.sf(statistic, freedom), rel=0.1)


def test_two_models_are_compared_record_by_record(model, topics, saved, tmp_path, report):
    old = textnb.train(*topics(30, signal=0.2, seed=9))
    for folder, each in (("old", old), ("new", model)):
        (tmp_path / folder).mkdir()
        each.save(tmp_path / folder / "m.tnb")
    texts, labels = topics(300, signal=0.2, seed=1)
    before, after = np.array(old.predict(texts)), np.array(model.predict(texts))
    fixed, broken = ((after == labels) & (before != labels)).sum(), ((after != labels) & (before == labels)).sum()
    models = "-m", tmp_path / "old/m.tnb", "-m", tmp_path / "new/m.tnb"

    results = report(*models, saved(text=texts, label=labels))

    changed = {int(row["id"]) - 1: (row["old"], row["new"]) for row in results["changed"]}
    assert changed == {at: (before[at], after[at]) for at in (before != after).nonzero()[0]}
    assert (results["changes"]["fixed"], results["changes"]["broken"]) == (fixed, broken)
    rows = [(row["method"], row["accuracy"], row["clearly_worse"]) for row in results["comparison"]]
    assert rows == [("old/m.tnb", (before == labels).mean(), True), ("new/m.tnb", (after == labels).mean(), False)]
    assert results["accuracy"] == (after == labels).mean()
    assert len(report(*models, saved(text=texts))["changed"]) == len(changed)


def test_a_model_does_not_differ_from_itself_and_three_are_refused(model, topics):
    results = textnb.make_report(*topics(60, seed=1), model=[model, model])

    assert results["changed"] == []
    assert [row["p_value"] for row in results["comparison"]] == [1, 1]
    with pytest.raises(SettingError, match="an old one and a new one"):
        textnb.make_report(*topics(60), model=[model] * 3)


@pytest.mark.parametrize("with_model", [True, False])
def test_slices_have_their_own_scores_and_the_weak_one_is_named(model, model_file, topics, saved, run, with_model):
    (easy, easy_labels), (hard, hard_labels) = topics(240, signal=0.6, seed=1), topics(60, signal=0, seed=2)
    path = saved(text=easy + hard, label=easy_labels + hard_labels, Sales_Region=["north", ""] * 120 + ["south"] * 60)
    call = "report", path, "--by", "sales region", *["-m", model_file] * with_model

    results = json.loads(run(*call, "--format", "json").stdout)

    slices = results["slices"]
    assert {value: (row["documents"], row["clearly_worse"]) for value, row in slices.items()} == {
        "(blank)": (120, False),
        "north": (120, False),
        "south": (60, True),
    }
    assert sum(row["accuracy"] * row["documents"] for row in slices.values()) == pytest.approx(
        300 * results["accuracy"]
    )
    assert not with_model or slices["south"]["accuracy"] == model.score(hard, hard_labels)
    assert "clearly worse where “sales region” is “south”" in " ".join(run(*call).stdout.split())


def test_slices_come_from_a_tables_column_or_a_list_with_or_without_labels(model, topics):
    texts, labels = topics(60, seed=1)
    weeks = [1, 2, 2] * 20

    from_table = textnb.evaluate(model, {"text": texts, "label": labels, "week": weeks}, "label", by="week")
    unlabelled = textnb.evaluate(model, texts, by=weeks)

    assert from_table["slices"] == textnb.evaluate(model, texts, labels, by=weeks)["slices"]
    assert unlabelled["slices"]["1"]["commonest_decision"] == "a"
    assert unlabelled["slices"]["2"]["documents"] == 40
    with pytest.raises(InputError, match="no column 'month'"):
        textnb.evaluate(model, {"text": texts}, labels, by="month")

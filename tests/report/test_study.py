import gzip
import json
import math
import random

import numpy as np
import pytest


def with_wrong_labels(labels, seed):
    draw = random.Random(seed)
    changed = set(draw.sample(range(len(labels)), len(labels) // 20))
    wrong = [draw.choice(sorted(set(labels) - {y})) if row in changed else y for row, y in enumerate(labels)]
    return wrong, {str(row + 1) for row in changed}


def test_changed_labels_lead_the_suspects_with_the_right_suggestion(topics, saved, report):
    texts, labels = topics(400, signal=0.5)
    wrong, changed = with_wrong_labels(labels, 0)

    suspects = report(saved(text=texts, label=wrong))["suspect_labels"]

    assert len({row["id"] for row in suspects[:20]} & changed) >= 18
    for row in suspects[:10]:
        at = int(row["id"]) - 1
        assert (row["label"], row["suggested"], row["text"]) == (wrong[at], labels[at], texts[at])


def test_changed_labels_are_found_in_real_news(public_data, saved, report):
    with gzip.open(public_data / "text/bbc_news/train.jsonl.gz") as file:
        records = list(map(json.loads, file))
    wrong, changed = with_wrong_labels([record["label"] for record in records], 7)

    suspects = report(saved(text=[record["text"] for record in records], label=wrong))["suspect_labels"]

    found = {row["id"] for row in suspects} & changed
    assert len(found) >= max(0.85 * len(changed), 0.85 * len(suspects))


@pytest.mark.parametrize("ending", ["", " sent from my phone"])
def test_copies_cannot_make_noise_look_learnable(topics, saved, report, ending):
    texts, labels = topics(150, ("a", "b"), signal=0, words=40)

    results = report(saved(text=texts + [text + ending for text in texts], label=labels * 2))

    assert results["accuracy"] < 0.62
    assert results["accuracy_interval"][1] - results["accuracy_interval"][0] > 0.15  # as for 150 records, not 300
    assert (results["duplicates"], results["near_duplicates"]) == ((0, 150) if ending else (150, 0))


def test_a_shared_footer_does_not_put_a_class_in_one_fold(topics, saved, report):
    texts, labels = topics(60, signal=1, words=5)
    footers = {label: " ".join(f"{label}{n}" for n in range(80)) for label in labels}

    results = report(saved(text=[f"{t} {footers[y]}" for t, y in zip(texts, labels, strict=True)], label=labels))

    assert (results["accuracy"], results["templated"]) == (1, 60)


def test_conflicting_copies_come_first_and_ids_count_skipped_records(topics, saved, report):
    texts, labels = topics(30)

    results = report(saved(text=["x", *texts, texts[0], texts[0], texts[1], "?!", " "], label=["", *labels, *"aacaa"]))

    groups = [(group["ids"], group["labels"]) for group in results["duplicate_groups"]]
    assert groups == [(["3", "34"], ["b", "c"]), (["2", "32", "33"], ["a"])]
    assert (results["duplicates"], results["conflicting_duplicates"], results["empty_ids"]) == (3, 1, ["36"])


def test_a_leaked_term_is_named_with_what_it_is_worth(topics, saved, report):
    texts, labels = topics(200, ("a", "b"), signal=0)

    results = report(
        saved(text=[t + " reuters" * (y == "b") for t, y in zip(texts, labels, strict=True)], label=labels)
    )

    assert results["giveaways"] == [{"term": "reuters", "label": "b", "coverage": 1, "elsewhere": 0, "decisive": True}]
    assert results["without_giveaways"]["accuracy_change"] < -0.3
    assert "reuters" in results["findings"][1]


def test_distinctive_terms_have_the_z_score_of_the_formula(saved, report):
    texts = ["the cat a1", "the cat a2", "the cat cat a3", "the dog b1", "the dog cat"]
    prior, total, inside, outside = 4, 15, 3, 1  # documents with "cat"; the classes have 9 and 6 terms in all
    ratio = math.log((inside + prior) / (9 + total + 1 - inside - prior))
    ratio -= math.log((outside + prior) / (6 + total + 1 - outside - prior))

    results = report(saved(text=texts, label=list("aaabb")))

    z = ratio / math.sqrt(1 / (inside + prior) + 1 / (outside + prior))
    assert results["distinctive_terms"]["a"] == [{"term": "cat", "z": pytest.approx(z), "documents": 3}]
    assert (results["vocabulary"], results["tokens_in_one_document"]) == (7, 4)


def test_korean_terms_are_shown_whole(saved, report):
    texts = [f"{word} {n}" for n in range(12) for word in ("쓰레기", "최고")]

    terms = report(saved(text=texts, label=["부정", "긍정"] * 12))["distinctive_terms"]

    assert {label: [row["term"] for row in rows] for label, rows in terms.items()} == {
        "긍정": ["최고"],
        "부정": ["쓰레기"],
    }


def test_neither_order_nor_workers_change_the_scores(topics, saved, report):
    texts, labels = topics(1000, signal=0.15)

    forward = report(saved(text=texts, label=labels), "--jobs", 1)
    backward = report(saved(text=texts[::-1], label=labels[::-1]), "--jobs", 2)

    for key in ("confusion", "learning_curve", "distinctive_terms"):
        assert forward[key] == backward[key]
    assert forward["auc"] == pytest.approx(backward["auc"])
    sizes = [row["documents"] for row in forward["learning_curve"]]
    assert sizes == pytest.approx([50, 100, 200, 400, 800], abs=3)


@pytest.mark.parametrize(("signal", "helps"), [(0.25, True), (1, False), (0, False)])
def test_more_labels_help_unless_all_or_nothing_is_learned(topics, saved, report, signal, helps):
    texts, labels = topics(240, "abcdef", signal=signal)

    assert report(saved(text=texts, label=labels), "--no-subwords")["more_labels_would_help"] is helps


def test_equal_rows_of_a_table_are_separate_observations(saved, report):
    draw = np.random.default_rng(0)
    cause, other = draw.integers(2, size=(2, 600))
    labels = np.where(draw.random(600) < 0.9, cause, 1 - cause)
    path = saved(cause=cause.tolist(), other=other.tolist(), leak=labels.tolist(), label=labels.tolist())

    results = report(path, "--features", "cause,other", "--method", "categorical")

    assert results["accuracy"] == pytest.approx(np.mean(labels == cause))
    leaky = report(path, "--features", "all", "--method", "categorical")
    assert [column["name"] for column in leaky["columns"] if column["gives_label_away"]] == ["leak"]


def test_compared_methods_score_as_each_does_alone(topics, saved, report):
    texts, labels = topics(90, signal=0.2)
    path = saved(text=texts, label=labels)

    rows = report(path, "--compare", "multinomial,lda", "--alpha", 0.1)["comparison"]

    assert [row["method"] for row in rows] == ["multinomial", "lda"]
    assert rows[0]["auc"] == report(path, "--method", "multinomial", "--alpha", 0.1)["auc"]
    assert rows[1]["auc"] == report(path, "--method", "lda")["auc"] != rows[0]["auc"]
    assert all(row["model_bytes"] > 1000 and row["train_seconds"] > 0 for row in rows)


def test_without_labels_the_corpus_is_still_described(tmp_path, report):
    (path := tmp_path / "lines.txt").write_text("one two\none three four\none two\n")

    results = report(path)

    assert (results["documents"], results["labels"], results["accuracy"]) == (3, [], None)
    assert (results["duplicates"], results["vocabulary"], results["common_terms"][0]) == (1, 4, "one")


@pytest.mark.parametrize(
    "policy", [[], ["--positive", "rare", "--threshold", 0.5], ["--priors", "a=0.4,b=0.4,rare=0.2"]]
)
def test_a_class_of_one_is_never_right_and_is_not_called_mislabelled(topics, saved, report, policy):
    texts, labels = topics(40, ("a", "b"), signal=0.9)

    results = report(saved(text=[*texts, "own0x1 own0x2"], label=[*labels, "rare"]), *policy)

    assert (results["untestable_labels"], results["classes"]["rare"]["recall"]) == (["rare"], 0)
    assert "rare" not in [row["label"] for row in results["suspect_labels"]]


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        (["--compare", "auto,svm"], 2, "no method 'svm'"),
        (["--compare", "auto,multinomial", "--shrinkage", 0], 2, "--shrinkage"),
        (["--positive", "z", "--threshold", 0.5], 2, "no label 'z'"),
        (["--label", "key"], 1, "ids"),
    ],
)
def test_a_wrong_call_is_refused_with_its_cause(topics, saved, run, options, code, cause):
    texts, labels = topics(30)

    result = run(
        "report",
        saved(text=texts, label=labels, key=list(range(30))),
        "--text",
        "text",
        *options,
        code=code,
    )

    assert cause in result.stderr


def test_training_options_clash_with_a_model_unless_it_is_only_the_environments(corpora, tmp_path, run):
    data, model = corpora / "news/test.csv", tmp_path / "m.tnb"
    run("train", data, "-o", model)

    assert "--folds" in run("report", data, "-m", model, "--folds", 2, code=2).stderr
    assert "2-fold" in run("report", data, "--folds", 2, env={"TEXTNB_MODEL": str(model)}).stdout
    assert "overwritten" in run("report", data, "-m", model, "--html", model, code=2).stderr


def test_a_curve_that_only_climbs_to_the_baseline_promises_nothing(topics, saved, report, monkeypatch):
    texts, labels = topics(240, "ab")

    def probed(experiment, outcomes):
        return np.arange(384) < outcomes[0].trained_on

    monkeypatch.setattr("textnb.report.measure.validation._probed_hits", probed)
    results = report(saved(text=texts, label=labels))

    assert [row["accuracy"] for row in results["learning_curve"][-2:]] == pytest.approx([0.25, 0.5], abs=0.02)
    assert results["more_labels_would_help"] is False


@pytest.mark.parametrize("row", range(5))
def test_a_category_that_some_folds_lack_does_not_stop_the_report(saved, report, row):
    stars, size = [str(1 + n % 5) for n in range(80)], [n % 5 + n / 100 for n in range(80)]
    stars[row] = "unrated"
    path = saved(stars=stars, size=size, label=["good" if n % 5 > 2 else "bad" for n in range(80)])

    assert report(path, "--features", "all", "--method", "lda")["accuracy"] > 0.9


def test_a_share_too_small_to_train_on_is_left_off_the_learning_curve(saved, report):
    path = saved(town=[f"t{n % 60}" for n in range(600)], label=list("ab") * 300)

    curve = report(path, "--features", "all", "--method", "lda")["learning_curve"]

    # In the smaller shares no town has the five rows that a column of its own takes.
    assert [step["documents"] for step in curve][-2:] == [240, 480]
    assert len(curve) < 5

import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score

import textnb
from textnb.classifiers.naive_bayes.one_vs_rest_formula import one_against_rest, sum_up
from textnb.decide.multilabel.stacking import fit_tags
from textnb.decide.scores import sigmoid
from textnb.errors import InputError, ModelError, SettingError
from textnb.stats.sparse_counts import SparseCounts

every_method = pytest.mark.parametrize("method", ["auto", "logistic", "blend"])
SHARES = {"grain": 0.35, "oil": 0.25, "ship": 0.15, "tin": 0.04}
TEXTS = ["wheat and corn", "corn prices", "oil prices", "oil and wheat", "nothing here"]
TAGS = [["grain", "wheat"], ["grain"], ["oil"], ["oil", "wheat"], []]
records = st.lists(
    st.tuples(
        st.lists(st.sampled_from("abcde"), max_size=4).map(" ".join), st.lists(st.sampled_from("xyz"), max_size=3)
    ),
    min_size=1,
    max_size=5,
)


def tagged(count, seed=0):
    """Each tag brings a few of its own words, which also turn up by chance."""
    random, texts, tags = np.random.default_rng(seed), [], []
    for _ in range(count):
        tags.append([tag for tag, share in SHARES.items() if random.random() < share])
        words = [f"{tag}{number}" for tag in tags[-1] for number in random.integers(8, size=1 + random.poisson(2))]
        words += [f"{tag}{random.integers(8)}" for tag in SHARES if random.random() < 0.1]
        texts.append(" ".join(random.permutation([*words, *(f"w{n}" for n in random.integers(200, size=8))])))
    return texts, tags


def matrix(tags):
    return np.array([[tag in row for tag in SHARES] for row in tags])


def trained(pairs):
    return textnb.train(*zip(*pairs, strict=True), multi_label=True)


def counts(model):
    state = model.state
    tallies = state.ledger, state.classifier.statistic.tally
    return model.records, model.label_counts, [(tally.cells.tolist(), tally.counts.tolist()) for tally in tallies]


@every_method
def test_it_tags_well_knows_how_well_and_is_calibrated(method, tmp_path):
    textnb.train(*tagged(1200), multi_label=True, method=method).save(tmp_path / "m.tnb")
    model, (texts, tags) = textnb.load(tmp_path / "m.tnb"), tagged(2000, seed=1)

    predicted, probabilities = matrix(model.predict(texts)), model.predict_proba(texts)

    assert model.labels == list(SHARES)
    assert f1_score(matrix(tags), predicted, average="macro") > 0.75
    micro = f1_score(matrix(tags), predicted, average="micro")
    assert model.inspect()["held_out_micro_f1"] == pytest.approx(micro, abs=0.03)
    np.testing.assert_allclose(probabilities.mean(axis=0), matrix(tags).mean(axis=0), atol=0.025)
    assert matrix(tags)[probabilities > 0.5].mean() == pytest.approx(
        probabilities[probabilities > 0.5].mean(), abs=0.04
    )


@every_method
def test_the_order_of_rows_and_of_tags_changes_nothing(method):
    texts, tags = tagged(200)

    forward = textnb.train(texts, tags, multi_label=True, method=method)
    backward = textnb.train(texts[::-1], [row[::-1] for row in tags[::-1]], multi_label=True, method=method)

    np.testing.assert_array_equal(forward.predict_proba(texts), backward.predict_proba(texts))


@every_method
@pytest.mark.parametrize(
    "tags", [[["a"], []], [["a"], ["a"]], [["a", "b"], ["b"]], [[1, 2], np.array([3])], ["a", None]]
)
def test_two_records_give_finite_probabilities(method, tags):
    model = textnb.train(["one word", "another word"], tags, multi_label=True, method=method)

    probabilities = model.predict_proba(["one", "word", ""])

    assert model.records == 2
    assert ((probabilities > 0) & (probabilities < 1)).all()
    assert model.predict([]) == []


@every_method
def test_vectors_and_tables_can_be_tagged(method):
    vectors = np.random.default_rng(0).normal(size=(300, 2))
    tags = [[name for name, value in zip(("east", "north"), row, strict=True) if value > 0] for row in vectors]

    for data in (vectors, {"x": vectors[:, 0], "y": vectors[:, 1]}):
        model = textnb.train(data, tags, multi_label=True, method=method)
        assert model.predict(np.array([[2, 1], [-1, 1], [-1, -1]])) == [["east", "north"], ["north"], []]


def test_one_against_rest_is_the_smoothed_ratio_of_rates():
    table = np.array([[9.0, 6, 1], [5, 0, 5], [4, 1, 0], [2, 0, 0]])  # every record, then two labels
    terms, classes = table.nonzero()
    cells = SparseCounts(terms.searchsorted(np.arange(5)), classes, table[terms, classes], 3)

    weights = one_against_rest(cells, sum_up(cells), alpha=0.5).of(np.arange(1, 5))

    floor, rest = 0.5 * np.median(cells.values) / 20, table[:, :1] - table[:, 1:]
    ratios = np.log((table[:, 1:] / table[:, 1:].sum(axis=0) + floor) / (rest / rest.sum(axis=0) + floor))
    ratios[table[:, 1:] == 0] = -np.log1p(table[:, :1] / 20 / floor).repeat(2, axis=1)[table[:, 1:] == 0]
    telling = (
        np.array([6 / 9 - 7 / 20, 1 - 6 / 20, 7 / 20 - 1 / 4, 7 / 20]) ** 2 * (table[:, 0] / (table[:, 0] + 4.5)) ** 2
    )
    np.testing.assert_allclose(weights[:, 1:] - weights[:, :1], ratios * telling[:, None], atol=1e-6)


def test_stacking_recovers_the_true_mix_and_biases():
    random, biases = np.random.default_rng(0), np.array([0.5, -1, 0])
    members, priors = random.normal(size=(8000, 3, 2)) * [1, 50], np.array([-1.0, -2, 0])
    truth = random.random((8000, 3)) < sigmoid(members @ [2, -0.02] + biases + priors)

    mix, found = fit_tags(members, 1, truth, np.ones(8000), priors)

    np.testing.assert_allclose(mix, [2, -0.02], rtol=0.05)
    np.testing.assert_allclose(found, biases, atol=0.1)


def test_thresholds_can_be_set_for_all_labels_or_one():
    model, texts = textnb.train(*tagged(300), multi_label=True), tagged(200, seed=1)[0]
    probabilities, usual = model.predict_proba(texts), matrix(model.predict(texts))

    only_oil = matrix(model.predict(texts, positive="oil", threshold=0.99))

    np.testing.assert_array_equal(usual, probabilities >= list(model.thresholds.values()))
    np.testing.assert_array_equal(matrix(model.predict(texts, threshold=0.9)), probabilities >= 0.9)
    np.testing.assert_array_equal(only_oil[:, 1], probabilities[:, 1] >= 0.99)
    np.testing.assert_array_equal(only_oil[:, [0, 2, 3]], usual[:, [0, 2, 3]])


def test_probability_is_that_of_the_least_sure_decision():
    model = textnb.train(*tagged(300), multi_label=True)

    result = model.classify([*tagged(50, seed=1)[0], "zzqx"], min_confidence=0.8)

    sureness = np.where(result.chosen, result.probabilities, 1 - result.probabilities).min(axis=1)
    np.testing.assert_allclose(result.probability, sureness)
    assert result.status == [*np.where(sureness[:-1] < 0.8, "unsure", "ok"), "no-evidence"]
    assert result.labels[-1] == []


@every_method
def test_each_label_given_has_its_reason(method):
    model = textnb.train(*tagged(400), multi_label=True, method=method)

    why, none = model.explain("grain1 grain2 grain3 oil1 oil2 oil3 w1", top=3), model.explain("w1 w2 w3")

    assert sorted(why.label) == sorted(reason.label for reason in why.reasons) == ["grain", "oil"]
    for reason in why.reasons:
        assert max(reason.evidence, key=lambda item: item.share).term.startswith(reason.label)
        assert reason.prior + sum(i.share for i in reason.evidence) + reason.remainder == pytest.approx(reason.log_odds)
    assert (none.label, [reason.chosen for reason in none.reasons]) == ([], [False])


@settings(max_examples=25)
@given(records, records)
def test_learning_merging_and_forgetting_equal_retraining(first, second):
    first, second = [*first, ("a", ["x"])], [*second, ("f", ["w"])]
    whole, grown = counts(trained(first + second)), trained(first).learn(*zip(*second, strict=True))

    assert counts(grown) == counts(textnb.merge([trained(first), trained(second)])) == whole
    assert counts(grown.forget(*zip(*second, strict=True))) == counts(trained(first))


def test_a_merged_model_does_not_claim_the_f1_of_its_parts():
    parts = [textnb.train(*tagged(200, seed=seed), multi_label=True) for seed in range(4)]

    merged = textnb.merge(parts)

    assert "micro-F1" in parts[0].expectation
    assert (merged.expectation, merged.inspect()["held_out_micro_f1"]) == (None, None)


def test_a_model_grown_from_a_few_records_is_calibrated():
    (texts, tags), (later, truth) = tagged(1500), tagged(2000, seed=1)
    model = textnb.train(texts[:15], tags[:15], multi_label=True).learn(texts[15:], tags[15:])

    np.testing.assert_allclose(model.predict_proba(later).mean(axis=0), matrix(truth).mean(axis=0), atol=0.025)


def test_relabelling_replaces_a_records_tags_and_forgetting_needs_none():
    model = textnb.train(TEXTS, TAGS, multi_label=True)

    model.learn([TEXTS[0], TEXTS[1], "new"], [["corn"], TAGS[1], []], relabel=True).forget([TEXTS[3]])

    texts, tags = [*TEXTS[:3], TEXTS[4], "new"], [["corn"], *TAGS[1:3], [], []]
    assert counts(model) == counts(textnb.train(texts, tags, multi_label=True))


@pytest.mark.parametrize(
    ("text", "tags", "fault"),
    [(TEXTS[0], ["grain"], "'grain', 'wheat'"), (TEXTS[4], ["oil"], "no label"), ("new", [], "never learned")],
)
def test_forgetting_with_other_tags_changes_nothing(text, tags, fault):
    model = textnb.train(TEXTS, TAGS, multi_label=True)
    before = model.state

    with pytest.raises(ModelError, match=fault):
        model.forget([TEXTS[1], text], [TAGS[1], tags])

    assert model.state is before


def test_what_makes_no_sense_is_refused():
    model = textnb.train(TEXTS, TAGS, multi_label=True)

    for policy in ({"priors": "uniform"}, {"max_fpr": 0.1, "positive": "oil"}, {"costs": {}}, {"spam_cutoff": 0.9}):
        with pytest.raises(SettingError, match="choose one label"):
            model.predict(TEXTS, **policy)
    for setting in ({"priors": "uniform"}, {"calibrate": False}, {"method": "lda"}):
        with pytest.raises(SettingError):
            textnb.train(TEXTS, TAGS, multi_label=True, **setting)
    for method in ("auto", "logistic", "blend"):
        with pytest.raises(InputError, match="no labelled records"):
            textnb.train(TEXTS, [[]] * 5, multi_label=True, method=method)
    with pytest.raises(ModelError, match="not a multi-label model"):
        textnb.merge([model, textnb.train(TEXTS, list("aabbb"))])
    with pytest.raises(ModelError, match="keeps no counts"):
        textnb.train(TEXTS, TAGS, multi_label=True, method="blend").learn(TEXTS, TAGS)


def test_the_command_line_prints_lists_in_every_format(command_line, write_jsonl):
    command_line("train", write_jsonl("tags.jsonl", *tagged(400)), "--multi-label", "-o", "m.tnb")
    lines = "oil1 oil2 oil3 grain1 grain2\nw1 w2 w3\n"

    def classify(style):
        return command_line("classify", "-m", "m.tnb", "--explain", "--probabilities", "--format", style, stdin=lines)

    rows = [json.loads(line) for line in classify("jsonl").stdout.splitlines()]
    cells = [json.loads(row["label"]) for row in csv.DictReader(io.StringIO(classify("csv").stdout))]
    assert [row["label"] for row in rows] == cells == [["oil", "grain"], []]
    assert list(rows[0]["probabilities"]) == list(SHARES)
    assert [reason["label"] for reason in rows[0]["evidence"]] == ["oil", "grain"]
    assert "oil: yes" in classify("table").stdout
    facts = json.loads(command_line("inspect", "-m", "m.tnb", "--format", "json").stdout)
    assert facts["strongest_terms"]["ship"][0].startswith("ship")

"""What the page and the terminal say, and whether a reader can use it."""

import csv
import pickle
import re
import shutil
import subprocess

import numpy as np
import pytest
from selectolax.lexbor import LexborHTMLParser

import textnb
from textnb.report.measure import verdicts
from textnb.report.render import tables

INTENTS = [f"balance_not_updated_after_cheque_or_deposit_q{number}z" for number in range(77)]


def words_of(report):
    """The text of the page and of the terminal, each on one line."""
    return [" ".join(view.split()) for view in (LexborHTMLParser(report.html()).body.text(), str(report))]


@pytest.fixture(scope="module")
def many_classes(topics):
    return textnb.evaluate(textnb.train(*topics(770, INTENTS)), *topics(770, INTENTS, seed=1))


def test_a_printed_page_has_every_class_in_the_table_and_on_both_sides_of_the_matrix(many_classes, chromium, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext, of poppler-utils, is not on PATH")
    textnb.Report(many_classes, mistakes=[]).save(tmp_path / "r.html")
    chromium(tmp_path / "r.html", f"--print-to-pdf={tmp_path / 'r.pdf'}", "--no-pdf-header-footer")

    printed = subprocess.check_output(["pdftotext", "-raw", tmp_path / "r.pdf", "-"], text=True)

    table, matrix = re.split("Commonest confusions|Confusion matrix", printed)[::2]
    headings = [cell.text() for cell in LexborHTMLParser(many_classes.html()).css(".matrix th")]
    for label in INTENTS:
        assert label in table
        assert matrix.count(label) >= headings.count(label) >= 2  # Headings repeat on each sheet.


def test_the_matrix_of_many_classes_shows_every_count_under_its_headings(many_classes):
    shown = {}
    for block in LexborHTMLParser(many_classes.html()).css(".matrix"):
        columns = [cell.text() for cell in block.css("th[scope=col]")]
        assert block.parent.attributes["tabindex"] == "0"
        for row in block.css("tbody tr"):
            cells = zip(columns, row.css("td"), strict=True)
            shown |= {
                (row.css_first("th").text(), name): int(c.text()) for name, c in cells if c.text() not in ("", "0")
            }

    labels, confusion = many_classes["labels"], np.array(many_classes["confusion"])
    assert shown == {(labels[row], labels[at]): confusion[row, at] for row, at in np.argwhere(confusion)}


def test_the_terminal_shows_the_weakest_few_of_many_classes(many_classes, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    block = next(block for block in str(many_classes).split("\n\n") if block.startswith("Classes"))

    scores = [many_classes["classes"][label]["f1"] for label in re.findall(r"balance\w+", block)]
    assert scores == sorted(row["f1"] for row in many_classes["classes"].values())[:10]
    assert "and 67 more" in block


def test_the_weakest_come_first_however_small_they_are(topics):
    texts, labels = topics(600, INTENTS[:30], signal=0.8)

    results = textnb.evaluate(textnb.train(texts, labels), [*texts, "any1"], [*labels, "rare"])

    assert tables.classes(results).rows[0][0] == "rare"


def test_the_picture_of_a_sorted_table_is_a_true_sample():
    draw = np.random.default_rng(0)
    labels = np.repeat(["no", "yes"], [6000, 3000])
    table = {"colour": draw.choice(["red", "blue"], 9000), "size": draw.choice(["s", "m", "l"], 9000)}
    model = textnb.train(table, labels, method="categorical")

    for results in (textnb.evaluate(model, table, labels), textnb.make_report(table, labels, method="categorical")):
        drawn = results["picture"]["points"]["label"]
        assert len(drawn) == 1500
        assert drawn.count("yes") / 1500 == pytest.approx(1 / 3, abs=0.04)


def test_costs_rank_the_methods_and_each_sentence_names_its_method(topics):
    texts, labels = topics(300, ("ham", "ham", "spam"), signal=0.1)
    costs = {"ham": {"ham": 0, "spam": 1}, "spam": {"ham": 30, "spam": 0}}

    results = textnb.make_report(texts, labels, compare="multinomial,logistic", costs=costs)

    cheapest, dearest = sorted(results["comparison"], key=lambda row: row["cost"]["expected"])
    assert cheapest["accuracy"] < dearest["accuracy"]
    assert [row[:2] for row in tables.comparison(results).rows] == [
        [row["method"], f"{row['cost']['expected']:.4g}"] for row in (cheapest, dearest)
    ]
    assert results["findings"][1].startswith(f"“{cheapest['method']}” costs least")
    assert not [sentence for sentence in results["findings"] if re.match("It |Its |The model", sentence)]
    assert any(sentence.startswith("“multinomial” misses") for sentence in results["findings"])


def test_an_extra_label_is_also_given_and_a_wrong_one_is_taken_for(topics):
    texts, labels = topics(150, ("oil", "gas", "tin"), signal=0.8)
    both = list(map(" ".join, zip(texts[::3], texts[1::3], strict=True)))
    model = textnb.train(texts + both, [[label] for label in labels] + [["oil", "gas"]] * 50, multi_label=True)

    results = textnb.evaluate(model, [both[0], texts[2]], [["oil"], ["gas"]])

    for view in words_of(results):
        assert "labelled oil, also given gas" in view
        assert "labelled gas, taken for tin" in view


@pytest.mark.parametrize(
    ("policy", "stated"),
    [
        ({}, "Rule: The likeliest label."),
        ({"positive": "b", "threshold": 0.25}, "“b” from a probability threshold of 0.25 up."),
        ({"priors": "a=0.9,b=0.1"}, "Priors: a=0.9,b=0.1."),
        ({"priors": "estimate"}, "Priors: estimated from this data."),
        ({"min_confidence": 0.7}, "Unsure below a probability threshold of 0.7."),
    ],
)
def test_the_model_and_its_rule_are_stated(topics, tmp_path, policy, stated):
    textnb.train(*topics(200, "ab")).save(tmp_path / "march.tnb")

    for view in words_of(textnb.make_report(*topics(50, "ab", seed=1), model=tmp_path / "march.tnb", **policy)):
        assert stated in view
        assert "Model: march.tnb (" in view
        assert str(tmp_path) not in view


def test_the_thresholds_that_a_target_comes_to_are_the_ones_applied(topics):
    model = textnb.train(*topics(1000, "ab", signal=0.15))
    test = topics(400, "ab", signal=0.15, seed=1)

    by_rate = textnb.evaluate(model, *test, positive="b", max_fpr=0.05)
    by_accuracy = textnb.evaluate(model, *test, target_accuracy=0.97)

    threshold, least = by_rate["rule"]["threshold"], by_accuracy["rule"]["min_confidence"]
    assert textnb.evaluate(model, *test, positive="b", threshold=threshold)["confusion"] == by_rate["confusion"]
    assert textnb.evaluate(model, *test, min_confidence=least)["statuses"] == by_accuracy["statuses"]
    assert all(f"threshold of {threshold:.4g} up, for at most 5% false" in view for view in words_of(by_rate))
    routed = by_accuracy["statuses"]["ok"]["documents"] / 400
    assert all("target accuracy of 97%" in view and f"{routed:.1%}" in view for view in words_of(by_accuracy))


def test_a_record_is_named_by_its_file_and_row_and_the_heading_has_no_folders(topics, tmp_path, report):
    texts, labels = topics(200, signal=0.8)
    labels[150] = "b"
    for name, rows in (("one.csv", slice(100)), ("two.csv", slice(100, None))):
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *zip(texts[rows], labels[rows], strict=True)])
    textnb.train(*topics(90, signal=0.8, seed=1)).save(tmp_path / "m.tnb")
    files = tmp_path / "one.csv", tmp_path / "two.csv"

    studied, tested = report(*files), report(*files, "-m", tmp_path / "m.tnb")

    assert studied["title"] == "one.csv, two.csv"
    for row in (studied["suspect_labels"][0], studied["mistakes"][0], tested["mistakes"][0]):
        assert row["where"] == "two.csv, row 52"


def test_copies_that_disagree_are_named_with_their_labels(topics):
    texts, labels = topics(60)

    results = textnb.make_report([*texts, *texts[:1] * 5], [*labels, *"aaaab"])

    assert all("record 1 (a); record 65 (b)" in view for view in words_of(results))


def test_a_mistake_that_the_prior_made_shows_the_prior():
    draw = np.random.default_rng(0)
    labels = np.array(["no"] * 970 + ["yes"] * 30)
    model = textnb.train({"x": draw.normal(labels == "yes")}, labels, method="lda")

    results = textnb.evaluate(model, {"x": [1.0]}, ["yes"])

    (mistake,) = results["mistakes"]
    assert mistake["prior"] == pytest.approx(np.log(970 / 30))
    assert mistake["evidence"][0]["share"] < 0
    assert all("(prior) +3." in view for view in words_of(results))


def test_past_the_limit_on_scores_only_the_areas_come_from_a_sample(topics, monkeypatch):
    model, test = textnb.train(*topics(300, signal=0.2)), topics(3000, signal=0.2, seed=1)
    whole = textnb.evaluate(model, *test)
    monkeypatch.setattr(verdicts, "MOST_SCORES", 3000)
    monkeypatch.setattr("textnb.report.measure.scan._SCORES_AT_ONCE", 900)

    sampled = textnb.evaluate(model, *test)

    for key in ("confusion", "calibration_error", "confidence", "mistakes"):
        assert sampled[key] == whole[key]
    assert 0 < abs(sampled["auc"] - whole["auc"]) < 0.02


def test_a_notebook_gets_escaped_text_and_no_style_outside_a_frame(topics, tmp_path):
    markup = "<script>alert(1)</script>"
    results = textnb.make_report(*topics(60, (markup, '"&b')), html=tmp_path / "r.html")

    cell = LexborHTMLParser(results._repr_html_())

    assert not cell.css("script, style")
    assert results["findings"][0] in cell.body.text()
    framed = LexborHTMLParser(cell.css_first("iframe[sandbox]").attributes["srcdoc"])
    assert not framed.css("script")
    assert [heading.text() for heading in framed.css(".matrix th[scope=row]")] == ['"&b', markup]
    assert (tmp_path / "r.html").read_text() == results.html()
    assert pickle.loads(pickle.dumps(results)) == results


def test_the_python_call_gives_what_the_command_prints(corpora, report):
    path = corpora / "news/test.csv"

    assert textnb.make_report(textnb.read(path), folds=3, alpha=1) == report(path, "--folds", 3, "--alpha", 1)
    with pytest.raises(textnb.TextNBError, match="did you mean 'method'"):
        textnb.make_report(textnb.read(path), metod="lda")


def test_groups_and_times_keep_a_report_from_flattering_itself(topics, saved, report):
    """Each thread has words of its own and a random label, so only a thread that was learned can be predicted."""
    draw = np.random.default_rng(0)
    threads = np.arange(600) // 6
    texts = [f"{text} t{thread}x t{thread}y" for text, thread in zip(topics(600, signal=0)[0], threads, strict=True)]
    path = saved(text=texts, label=draw.choice(["a", "b"], 100)[threads].tolist(), thread=threads.tolist())
    columns = "--text", "text", "--label", "label"

    mixed, grouped, timed = (
        report(path, *columns, *more) for more in ([], ["--group", "thread"], ["--time", "thread"])
    )

    assert mixed["accuracy"] > 0.9 > 0.65 > max(grouped["accuracy"], timed["accuracy"])
    assert (timed["documents"], timed["corpus_documents"]) == (300, 600)
    assert timed["findings"][0].startswith("On the latest 300 documents")

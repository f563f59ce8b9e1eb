import json
import re

import numpy as np
import pytest
from selectolax.lexbor import LexborHTMLParser

import textnb
from textnb.report.measure.excerpts import shares_by_character
from textnb.report.render.page import page
from textnb.report.render.terminal import Terminal
from textnb.report.render.wording import percent
from textnb.util.escaping import display_width

LABELS = ('"><script>alert(1)</script>', "$\\frac{1}$ {{ 7*7 }}", "정치\x1b[31m")
MARKUP = '<img src="x.png" onerror="alert(2)"> </style>\x1b]0;title\x07\u202e \ud83d '


@pytest.fixture
def awkward(topics, saved):
    texts, labels = topics(60, LABELS, signal=0.6)
    texts, labels = [MARKUP + text for text in (*texts, texts[0])], [*labels, LABELS[1]]
    return saved(text=texts, label=labels, id=[f"<b>{n}" for n in range(61)])


def test_markup_in_the_data_is_text_on_the_page(awkward, tmp_path, run):
    run("report", awkward, "--html", path := tmp_path / "r.html", "--method", "lda")

    shown = LexborHTMLParser(path.read_text())
    assert not shown.css("script, img, [onerror], [src], .id b")
    assert [cell.text() for cell in shown.css("th[scope=row]")] == [*LABELS[:2], "정치\\u001b[31m"]
    assert '<img src="x.png"' in shown.css_first("#mistakes .text").text()
    assert shown.css("#mistakes .text mark")
    assert len(shown.css("figure svg")) == 7
    assert not re.search("[\x1b\x07\u202e]", path.read_text())


@pytest.mark.parametrize("style", ["text", "json"])
def test_escape_sequences_in_the_data_do_not_reach_the_terminal(awkward, run, style):
    output = run("report", awkward, "--format", style, color=True).stdout

    assert "정치\\u001b[31m" in output
    assert not re.search("[\x1b\x07\u202e]", re.sub("\x1b\\[[012]m", "", output))


def test_chromium_opens_the_page_with_no_error_and_no_request(awkward, tmp_path, run, chromium):
    run("report", awkward, "--html", clean := tmp_path / "r.html")
    # The page forbids every fetch, so an attempt is logged on the console. A copy with one shows that it would be seen.
    (spoilt := tmp_path / "spoilt.html").write_text(clean.read_text().replace("<main>", '<main><img src="x.png">'))

    def opened(path):
        done = chromium(path, "--enable-logging=stderr", "--dump-dom")
        assert "Distinctive terms" in done.stdout
        return [line for line in done.stderr.splitlines() if ":CONSOLE" in line]

    assert opened(clean) == []
    assert "x.png" in opened(spoilt)[0]


@pytest.mark.parametrize(
    ("texts", "labels", "options"),
    [
        (["good", "bad"], ["a", "b"], []),
        (["good", "good", "bad", "bad"], ["a", "a", "b", "b"], []),
        (["same", "same"], ["a", "b"], []),
        (["one", "two"], ["a", "a"], []),
        (["", "", "", "word"], ["a", "b", "a", "b"], []),
        (["", " "], ["", ""], []),
        ([f"w{n % 3} v{n % 2} {n}" for n in range(24)], [["x"], ["x", "y"], [], ["z"]] * 6, ["--multi-label"]),
    ],
)
def test_the_smallest_corpora_give_every_view(saved, tmp_path, run, texts, labels, options):
    path = saved(text=texts, label=labels)

    text = run("report", path, "--text", "text", "--label", "label", "--html", tmp_path / "r.html", *options).stdout

    for view in (text, LexborHTMLParser((tmp_path / "r.html").read_text()).body.text()):
        assert f"{len(texts)} documents" in view
        assert not re.search(r"\b(nan|None|inf)\b", view)


def test_terminal_columns_line_up_with_wide_characters(topics, saved, run):
    texts, labels = topics(45, ("정치", "sport", "科技新闻"))

    blocks = run("report", saved(text=texts, label=labels)).stdout.split("\n\n")

    table = next(block for block in blocks if block.startswith("Classes")).splitlines()[1:]
    assert len(table) == 4
    assert len(set(map(display_width, table))) == 1


def test_long_labels_do_not_overrun_a_narrow_terminal(topics):
    labels = [f"balance_not_updated_after_bank_transfer_{number}" for number in range(8)]
    results = textnb.evaluate(textnb.train(*topics(80, labels)), *topics(80, labels, seed=1))

    text = Terminal(80, lambda text, **_: text).text(results)

    assert max(map(len, text.splitlines())) <= 80
    assert all(f"\n  {label} " in text for label in labels)


def test_ratings_are_shown_in_the_order_of_their_values(topics, saved, run):
    texts, labels = topics(60, ("10", "2", "1", "1"), signal=1)

    output = run("report", saved(text=texts, label=labels)).stdout

    assert re.search(r"1 +2 +10\n +1 +30 +· +·\n +2 +· +15 +·\n +10 +· +· +15", output)


def test_evidence_covers_whole_words_and_runs_of_letters():
    text = "Cat, concatenate; cat-flap 재밌어요"
    evidence = [{"term": term, "share": share} for term, share in [("cat", 1), ("cat flap", 2), ("밌어", 4)]]

    assert (
        "".join(f"{share:g}" for share in shares_by_character(text, evidence)) == "11100000000000000033322222" + "00440"
    )


def test_two_features_give_the_models_own_decision_regions():
    draw = np.random.default_rng(0)
    labels = draw.integers(3, size=200)
    rows = draw.normal(size=(200, 2)) + np.array([[0, 0], [3, 0], [0, 9]])[labels]
    model = textnb.train({"x": rows[:, 0], "y": rows[:, 1]}, labels, method="qda")

    picture = textnb.evaluate(model, {"x": rows[:, 0], "y": rows[:, 1]}, labels)["picture"]

    x, y = (np.linspace(*axis["range"], len(picture["grid"])) for axis in picture["axes"])
    for row in (5, 60, 130):
        assert picture["grid"][row] == model.predict({"x": x, "y": np.full(len(x), y[row])})


@pytest.mark.parametrize(("gap", "least", "most"), [(0, 0, 0.15), (8, 0.8, 1)])
def test_fishers_view_parts_real_classes_and_not_random_ones(gap, least, most):
    draw = np.random.default_rng(0)
    labels = draw.integers(2, size=200)
    rows = draw.normal(size=(200, 120)) + gap * np.outer(labels, np.eye(120)[7])

    points = textnb.evaluate(textnb.train(rows, labels, method="lda"), rows, labels)["picture"]["points"]

    assert least <= np.corrcoef(points["x"], list(map(json.loads, points["label"])))[0, 1] ** 2 <= most


def test_a_percentage_never_rounds_to_all_or_none():
    shown = list(map(percent, [0, 1e-9, 0.0275, 0.757, 0.9996, 1 - 1e-9, 1, None]))

    assert shown == ["0%", "<0.01%", "2.75%", "75.7%", "99.96%", ">99.99%", "100%", "–"]


def test_lone_hangul_letters_are_shown_and_highlighted_as_they_were_typed():
    model = textnb.train(["좋다 ㅋㅋ", "ㅋㅋ 최고", "별로 ㅠㅠ", "ㅠㅠ 싫다"], ["pos", "pos", "neg", "neg"])

    (mistake,) = textnb.evaluate(model, ["음 ㅋㅋ"], ["neg"])["mistakes"]

    assert {item["term"] for item in mistake["evidence"]} == {"ㅋ", "ㅋㅋ"}
    assert (shares_by_character(mistake["text"], mistake["evidence"]) > 0).tolist() == [False, False, True, True]


@pytest.mark.parametrize(
    ("origin", "unit", "tick"), [(0, 1, "0.5"), (0, 1e-9, "5e-10"), (0, 1e60, "5e59"), (1.7e9, 1e3, "1700000500")]
)
def test_decision_regions_are_drawn_in_the_features_own_units(origin, unit, tick):
    table = np.column_stack([origin + unit * np.linspace(0, 2, 41), np.sin(np.arange(41))])
    labels = np.arange(41) > 20
    results = textnb.evaluate(textnb.train(table, labels, method="lda"), table, labels)

    svg = LexborHTMLParser(page(results)).css_first(".large svg")

    assert tick in [label.text() for label in svg.css(".bottom text")]
    places = sorted(float(dot.attributes["cx"]) for dot in svg.css("circle"))
    np.testing.assert_allclose(np.diff(places), (places[-1] - places[0]) / 40, atol=0.11)
    assert len(svg.css(".region")) == 2


def test_the_cells_that_led_to_a_mistake_are_highlighted():
    model = textnb.train({"sky": ["sun", "rain"] * 5, "wind": [1.5, 9.5] * 5}, ["go", "stay"] * 5, method="mixed")

    shown = LexborHTMLParser(page(textnb.evaluate(model, {"sky": ["sun"], "wind": [1.5]}, ["stay"])))

    assert [mark.text() for mark in shown.css(".text mark.for")] == ["sky=sun", "wind=1.5"]

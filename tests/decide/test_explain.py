"""Explanations of many records at once."""

import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import textnb
from textnb.decide import evidence
from textnb.decide.contributions import keys_of
from textnb.features.text import tokenizer

PARTS = st.tuples(st.integers(0, 3), st.sampled_from("abcdefg"), st.sampled_from([0, 1, -1, 2, 1e-30, -1e9]))


@settings(derandomize=True, deadline=None)
@given(st.lists(PARTS), st.none() | st.integers(0, 4))
def test_the_heaviest_are_those_that_a_plain_sort_of_each_owners_sums_gives(parts, top):
    owners, names, shares = ([part[at] for part in parts] for at in range(3))
    sums = [Counter() for _ in range(4)]
    for owner, name, share in parts:
        sums[owner][name] += float(share)

    places, found, bounds = evidence.heaviest(np.array(owners, int), keys_of(names), np.array(shares, float), 4, top)

    pairs = [(names[place], share) for place, share in zip(places, found, strict=True)]
    assert evidence.by_owner(pairs, bounds) == [sorted(own.items(), key=lambda p: -abs(p[1]))[:top] for own in sums]


def shares_of(why):
    return {(label, name): share for label, name, share in why.rows()}


@pytest.mark.parametrize(
    "options",
    [
        *({"method": method} for method in ("auto", "multinomial", "logistic", "blend", "tan")),
        *({"method": method, "text": "text"} for method in ("auto", "lda")),
        {"method": "blend", "text": "text", "embed": "lsa"},
        {"multi_label": True},
    ],
    ids=str,
)
def test_a_record_has_the_explanation_among_others_that_it_has_alone(options, topics, monkeypatch):
    texts, labels = topics(200)
    if "multi_label" in options:
        labels = [[label, "long"][: 1 + (len(text) > 60)] for text, label in zip(texts, labels, strict=True)]
    data = [*texts[:-3], "", "unheard", "w1 w1 w1 w2 w1"]
    if "text" in options:
        data = [{"text": text, "size": len(text) if number % 7 else None} for number, text in enumerate(data)]
    model = textnb.train(data, labels, jobs=1, **options)
    alone = [shares_of(model.explain(record, top=None)) for record in data[-30:]]
    monkeypatch.setattr(evidence, "_MOST_VALUES", 5000)
    monkeypatch.setattr(tokenizer, "CHUNK_CHARACTERS", 300)

    together = model.explain(data[-30:], top=None)

    assert list(map(shares_of, together)) == [pytest.approx(shares, abs=1e-3) for shares in alone]
    assert [len(why.rows()) for why in together] == list(map(len, alone))  # No term is shown twice.


def test_short_texts_under_a_wide_network_are_explained_a_few_at_a_time(topics):
    model = textnb.train(*topics(300), method="tan", max_features=300, jobs=1)
    tracemalloc.start()

    explained = model.explain(["w1"] * 2000, top=1)

    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(explained) == 2000
    assert peak < 40e6


def test_a_negative_number_of_terms_is_refused(topics):
    with pytest.raises(textnb.TextNBError, match="how many terms"):
        textnb.train(*topics(30), method="multinomial").explain("w1", top=-1)

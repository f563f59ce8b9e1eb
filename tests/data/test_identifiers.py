import numpy as np
import pytest

from textnb.data.identifiers import identifiers

random = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("n", list(range(1, 21))),
        ("n", [str(row) for row in random.permutation(5000)[:700]]),
        ("n", np.arange(100) * 10.0),
        ("tweet", (10**18 + np.cumsum(random.integers(10**6, 10**12, 50))).tolist()),
        ("userId", np.repeat(random.integers(0, 10**6, 50), 2)),
        ("Order No.", random.integers(0, 10**6, 50)),
        ("id", [3, 1, 2]),
        ("", ["0", "1", "0", "1"]),
        ("hash", [f"{value:x}z" for value in random.integers(0, 2**62, 50)]),
    ],
)
def test_these_only_identify_rows(name, cells):
    assert identifiers({name: cells}) == [name]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("index", random.random(50)),
        ("income", np.sort(random.integers(20_000, 90_000, 500))),
        ("store_id", random.integers(0, 30, 500)),
        ("paid", random.integers(0, 10**6, 50)),
        ("city", [f"town{value}" for value in random.integers(0, 300, 500)]),
        ("summary", [f"a few words on {row}" for row in range(50)]),
        ("id", [None] * 30),
        ("x", [1, 2, 3, 4]),
        ("age", range(20, 80)),
    ],
)
def test_these_are_features(name, cells):
    assert identifiers({name: cells}) == []


def test_random_amounts_are_hardly_ever_taken_for_ids():
    sizes = [(rows, spread) for rows in (20, 30, 50, 100, 1000) for spread in (30, 100, 1000, 30_000)] * 50
    table = {f"x{at}": random.integers(0, spread, rows) for at, (rows, spread) in enumerate(sizes)}

    assert len(identifiers(table)) <= 1


def test_beside_a_text_less_evidence_will_do():
    rising = {"n": np.cumsum(random.integers(1, 900, 12)), "pair": np.arange(12) // 2, "id": np.arange(12) // 4}
    others = {"stars": np.arange(12) // 6, "size": random.permutation(12) * 7 + 3, "price": np.arange(12) * 1.25}

    assert identifiers(rising | others) == []
    assert identifiers(rising | others, beside_text=True) == list(rising)

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textnb.errors import InputError, ModelError
from textnb.stats.contingency import Contingency

rows = st.lists(st.tuples(st.integers(0, 2), st.sampled_from(["a", "b", "c", ""]), st.sampled_from([0, 2, 10, ""])))


def table(records, classes=3):
    variables = []
    for axis in (1, 2):
        values = list(dict.fromkeys(record[axis] for record in records))
        variables.append((values, np.array([values.index(record[axis]) for record in records], int)))
    return Contingency.of(variables, np.array([record[0] for record in records], int), classes)


def state(counted):
    return counted.values, counted.counts.tolist()


@given(rows)
def test_cells_count_the_rows(records):
    counted = table(records)

    first, second = counted.values
    cells = {(c, first[i], second[j]): counted.counts[c, i, j] for c, i, j in np.argwhere(counted.counts)}

    assert cells == Counter(records)


@given(rows, rows)
def test_tables_add_and_subtract_as_their_rows_do(early, late):
    assert state(table(early) + table(late)) == state(table(late + early))
    assert state(table(early + late) - table(late)) == state(table(early))


@given(rows)
def test_classes_move_and_drop_with_their_values(records):
    moved = [((3, -1, 0)[label], *cells) for label, *cells in records if label != 1]

    assert state(table(records).reindex_classes(np.array([3, -1, 0]), 4)) == state(table(moved, 4))


def test_rows_never_counted_cannot_be_subtracted():
    with pytest.raises(ModelError, match="never learned"):
        table([(0, "a", 0)]) - table([(0, "b", 0)])


def test_a_huge_table_is_refused_before_it_is_made():
    with pytest.raises(InputError, match="past the limit"):
        Contingency.of([(range(10_000), np.array([0]))] * 3, np.array([0]), 2)

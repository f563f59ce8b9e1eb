"""The laws of groups and folds."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from textnb import TextNBError
from textnb.data.records import Batch
from textnb.engine.partition import Partition
from textnb.engine.related.fingerprints import Fingerprints
from textnb.engine.related.near_texts import NEAR_COPY, FingerprintIndex, Links
from textnb.engine.related.relations import Relations, components

quick = settings(max_examples=60, deadline=None, derandomize=True)
texts = st.lists(st.lists(st.sampled_from("abcd"), max_size=8).map(" ".join), min_size=2, max_size=30)


def word_pairs(text):
    return set(zip(text.split(), [*text.split()[1:], ""], strict=False))


@quick
@given(texts, texts)
def test_a_near_copys_likeness_is_its_share_of_word_pairs(ours, theirs):
    index = FingerprintIndex(Fingerprints.of_texts(ours)[0])

    for asked, links in ((ours, index.links()), (theirs, index.links_from(Fingerprints.of_texts(theirs)[0]))):
        for first, second, likeness in zip(*links.take(links.likeness >= NEAR_COPY), strict=True):
            one, other = word_pairs(asked[first]), word_pairs(ours[second])
            assert likeness == pytest.approx(len(one & other) / max(len(one), len(other)))


@quick
@given(texts, st.randoms())
def test_groups_and_folds_do_not_depend_on_the_order_of_the_records(records, random):
    order = np.array(random.sample(range(len(records)), len(records)))
    classes = np.arange(len(records)) % 2
    batch = Batch(count=len(records), texts=records)

    plain, shuffled = Relations.of(batch, classes).groups, Relations.of(batch.take(order), classes[order]).groups

    assert plain[order].tolist() == shuffled.tolist()
    assert (
        Partition(plain, classes, 3).of_record[order].tolist()
        == Partition(shuffled, classes[order], 3).of_record.tolist()
    )


@quick
@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)), min_size=1, max_size=25))
def test_components_are_scipys(pairs):
    first, second = np.transpose(pairs)
    _, expected = connected_components(coo_matrix((np.ones(len(pairs)), (first, second)), (20, 20)), directed=False)

    found = components(np.arange(20), Links(first, second, np.ones(len(pairs))))

    assert ((found[:, None] == found) == (expected[:, None] == expected)).all()


def test_each_fold_has_its_share_of_each_class_and_never_learns_from_its_own_groups():
    groups = np.arange(600) // 3
    partition = Partition(groups, groups % 4, 5)

    for fold in range(5):
        assert np.bincount(groups[partition.test(fold)] % 4).tolist() == [30] * 4
        assert sorted([*partition.test(fold), *partition.training(fold)]) == list(range(600))
        assert not set(groups[partition.test(fold)]) & set(groups[partition.training(fold)])


def test_with_times_a_fold_is_learned_from_earlier_records_of_other_groups():
    random = np.random.default_rng(0)
    groups, times = random.integers(400, size=600), random.integers(50, size=600).astype(float)
    partition = Partition(groups, groups % 2, 5, times)

    assert partition.count == 5
    for fold in range(5):
        assert times[partition.training(fold)].max() < times[partition.test(fold)].min()
        assert not set(groups[partition.test(fold)]) & set(groups[partition.training(fold)])


def test_one_time_for_all_records_is_refused():
    with pytest.raises(TextNBError, match="two different times"):
        Partition(np.arange(9), np.zeros(9, int), 3, np.ones(9))

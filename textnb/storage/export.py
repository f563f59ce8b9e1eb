"""Make a small model that only predicts."""

import math

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.naive_bayes.compact import CompactNaiveBayes
from textnb.classifiers.naive_bayes.textbook import NaiveBayes
from textnb.classifiers.naive_bayes.tuned import TunedNaiveBayes
from textnb.errors import ModelError, SettingError
from textnb.features.text.hashing import bucketed
from textnb.storage import modelfile
from textnb.storage.state import State
from textnb.util.arrays import locate

_SHARE_FOR_HELD_OUT = 0.05  # These serve --max-fpr.
_LEAST_KEPT = 0.9  # of the terms' worth; with less, the full model's held-out scores are not this one's
_SLACK = 768  # bytes of framing and alignment


def freeze(state: State, megabytes: float) -> State:
    """Return a state that saves to at most this size."""
    if not 0 < megabytes < math.inf:
        raise SettingError(f"megabytes must be above 0, not {megabytes}")
    classifier = state.classifier
    size = int(megabytes * 1e6)
    if isinstance(classifier, CompactNaiveBayes):
        raise ModelError("this model is already an export; export the full model again instead")
    if not isinstance(classifier, TunedNaiveBayes | NaiveBayes):
        raise ModelError(f"only single-label Naive Bayes on text can be exported, not this ({classifier.headline()})")
    rows = int(len(state.held_out) * min(1, size * _SHARE_FOR_HELD_OUT / _size(state.held_out)))
    nothing = np.zeros(0, dtype=np.intp)
    held_out = replace(state.held_out.take(np.arange(rows)), digests=np.zeros(rows, dtype=np.uint8))
    weights, bias = classifier.linear
    besides_terms = classifier.counting, weights.bases, bias  # stands in for the classifier, to be measured
    bare = replace(state, ledger=state.ledger.take(nothing), held_out=held_out, classifier=besides_terms)
    frozen = CompactNaiveBayes.of(classifier, size - _size(bare) - _SLACK)
    if not len(frozen.buckets):
        raise ModelError(f"{size:,} bytes leave no room for any term; allow more")
    return replace(bare, classifier=frozen, held_out=held_out if _kept(classifier, frozen) else held_out.take(nothing))


def _kept(classifier: TunedNaiveBayes | NaiveBayes, frozen: CompactNaiveBayes) -> bool:
    """Say whether the terms that were left out hardly move scores."""
    keys, cells = classifier.live
    worth = cells.term_sums(cells.values * np.abs(classifier.linear.weights.values))
    buckets = bucketed(keys, frozen.counting.analyzer.hash_bits or 0) >> np.uint64(32)
    found = locate(frozen.buckets, buckets.astype(np.uint32))[1]
    return bool(worth[found].sum() >= _LEAST_KEPT * worth.sum())


def _size(value: object) -> int:
    tree, arrays = modelfile.encode(value)
    return len(tree) + sum(map(len, arrays))

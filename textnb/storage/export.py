"""Make a small model that only predicts."""

import math

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.naive_bayes.compact import CompactNaiveBayes, Packer
from textnb.classifiers.naive_bayes.textbook import NaiveBayes
from textnb.classifiers.naive_bayes.tuned import TunedNaiveBayes
from textnb.errors import ModelError, SettingError
from textnb.storage import modelfile
from textnb.storage.state import State

_SHARE_FOR_HELD_OUT = 0.05  # These serve --max-fpr.
_LEAST_WORTH = 0.9  # With less of the terms' worth, the full model's held-out scores are not this one's.
_FEWEST_TERMS = 0.9  # With fewer of its terms, ordinary texts would look unfamiliar.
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
    held_out = replace(state.held_out.take(np.arange(rows)), digests=np.zeros(rows, dtype=np.uint8), sketches=None)
    packer = Packer(classifier)
    guesses = state.guesses and replace(state.guesses, ledger=state.guesses.ledger.take(nothing))
    bare = replace(state, ledger=state.ledger.take(nothing), held_out=held_out, guesses=guesses)
    bare = replace(bare, classifier=packer.pack(0).classifier)
    frozen, worth_kept, terms_kept = packer.pack(size - _size(bare) - _SLACK)
    if not len(frozen.buckets):
        raise ModelError(f"{size:,} bytes leave no room for any term; allow more")
    return replace(
        bare,
        classifier=frozen,
        held_out=held_out if worth_kept >= _LEAST_WORTH else held_out.take(nothing),
        familiarity_scale=state.familiarity_scale if terms_kept >= _FEWEST_TERMS else None,
    )


def _size(value: object) -> int:
    tree, arrays = modelfile.encode(value)
    return len(tree) + sum(map(len, arrays))

"""Make a small model that only predicts."""

import numpy as np
from msgspec.structs import replace

from textnb import modelfile
from textnb.errors import ModelError
from textnb.methods.frozen import Frozen
from textnb.methods.stack import Stack
from textnb.methods.textbook import Textbook
from textnb.state import State

_SHARE_FOR_HELD_OUT = 0.05  # These serve --max-fpr.
_SLACK = 512  # bytes of framing and alignment


def freeze(state: State, size: int) -> State:
    """Return a state that saves to at most `size` bytes."""
    scorer = state.scorer
    if not isinstance(state, State) or not isinstance(scorer, Stack | Textbook):
        raise ModelError(f"only single-label Naive Bayes on text can be exported, not this ({scorer.headline()})")
    rows = int(len(state.held_out) * min(1, size * _SHARE_FOR_HELD_OUT / _size(state.held_out)))
    nothing = np.zeros(0, dtype=np.intp)
    held_out = replace(state.held_out.take(np.arange(rows)), digests=np.zeros(rows, dtype=np.uint8))
    bare = replace(state, ledger=state.ledger.take(nothing), held_out=held_out, scorer=Frozen.of(scorer, 0))
    frozen = Frozen.of(scorer, size - _size(bare) - _SLACK)
    if not len(frozen.buckets):
        raise ModelError(f"{size:,} bytes leave no room for any term; allow more")
    return replace(bare, scorer=frozen)


def _size(value: object) -> int:
    tree, arrays = modelfile.encode(value)
    return len(tree) + sum(map(len, arrays))

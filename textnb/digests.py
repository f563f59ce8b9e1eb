"""A record's identity: a 64-bit digest of what the model sees of it. It is saved in ledgers, so it must not change."""

from collections.abc import Iterable

import numpy as np
from xxhash import xxh3_64_intdigest

from textnb.records import Batch
from textnb.text.scanner import utf8


def digests_of(batch: Batch) -> np.ndarray:
    if batch.digests is not None:
        return batch.digests
    if batch.features:
        columns = [batch.features[name] for name in sorted(batch.features)] + [batch.texts] * (batch.texts is not None)
        return _digests(utf8("\x1f".join(map(str, row)) for row in zip(*columns, strict=True)), len(batch))
    if batch.texts is not None:
        return _digests(utf8(batch.texts), len(batch))
    return _digests((row.astype("<f4").tobytes() for row in np.asarray(batch.vectors)), len(batch))


def _digests(contents: Iterable[bytes], count: int) -> np.ndarray:
    return np.fromiter(map(xxh3_64_intdigest, contents), dtype=np.uint64, count=count)

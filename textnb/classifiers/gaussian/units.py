"""What keeps a model the same when a column is measured in another unit."""

import numpy as np

from textnb.util.arrays import row_blocks, run_offsets
from textnb.util.scramble import scrambled


def share_a_unit(vectors: np.ndarray) -> bool:
    """Tell whether rows were scaled to one length, as embeddings are. Their columns then have the same unit."""
    some = vectors[:: len(vectors) // 1000 + 1]
    return are_one_length(length_range(vectors), float(some.var(axis=0, dtype=float).sum()))


def length_range(vectors: np.ndarray) -> tuple[float, float]:
    """Return the least and the greatest squared length. A row of zeros says nothing, and is left out."""
    blocks = (np.einsum("ij,ij->i", vectors[rows], vectors[rows], dtype=float) for rows in row_blocks(vectors))
    squares = np.concatenate([np.zeros(0), *blocks])
    return squares.min(initial=np.inf, where=squares != 0), squares.max(initial=0)


def are_one_length(squares: tuple[float, float], variance: float) -> bool:
    """Take the `length_range`, and the rows' total variance.

    One column of large numbers, such as years, makes the lengths alike too, but not beside how little the rows differ.
    """
    least, greatest = squares
    return bool(greatest - least <= min(0.02 * greatest, 0.1 * variance))


def rank_keys(vectors: np.ndarray, enough: int) -> np.ndarray:
    """Hash each row by the ranks of its cells, taking in columns until `enough` rows differ.

    A digest of the cells themselves would change with their unit, and with it the folds and all that is tuned on them.
    """
    keys = np.zeros(len(vectors), np.uint64)
    for column in vectors.T:
        keys = scrambled(keys + np.unique(column, return_inverse=True)[1].astype(np.uint64) + np.uint64(1))
        keys ^= keys >> np.uint64(32)
        if len(run_offsets(np.sort(keys))) > enough:
            break
    return keys

"""The tf-idf weighting, on CSR matrices of counts. `Vectorizer`, LSA and the linear models all use it."""

from typing import Any

import numpy as np

from textnb.util.arrays import run_sizes

Counts = tuple[np.ndarray, np.ndarray, np.ndarray]  # some rows of a CSR matrix: columns, row bounds, counts


def document_frequency(counts: Any) -> np.ndarray:
    documents = np.zeros(counts.shape[1], dtype=np.intp)
    np.add.at(documents, counts.indices, 1)  # `bincount` would first copy them all to 64 bits.
    return documents


def inverse_document_frequency(counts: Any) -> np.ndarray:
    """Smoothed as if one more document had every term."""
    return np.log((counts.shape[0] + 1) / (document_frequency(counts) + 1)) + 1


def documents_from_idf(idf: np.ndarray, documents: float) -> np.ndarray:
    """Undo `inverse_document_frequency`: return how many of the `documents` have each term."""
    return (documents + 1) * np.exp(1 - idf) - 1


def damped(counts: np.ndarray, dtype: Any = np.float32) -> np.ndarray:
    return np.log(counts.astype(dtype, copy=False)) + 1


def tf_idf(counts: Any, idf: np.ndarray, *, sublinear: bool = False) -> Any:
    """Return CSR rows of unit length, in the precision of `idf`."""
    values, _ = tf_idf_values((counts.indices, counts.indptr, counts.data), idf, sublinear=sublinear)
    return type(counts)((values, counts.indices, counts.indptr), shape=counts.shape)


def tf_idf_values(
    counts: Counts, idf: np.ndarray, *, sublinear: bool, unknown_squares: np.ndarray | float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Return the values of the rows, and the lengths that they were divided by, to which unknown terms may add."""
    columns, bounds, repeats = counts
    values = (damped(repeats, idf.dtype) if sublinear else repeats.astype(idf.dtype)) * idf.take(columns)
    sizes = run_sizes(bounds)
    squares = np.zeros(len(sizes), dtype=idf.dtype)
    squares[sizes > 0] = np.add.reduceat(values * values, bounds[:-1][sizes > 0])
    lengths = np.sqrt(squares + unknown_squares, dtype=idf.dtype)
    lengths[lengths == 0] = 1
    values /= lengths.repeat(sizes)
    return values, lengths

"""Which likelihood suits a numeric column: the one under which held-out values are likeliest."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from textnb.classifiers.columns import likelihoods
from textnb.features.table.schema import are_whole

_FOLDS = 4
_MOST_ROWS = 4_000
_FLEXIBLE = ("categorical", "kernel")


def likeliest(kinds: Sequence[str], values: np.ndarray, labels: np.ndarray, bandwidth: float) -> str:
    """Choose among `kinds` for values in random order. One that can take any shape must win by two standard errors."""
    step = math.ceil(len(values) / _MOST_ROWS)
    values, labels, whole = values[::step], labels[::step], are_whole(values)
    # Between whole numbers a density stands for a probability, so it gains nothing by a spike.
    logs = {kind: _held_out(kind, values, labels, bandwidth).clip(max=0 if whole else np.inf) for kind in kinds}
    best = max((kind for kind in kinds if kind not in _FLEXIBLE), key=lambda kind: logs[kind].sum())
    for kind in (kind for kind in kinds if kind in _FLEXIBLE):
        gains = (logs[kind] - logs[best]).clip(-10, 10)
        if gains.mean() > 2 * gains.std() / np.sqrt(len(gains)):
            return kind
    return best


def _held_out(kind: str, values: np.ndarray, labels: np.ndarray, bandwidth: float) -> np.ndarray:
    result = np.zeros(len(values))
    classes = int(labels.max()) + 1
    for fold in range(min(_FOLDS, len(values))):
        held = slice(fold, None, _FOLDS)
        rest = np.delete(values, held)
        if np.ptp(rest) > 0:
            logs = _fitted(kind, rest, np.delete(labels, held), classes, bandwidth, values[held])
            result[held] = logs[np.arange(len(logs)), labels[held]]
    return result


def _fitted(
    kind: str, values: np.ndarray, labels: np.ndarray, classes: int, bandwidth: float, queries: np.ndarray
) -> np.ndarray:
    if kind not in _FLEXIBLE:
        counts = np.bincount(labels, minlength=classes)
        means = np.bincount(labels, values, classes) / np.maximum(counts, 1)
        scatters = np.bincount(labels, (values - means[labels]) ** 2, classes)
        return likelihoods.parametric(kind, counts, means, scatters, queries)
    cells = likelihoods.lattice_cells(values, bandwidth) if kind == "kernel" else values
    levels, codes = np.unique(cells, return_inverse=True)
    counts = np.bincount(labels * len(levels) + codes, minlength=classes * len(levels)).reshape(classes, -1)
    if kind == "kernel":
        return likelihoods.kernel(queries, *likelihoods.kernel_curves(levels, counts, bandwidth))
    return likelihoods.category_logs(counts, 1)[np.where(np.isin(queries, levels), levels.searchsorted(queries), -2)]

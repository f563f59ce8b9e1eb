"""The scores for each value of a column."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from textnb.data.records import Batch
from textnb.decide.metrics import SIGNIFICANCE, excess_p_value, macro, wilson_interval
from textnb.errors import InputError
from textnb.readers.columns.cells import strings
from textnb.report import Results
from textnb.report.measure.performance import record_losses
from textnb.report.measure.plain import whole_characters
from textnb.report.measure.truth import Truth
from textnb.report.measure.verdicts import ModelVerdicts

SLICE = "\0slice"  # the key of `Batch.kept` that holds the column of --by
MOST_SLICES = 10_000
_BLANK = "(blank)"


def rows_by_value(batch: Batch) -> dict[str, np.ndarray]:
    """Return the rows of each slice, or nothing if the data is not sliced."""
    rows = defaultdict[str, list[int]](list)
    for row, value in enumerate(strings(list(batch.kept.get(SLICE, ())))):
        rows[value.strip() or _BLANK].append(row)
    check_slice_count(rows)
    return {whole_characters(value): np.array(rows[value]) for value in sorted(rows)}


def check_slice_count(slices: Mapping[str, Any] | Sequence[Any]) -> None:
    if len(slices) > MOST_SLICES:
        raise InputError(f"the column of --by has over {MOST_SLICES:,} different values, the limit; choose another")


def slices(
    batch: Batch, truth: Truth, verdicts: ModelVerdicts, policy: Mapping[str, Any], groups: np.ndarray
) -> Results:
    if not (by_value := rows_by_value(batch)):
        return {}
    right = verdicts.right(truth.values)
    losses = record_losses(truth, verdicts, policy)
    independent = len(np.unique(groups))
    found = {}
    for value, rows in by_value.items():
        accuracy = right[rows].mean()
        trials = len(np.unique(groups[rows]))
        others = len(right) - len(rows)
        elsewhere = (right.sum() - right[rows].sum()) / max(others, 1)
        p_value = excess_p_value(1 - accuracy, trials, 1 - elsewhere, independent * others / len(right))
        found[value] = {
            "documents": len(rows),
            "accuracy": accuracy,
            "accuracy_interval": wilson_interval(accuracy, trials),
            "macro_f1": macro(truth.hits(verdicts.choices, rows).f1),
            "cost": losses[rows].mean() if policy.get("costs") else None,
            # The more slices there are, the likelier one is to look bad by chance (Bonferroni's correction).
            "clearly_worse": p_value < SIGNIFICANCE / len(by_value),
        }
    return {"slices": found}

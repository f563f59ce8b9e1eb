"""Loss matrices, and the Bayes decision under one."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from textnb.errors import InputError

Costs = Mapping[Any, Mapping[Any, float]]  # true label -> decision -> loss


def loss_matrix(
    costs: Costs, labels: Sequence[Any], position: Callable[[Any], int | None]
) -> tuple[list[Any], np.ndarray]:
    """Return the decisions, labels first, and their losses, (labels, decisions); infinite for a label not on offer."""
    if not isinstance(costs, Mapping) or not all(isinstance(row, Mapping) for row in costs.values()):
        raise InputError("give the costs as the path of a CSV file, or as {true label: {decision: loss}}")
    rows = {position(truth): row for truth, row in costs.items()}
    if missing := [label for place, label in enumerate(labels) if place not in rows]:
        raise InputError(f"the costs have no row for the true label {missing[0]!r}; every label needs one")
    offered = list(dict.fromkeys(decision for row in costs.values() for decision in row))
    if not offered or any(len(row) < len(offered) for row in costs.values()):
        raise InputError(f"every row of the costs needs a loss for each decision: {', '.join(map(str, offered))}")
    given = np.array([[rows[place][decision] for decision in offered] for place in range(len(labels))], dtype=float)
    if not np.isfinite(given).all():
        raise InputError("the costs must be finite numbers")
    decisions = [*labels, *(decision for decision in offered if position(decision) is None)]
    losses = np.full((len(labels), len(decisions)), np.inf)
    losses[:, [decisions.index(name) if (at := position(name)) is None else at for name in offered]] = given
    return decisions, losses


def cheapest(posterior: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """Pick the decision of least expected loss for each row."""
    offered = np.isfinite(losses[0]).nonzero()[0]
    return offered[(posterior @ losses[:, offered]).argmin(axis=1)]

"""Bayesian belief networks: the joint distribution is the product of each variable's given its parents."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from textnb.classifiers.columns.elimination import Elimination, Factor

_WORTH_SPLITTING = 2_000_000  # cells; below this, planning twice costs more than it saves
_NARROW = 500  # cells a row


class Network:
    """Variables are numbers. `tables[v]` is P(v | parents[v]), with an axis for each parent and then one for v."""

    def __init__(self, parents: Sequence[Sequence[int]], tables: Sequence[np.ndarray]) -> None:
        self.parents = parents
        self.tables = tables
        with np.errstate(divide="ignore"):
            self.factors = [Factor.of((*parents[v], v), np.log(table)) for v, table in enumerate(tables)]

    def log_joint(self, target: int, codes: np.ndarray) -> np.ndarray:
        """Return log P(target, evidence) as (rows, values). `codes` is (variables, rows), negative if unobserved."""
        result = np.empty((codes.shape[1], self.tables[target].shape[-1]))
        complete = (np.delete(codes, target, axis=0) >= 0).all(axis=0)
        pending = [np.flatnonzero(complete), np.flatnonzero(~complete)]
        while pending:
            rows = pending.pop()
            if not len(rows):
                continue
            evidence = codes.take(rows, axis=1)
            elimination = self._elimination(target, evidence)
            width = elimination.widest(per_row=True)
            if elimination.sometimes and width > _NARROW and width * len(rows) > _WORTH_SPLITTING:
                # Where a variable is always seen it is looked up, and where it never is its sum serves all rows.
                seen = evidence[elimination.costliest()] >= 0
                pending += [rows[seen], rows[~seen]]
            else:
                result[rows] = elimination.log_joint(evidence)
        return result

    def family_terms(self, target: int, codes: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Yield each variable whose table involves the target, and its (rows, values) entries; NaN if unobserved."""
        for variable, factor in enumerate(self.factors):
            others = [other for other in factor.variables if other != target]
            if others and target in factor.variables:
                entries = factor.given({other: np.maximum(codes[other], 0) for other in others}).logs
                yield variable, np.where((codes[others] >= 0).all(axis=0), entries, np.nan).T

    def _elimination(self, target: int, codes: np.ndarray) -> Elimination:
        seen = codes >= 0
        ever, always = (set(np.flatnonzero(mask).tolist()) - {target} for mask in (seen.any(axis=1), seen.all(axis=1)))
        # The table of a variable with nothing observed at or below it sums to one.
        needed = [self.factors[variable] for variable in self._ancestry([target, *ever])]
        return Elimination(needed, target, always, ever - always)

    def _ancestry(self, variables: Iterable[int]) -> list[int]:
        found: set[int] = set()
        latest = set(variables)
        while latest:
            found |= latest
            latest = {parent for variable in latest for parent in self.parents[variable]} - found
        return sorted(found)

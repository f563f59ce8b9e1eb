"""Exact inference for many rows of evidence at once, by variable elimination on logarithms."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from textnb.errors import ModelError

ROW = 2**31  # rows are one more variable, which sorts last and is never summed out
MOST_CELLS = 20_000_000  # in one intermediate table
_BLOCK_CELLS = 200_000  # what fits in the cache


class Factor(NamedTuple):
    """A table of log probabilities with one axis a variable, in the order of the variables' numbers."""

    variables: tuple[int, ...]
    logs: np.ndarray

    @classmethod
    def of(cls, variables: Sequence[int], logs: np.ndarray) -> Factor:
        return cls(tuple(sorted(variables)), logs.transpose(np.argsort(variables)))

    def given(self, observed: Mapping[int, np.ndarray]) -> Factor:
        """Replace the axes of the observed variables by one axis of rows."""
        fixed = [axis for axis, variable in enumerate(self.variables) if variable in observed]
        if not fixed:
            return self
        free = [axis for axis in range(self.logs.ndim) if axis not in fixed]
        cells = np.ravel_multi_index(
            [observed[self.variables[axis]] for axis in fixed], [self.logs.shape[axis] for axis in fixed]
        )
        table = self.logs.transpose(free + fixed).reshape(*(self.logs.shape[axis] for axis in free), -1)
        return Factor((*(self.variables[axis] for axis in free), ROW), table.take(cells, axis=-1))

    def spread(self, variables: Sequence[int]) -> np.ndarray:
        """Return the table with an axis of length one for each further variable."""
        return self.logs[tuple(slice(None) if variable in self.variables else None for variable in variables)]


class Step(NamedTuple):
    """Multiply the factors at some positions of a list, and append what is left after summing out."""

    positions: Sequence[int]
    variables: tuple[int, ...]
    kept: tuple[int, ...]


def plan(scopes: Sequence[set[int]], output: set[int], sizes: Mapping[int, int]) -> list[Step]:
    """Order the products so that the intermediate tables stay small."""
    if not scopes:
        return []
    from opt_einsum.paths import greedy

    untyped: Any = greedy  # It is declared for letters, and works on any names.
    scopes = list(scopes)
    steps = []
    uses = Counter(variable for scope in (*scopes, output) for variable in scope)
    for positions in untyped(scopes, output, sizes, cost_fn=_growth):
        taken = [scopes.pop(position) for position in sorted(positions, reverse=True)]
        uses.subtract(variable for scope in taken for variable in scope)
        variables = sorted(set().union(*taken))
        kept = [variable for variable in variables if uses[variable]]
        uses.update(kept)
        scopes.append(set(kept))
        steps.append(Step(sorted(positions, reverse=True), tuple(variables), tuple(kept)))
    return steps


def _growth(result: int, first: int, second: int, *_: object) -> float:
    # The default, a difference of sizes, gives far wider tables on graphs with many loops.
    return result / (first + second)


def contracted(factors: list[Factor], steps: Sequence[Step]) -> list[Factor]:
    for step in steps:
        first, *others = (factors.pop(position).spread(step.variables) for position in step.positions)
        product = sum(others, first)
        summed = tuple(axis for axis, variable in enumerate(step.variables) if variable not in step.kept)
        factors.append(Factor(step.kept, log_sum(product, summed) if summed else product))
    return factors


def log_sum(logs: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
    """Return log(sum(exp(logs))) without underflow. SciPy's takes longer to import than most queries take."""
    top = logs.max(axis=axis, keepdims=True)
    shifted = logs - np.maximum(top, -1e300)
    # Beside the top term's 1, exp(-60) is lost in rounding; and exp is slow on what underflows.
    np.exp(np.maximum(shifted, -60, out=shifted), out=shifted)
    return np.log(shifted.sum(axis=axis)) + top.squeeze(axis)


class Elimination:
    """The sum over what is unobserved, for rows in which each variable is seen always, never or sometimes."""

    def __init__(self, factors: Sequence[Factor], target: int, always: set[int], sometimes: set[int]) -> None:
        self.target = target
        self.always = always
        self.sometimes = sorted(sometimes)
        self.sizes = {v: size for f in factors for v, size in zip(f.variables, f.logs.shape, strict=True)}
        settled = always | {target}
        self.plain = [factor for factor in factors if settled.issuperset(factor.variables)]
        self.linked = [factor for factor in factors if not settled.issuperset(factor.variables)]
        scopes = [{ROW if variable in always else variable for variable in f.variables} for f in self.linked]
        scopes += [{variable, ROW} for variable in self.sometimes]
        # Told how many rows there are, the planner would first multiply all that has none into one huge table.
        self.steps = plan(scopes, {target, ROW}, {**self.sizes, ROW: 1})

    def widest(self, *, per_row: bool) -> int:
        """Return the cells in the largest table, or in one row of the largest table that has rows."""
        steps = (step for step in self.steps if ROW in step.variables or not per_row)
        return max(map(self._cells, steps), default=self.sizes[self.target])

    def costliest(self) -> int:
        """Return the variable, of those seen only sometimes, that takes part in the most work."""
        work: Counter[int] = Counter()
        for step in self.steps:
            work.update(dict.fromkeys(step.variables, self._cells(step)))
        return max(self.sometimes, key=work.__getitem__)

    def _cells(self, step: Step) -> int:
        return math.prod(self.sizes.get(variable, 1) for variable in step.variables)

    def log_joint(self, codes: np.ndarray) -> np.ndarray:
        """Return log P(target, evidence) as (rows, values). `codes` is (variables, rows), negative if unobserved."""
        if self.widest(per_row=False) > MOST_CELLS:
            raise ModelError(
                f"summing over the unknown variables needs a table of {self.widest(per_row=False):,} cells, past the "
                f"limit of {MOST_CELLS:,}; give more of them, or train with fewer edges or bins"
            )
        size = max(1, _BLOCK_CELLS // self.widest(per_row=True))
        return np.concatenate([self._block(codes[:, row : row + size]) for row in range(0, codes.shape[1], size)])

    def _block(self, codes: np.ndarray) -> np.ndarray:
        total = np.zeros((self.sizes[self.target], codes.shape[1]))
        for factor in self._factors(codes):
            total += factor.spread((self.target, ROW))
        return total.T

    def _factors(self, codes: np.ndarray) -> Iterator[Factor]:
        observed = {variable: codes[variable] for variable in self.always}
        yield from (factor.given(observed) for factor in self.plain)
        linked = [factor.given(observed) for factor in self.linked]
        yield from contracted(linked + [self._indicator(v, codes[v]) for v in self.sometimes], self.steps)

    def _indicator(self, variable: int, codes: np.ndarray) -> Factor:
        possible = (codes == np.arange(self.sizes[variable])[:, None]) | (codes < 0)
        return Factor((variable, ROW), np.where(possible, 0.0, -np.inf))

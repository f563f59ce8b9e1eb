"""A belief network's variables, values and table entries in words, for `inspect` and `--explain`."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from textnb.classifiers.columns.inference import Network


class NetworkNames(NamedTuple):
    """Each list has an entry for each variable. The first is the class's."""

    variables: Sequence[str]
    values: Sequence[Sequence[str]]
    binned: Sequence[bool]

    def setting(self, variable: int, code: int) -> str:
        """Write "sky=sun", but "age<18": "age=<18" would read as at most 18."""
        value = self.values[variable][code]
        is_bound = self.binned[variable] and value.startswith(("<", ">="))
        return self.variables[variable] + ("" if is_bound else "=") + value

    def entry(self, variable: int, parents: Sequence[int], codes: Sequence[int]) -> str:
        """Name the entry of a variable's table that a row uses, as in "temp=hot | sky=sun". The class is left open."""
        own = self.setting(variable, codes[variable]) if variable else self.variables[0]
        given = [self.setting(parent, codes[parent]) for parent in parents if parent]
        return own + (" | " + ", ".join(given) if given else "")

    def table(self, network: Network, variable: int, most_rows: int) -> dict[str, dict[str, float]]:
        """Return the variable's distribution under each setting of its parents."""
        table = network.tables[variable]
        each_parent = (
            [self.setting(p, code) for code in range(len(self.values[p]))] for p in network.parents[variable]
        )
        rows = table.reshape(math.prod(table.shape[:-1]), table.shape[-1])[:most_rows].tolist()
        return {
            ", ".join(given): dict(zip(self.values[variable], row, strict=True))
            for given, row in zip(itertools.product(*each_parent), rows, strict=False)
        }

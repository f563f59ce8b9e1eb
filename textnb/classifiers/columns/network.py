"""`network`: a belief network with the user's graph. Its variable 0 is the class, and the layout's come after."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace

from textnb.classifiers.base import Fit
from textnb.classifiers.columns import graph
from textnb.classifiers.columns.base import IMPOSSIBLE, ColumnClassifier, shown
from textnb.classifiers.columns.inference import Network
from textnb.classifiers.columns.kinds import matching, naive_layout
from textnb.classifiers.columns.layout import Layout, Observed
from textnb.classifiers.columns.likelihoods import conditional
from textnb.classifiers.columns.network_names import NetworkNames
from textnb.classifiers.columns.passes import counting_pass, sampling_pass
from textnb.data.records import Batch, Label
from textnb.decide.contributions import Contributions
from textnb.decide.scores import Scores
from textnb.engine.job import Job
from textnb.errors import InputError
from textnb.stats.column_counts import ColumnCounts
from textnb.util.value import Value

_BLOCK_CELLS = 4_000_000  # rows times variables
_MOST_SHOWN = 200  # rows of one table, or ten times `top`


class BeliefNetwork(Value, ColumnClassifier, frozen=True, tag="network"):
    layout: Layout
    statistic: ColumnCounts
    alpha: float
    class_name: str
    class_children: tuple[int, ...]
    augmented: bool = False  # learned as a tree on top of Naive Bayes, toward which it is smoothed

    @cached_property
    def names(self) -> list[str]:
        return [self.class_name, *(variable.name for variable in self.layout.variables)]

    @cached_property
    def levels(self) -> list[dict[Any, int]]:
        """The code of each value of each of the layout's variables."""
        owns = ([level for level in table.values[-1] if level != ""] for table in self.statistic.tables)
        return [dict(zip(own or [""], itertools.count())) for own in itertools.islice(owns, len(self.names) - 1)]

    @cached_property
    def network(self) -> Network:
        children = set(self.class_children)
        layout = self.layout
        parents = [[0] * (at in children) + [p + 1 for p in family] for at, family in enumerate(layout.parents)]
        tables = [self._table(at, at in children) for at in range(len(parents))]
        counts = self.statistic.sizes
        if layout.class_parents:
            counts = np.moveaxis(self.statistic.tables[-1].over([self._values(p) for p in layout.class_parents]), 0, -1)
        return Network(
            [[p + 1 for p in layout.class_parents], *parents], [conditional(counts, self._class_alpha), *tables]
        )

    @property
    def _class_alpha(self) -> float:
        return 0 if self.augmented else self.alpha

    def _values(self, at: int) -> list[Any]:
        return list(self.levels[at])

    def _table(self, at: int, given_class: bool) -> np.ndarray:
        table = self.statistic.tables[at]
        family = [self._values(member) for member in (*self.layout.parents[at], at)]
        counts = table.over(family)
        naive = None
        if self.augmented and len(family) > 1:
            naive = conditional(table.over([table.values[0], family[1]]).sum(axis=1, keepdims=True), self.alpha)
        return conditional(counts if given_class else counts.sum(axis=0), self.alpha, naive)

    def values(self, labels: Sequence[Label], variable: int) -> list[str]:
        """Name the values of a variable of the network."""
        if not variable:
            return list(map(str, labels))
        at = variable - 1
        return [self.layout.variables[at].spelled(level, self.statistic.spellings[at]) for level in self.levels[at]]

    def codes(self, observed: Observed, count: int) -> np.ndarray:
        """Return (variables, rows). A value that was never seen counts as unobserved, like the class."""
        known = zip(observed, self.levels, strict=True)
        return np.stack([np.full(count, -1, np.int32), *(column.codes(levels) for column, levels in known)])

    def likelihoods(self, observed: Observed, count: int) -> Scores:
        codes = self.codes(observed, count)
        joint = self.network.log_joint(0, codes)
        best = joint.max(axis=1, keepdims=True)
        joint = np.where(np.isneginf(joint), np.nan_to_num(best, neginf=-1e300) + IMPOSSIBLE, joint)
        seen = codes[1:] >= 0
        if self.layout.terms:  # A text without any of the terms is unknown, though each absence is observed.
            terms = slice(len(self.layout.schema.columns), None)
            seen[terms] = np.reshape([column.rows > 0 for column in observed[terms]], seen[terms].shape)
        return Scores(joint - self._log_priors, np.asarray(seen.any(axis=0)))

    @property
    def _log_priors(self) -> np.ndarray:
        """The class priors, which the decision adds to every score. The network's joint already has them."""
        return np.log(np.maximum(self.statistic.sizes, 1) / max(self.statistic.sizes.sum(), 1))

    def score(self, batch: Batch) -> Scores:
        blocks = batch.pieces(max(_BLOCK_CELLS // len(self.names), 1))
        scores = Scores.join([self.likelihoods(self.layout.read(block), len(block)) for block in blocks])
        for row in np.flatnonzero(scores.values.max(axis=1) < -1e299)[:1].tolist():
            cells = ", ".join(f"{name}={shown(cells[row])}" for name, cells in batch.features.items())
            raise impossible(cells[:200] or "a text")
        return scores

    @property
    def exact_likelihoods(self) -> bool:
        return not self.layout.class_parents and not self._class_alpha

    @property
    def fixed_parts(self) -> int:
        return len(self.names)

    def explain(self, batch: Batch) -> Contributions:
        wording = self._wording(())
        codes = self.codes(self.layout.read(batch), len(batch))
        terms = dict(self.network.family_terms(0, codes))
        if 0 in terms:
            terms[0] -= self._log_priors
        variables = list(terms)
        logs = np.reshape(list(terms.values()), (len(terms), len(batch), len(self.statistic.sizes))).swapaxes(0, 1)
        seen = ~np.isnan(logs[:, :, 0])
        by_row = codes.T.tolist()

        def name(row: int, column: int) -> str:
            variable = variables[column]
            return wording.entry(variable, self.network.parents[variable], by_row[row])

        return Contributions.of_cells([self.names[v] for v in variables], seen, logs[seen].clip(IMPOSSIBLE), name)

    def _wording(self, labels: Sequence[Label]) -> NetworkNames:
        values = [self.values(labels, variable) for variable in range(len(self.names))]
        return NetworkNames(self.names, values, [False, *(bool(each.cuts) for each in self.layout.variables)])

    @cached_property
    def edges(self) -> list[graph.Edge]:
        families = zip(self.names, self.network.parents, strict=True)
        return [(self.names[parent], child) for child, parents in families for parent in parents]

    def headline(self) -> str:
        kind = "tree-augmented Naive Bayes" if self.augmented else "belief network"
        edges = f"{len(self.edges):,} edge{'s' * (len(self.edges) != 1)}"
        return f"{kind} with {len(self.names):,} variables and {edges}, alpha {self.alpha:g}"

    def describe(self, labels: Sequence[Label], top: int) -> dict[str, Any]:
        wording = self._wording(labels)
        most = max(_MOST_SHOWN, 10 * top)
        tables = {name: wording.table(self.network, variable, most) for variable, name in enumerate(self.names)}
        edges = [f"{parent}->{child}" for parent, child in self.edges]
        return {"edges": edges, "tables": tables, "dot": graph.dot(self.names, self.edges)}


def impossible(evidence: str) -> InputError:
    return InputError(
        f"the evidence is impossible: the network gives {evidence} probability 0, as nothing like it was seen in "
        "training; train with --alpha above 0 to allow for it"
    )


def train(job: Job) -> Fit:
    settings = job.settings
    columns = job.data.columns
    edges = graph.parse_edges(settings.edges or "")
    if columns.text or not columns.features:
        raise InputError("--method network is for the columns of a table; give --features all, and no --text")
    class_name = columns.label or _class_name(edges, list(columns.features))
    of_class, *parents = graph.parents_by_edges(edges, [class_name, *columns.features])
    layout = replace(
        naive_layout(sampling_pass(job), settings, discrete=True),
        parents=tuple(tuple(parent - 1 for parent in family if parent) for family in parents),
        class_parents=tuple(parent - 1 for parent in of_class),
    )
    children = tuple(at for at, family in enumerate(parents) if 0 in family)
    alpha = 1.0 if settings.alpha is None else settings.alpha
    summary = counting_pass(job, layout)
    fit = Fit.of(BeliefNetwork(layout, summary.statistic, alpha, class_name, children), summary)
    unlinked = f"no edge names the label {class_name!r}, so the network can answer queries but not classify"
    return fit if children or of_class else fit._replace(notes=[unlinked])


def _class_name(edges: list[graph.Edge], features: list[str]) -> str:
    """Labels passed in Python have no column, so theirs is the one name in the edges that is not a feature."""
    others = {name for edge in edges for name in edge if matching(name, features) is None}
    return others.pop() if len(others) == 1 else "label"

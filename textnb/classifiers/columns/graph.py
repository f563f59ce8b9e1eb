"""A belief network's graph as users write it and see it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from textnb.classifiers.columns.kinds import matching
from textnb.data.labels import listed
from textnb.errors import InputError, SettingError

Edge = tuple[str, str]


def parse_edges(text: str) -> list[Edge]:
    """Read "a->b, a->c", or a chain such as "a->b->c"."""
    edges: list[Edge] = []
    for chain in filter(str.strip, re.split(r"[,;\n]", text)):
        names = [name.strip() for name in re.split(r"->|→", chain)]
        if len(names) < 2 or not all(names):
            raise SettingError(f'{chain.strip()!r} is not an edge; write --edges "a->b,a->c", with the quotes')
        edges += pairwise(names)
    if not edges:
        raise SettingError('--method network needs its graph, as in --edges "a->b,a->c"; --method tan learns one')
    return edges


def parents_by_edges(edges: Sequence[Edge], names: list[str]) -> list[tuple[int, ...]]:
    """Return each variable's parents. Refuse a name that is none of them, and a cycle."""
    parents: dict[str, set[str]] = {name: set() for name in names}
    for edge in edges:
        parent, child = (known_name(name, names, "--edges") for name in edge)
        parents[child].add(parent)
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        raise InputError(f"the edges form a cycle, {' -> '.join(error.args[1])}; remove or turn one of them") from None
    return [tuple(sorted(map(names.index, parents[name]))) for name in names]


def known_name(name: str, names: list[str], source: str) -> str:
    if (found := matching(name, names)) is None:
        raise InputError(f"{source} names {name!r}, which is not a variable; they are {listed(names, 20)}")
    return found


def dot(names: Sequence[str], edges: Sequence[Edge]) -> str:
    """Write the graph for Graphviz. The first name is the class."""
    nodes = [_quoted(names[0]) + " [peripheries=2]", *map(_quoted, names[1:])]
    arrows = [f"{_quoted(parent)} -> {_quoted(child)}" for parent, child in edges]
    return "digraph network {\n" + "".join(f"  {line};\n" for line in nodes + arrows) + "}"


def _quoted(name: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in name)
    return '"' + printable.replace("\\", "\\\\").replace('"', '\\"') + '"'

"""A loss matrix from a CSV file: a header of decisions, then a row per true label."""

import os

from textnb.errors import InputError
from textnb.readers.csv.cells import Cells
from textnb.readers.csv.header import extent
from textnb.readers.csv.quoting import Dialect
from textnb.readers.open import read


def read_costs(path: str | os.PathLike[str]) -> dict[str, dict[str, float]]:
    lines = read(path, input_format="lines", labels="ignored").collect().texts or []
    delimiter = max("\t;,", key=lambda mark: sum(mark in line for line in lines))
    table = Cells("\n".join(lines).encode(), Dialect(delimiter, spaced=True))
    rows = [[cell.strip() for cell in row] for row in table.rows()]
    rows = [row[: extent(row)] for row in rows]
    numbered = [(number, row) for number, row in enumerate(rows, 1) if len(row) > 1]
    if len(numbered) < 2:
        raise InputError(f"{path}: costs are a header of decisions, then a row per true label, as in ',ham,spam'")
    (_, header), *body = numbered
    # The corner above the true labels may be named, blank or left out.
    decisions = header[len(header) >= max(len(row) for _, row in body) :]
    if not all(decisions) or len(set(decisions)) < len(decisions):
        raise InputError(f"{path}: each decision in the header needs a name of its own")
    costs = {}
    for number, (label, *cells) in body:
        if label in costs:
            raise InputError(f"{path}, line {number}: {label!r} has a row already")
        try:
            losses = [float(cell if delimiter == "," else cell.replace(",", ".")) for cell in cells]
            costs[label] = dict(zip(decisions, losses, strict=True))
        except ValueError:
            raise InputError(f"{path}, line {number}: expected a true label, then {len(decisions)} numbers") from None
    return costs

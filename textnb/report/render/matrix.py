"""The confusion matrix in blocks of columns, each narrow enough to print and with headings of its own."""

import math
from typing import NamedTuple

from textnb.report import Results
from textnb.report.render.tables import MOST_ROWS

_MOST_COLUMNS = 20
_DIGITS_ACROSS = 66  # what fits on an A4 or Letter page beside the names of the rows


class MatrixCell(NamedTuple):
    records: int
    share: float  # of its row
    kind: str  # "hit", "miss", or "aside" for a decision that is no label


class MatrixBlock(NamedTuple):
    decisions: list[str]
    rows: dict[str, list[MatrixCell]]  # by true label


def blocks(r: Results) -> list[MatrixBlock]:
    if not r["confusion"] or len(r["labels"]) > MOST_ROWS:
        return []
    columns = len(r["decisions"])
    digits = len(f"{max(map(max, r['confusion'])):,}")
    count = math.ceil(columns / min(_MOST_COLUMNS, _DIGITS_ACROSS // digits))
    return [_block(r, range(part * columns // count, (part + 1) * columns // count)) for part in range(count)]


def _block(r: Results, columns: range) -> MatrixBlock:
    """Leave out the rows that have nothing here, unless their own column is."""
    rows = {}
    for number, (label, counts) in enumerate(zip(r["labels"], r["confusion"], strict=True)):
        if number in columns or any(counts[at] for at in columns):
            total = sum(counts) or 1
            kinds = ("hit" if at == number else "miss" if at < len(r["labels"]) else "aside" for at in columns)
            rows[label] = [
                MatrixCell(counts[at], counts[at] / total, kind) for at, kind in zip(columns, kinds, strict=True)
            ]
    return MatrixBlock([r["decisions"][at] for at in columns], rows)

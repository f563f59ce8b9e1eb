"""The explanations of several records, as `Model.explain` returns them."""

from typing import Any

import numpy as np

from textnb.data.results import pandas_frame, polars_frame

_MOST_SHOWN = 10


class Explanations(list[Any]):
    """A list with an explanation for each record."""

    row_index: Any = None  # of the caller's pandas frame or series

    def __str__(self) -> str:
        return "\n\n".join(map(str, self))

    def to_pandas(self) -> Any:
        """Return a row for each part of each explanation, under its record's index: `label`, `term` and `share`."""
        records, columns = self._columns()
        return pandas_frame(columns, records if self.row_index is None else self.row_index[records])

    def to_polars(self) -> Any:
        """As `to_pandas`, with the index or the record's position as the first column."""
        records, columns = self._columns()
        if self.row_index is None:
            return polars_frame({"record": records, **columns})
        return polars_frame(columns, self.row_index[records])

    def _repr_html_(self) -> str:
        more = f"<div>and {len(self) - _MOST_SHOWN:,} more</div>" if len(self) > _MOST_SHOWN else ""
        return "".join(why._repr_html_() for why in self[:_MOST_SHOWN]) + more

    def _columns(self) -> tuple[np.ndarray, dict[str, list[Any]]]:
        rows = [(record, *row) for record, why in enumerate(self) for row in why.rows()]
        records, labels, terms, shares = ([row[at] for row in rows] for at in range(4))
        return np.array(records, dtype=np.intp), {"label": labels, "term": terms, "share": shares}

"""Where a person finds a record that the report shows.

A worker does not know how many records come before its part of the input. So each record gets an address, made of the
numbers of its part and of its row there, which becomes a place such as "news.csv, row 163" once all is read.
"""

from collections.abc import Iterable, Mapping
from itertools import islice

import numpy as np
from msgspec.structs import replace

from textnb.data.records import Batch, Dataset
from textnb.report import Results
from textnb.report.measure.heading import without_shared_folder
from textnb.report.measure.plain import whole_characters
from textnb.util.arrays import offsets

_ADDRESS = "\0address"  # a key of `Batch.kept` that no column of the user's has
_PART = 2**40  # An address is the part's number times this, plus the row.
_LISTS = ("mistakes", "suspect_labels", "changed", "unfamiliar_examples", "empty_examples")


def addressed(batch: Batch, part: int = 0) -> Batch:
    return replace(batch, kept={**batch.kept, _ADDRESS: part * _PART + np.arange(len(batch))})


def addresses(batch: Batch) -> np.ndarray:
    """They rise in the order of the input."""
    return np.asarray(batch.kept.get(_ADDRESS, ()), dtype=np.int64)


def reference(batch: Batch, at: int) -> Results:
    """Start an example of this record. It holds the record's address until `name_records` replaces that."""
    own_id = None if batch.ids is None else whole_characters(str(batch.ids[at]))
    return {"id": own_id or None, "address": int(batch.kept[_ADDRESS][at])}


def id_of(batch: Batch, at: int) -> str:
    """For data that was addressed as one part."""
    row = reference(batch, at)
    return row["id"] or str(row["address"] + 1)


def examples_in(results: Results) -> list[Results]:
    copies = (row for group in results.get("duplicate_groups", ()) for row in group["examples"])
    return [*(row for key in _LISTS for row in results.get(key, ())), *copies]


def name_records(examples: Iterable[Results], data: Dataset, part_sizes: Mapping[int, int]) -> None:
    """Give each example its `where`, and as its `id` its number in the input if it has none of its own."""
    starts = offsets(np.array([size for _, size in sorted(part_sizes.items())], dtype=np.int64)).tolist()
    rows = [(row, divmod(row.pop("address"), _PART)) for row in examples]
    positions = [(row, starts[part] + at) for row, (part, at) in rows]
    places = _places(data, {position for row, position in positions if row["id"] is None})
    for row, position in positions:
        row["where"] = f"id {row['id']}" if row["id"] else places.get(position, f"record {position + 1}")
        row["id"] = row["id"] or str(position + 1)


def _places(data: Dataset, positions: set[int]) -> dict[int, str]:
    if not positions or data.places is None:
        return {}
    numbered = enumerate(islice(data.places(), max(positions) + 1))
    places = {position: place for position, place in numbered if position in positions}
    return dict(zip(places, without_shared_folder([*places.values(), *data.name.split(", ")]), strict=False))

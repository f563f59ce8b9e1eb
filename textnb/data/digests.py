"""A record's identity: a 64-bit digest of what a model counts of it.

Ledgers hold digests, so a rule for making them never changes: a better one gets the next number, and each model
records the number of its own. Rules 1 and 2 differ only for table rows, and for mail, which brings its own digests.
"""

from collections.abc import Mapping
from functools import partial
from typing import Protocol

import numpy as np
from msgspec.structs import replace

from textnb.data.categories import Categories
from textnb.data.number_columns import decimal_marks, is_zero_padded, leniently, mostly_words
from textnb.data.records import Batch, Dataset
from textnb.data.released_digests import hashes, mixed, released_row_digests
from textnb.util.utf8 import utf8

DIGEST_RULE = 2  # the rule of new models


class TableReader(Protocol):
    """A model's way of reading a table. Only it can say whether "01" and "1" are one number or two codes."""

    def with_digests(self, batch: Batch, rule: int) -> Batch: ...


def digests_of(batch: Batch) -> np.ndarray:
    """Return the digests that the batch carries, or else make them by today's rule."""
    if batch.digests is not None:
        return batch.digests
    if batch.features:
        return row_digests(batch, _evident_keys(batch))
    return _content_digests(batch)


def identified(data: Dataset, rule: int, schema: TableReader | None = None) -> Dataset:
    """Return the same records, with the digests under which a model with this rule and schema knows them."""
    if schema is None and (rule == DIGEST_RULE or not data.columns.features):
        return data
    return data.changed(partial(with_digests, rule=rule, schema=schema))


def with_digests(batch: Batch, rule: int, schema: TableReader | None = None) -> Batch:
    """Do `identified` for one batch."""
    if not batch.features:
        return batch
    if schema is not None:
        return schema.with_digests(batch, rule)
    return batch if rule == DIGEST_RULE else replace(batch, digests=released_row_digests(batch))


def row_digests(batch: Batch, keys: Mapping[str, np.ndarray]) -> np.ndarray:
    """Join each row's text or vector with the key of its cell in each column."""
    has_content = batch.texts is not None or batch.vectors is not None
    digests = _content_digests(batch) if has_content else np.ones(len(batch), np.uint64)
    for name in sorted(keys):
        digests = mixed(digests + keys[name])
    return digests


def number_keys(values: np.ndarray) -> np.ndarray:
    """Return the bits of each number, with one pattern for both zeros and one for every NaN."""
    return np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)


def category_keys(column: Categories) -> np.ndarray:
    """Hash each category. An empty cell and a plain whole number have the keys that they have in a numeric column."""
    keys = hashes(utf8(list(column.values)), len(column.values))
    numbers = {at: float(value or "nan") for at, value in enumerate(column.values) if _is_plain(value)}
    keys[list(numbers)] = number_keys(np.array(list(numbers.values())))
    return keys[column.rows]


def _is_plain(value: str) -> bool:
    return value in ("", "0") or (value.isascii() and value.isdigit() and value[0] != "0" and len(value) < 16)


def _evident_keys(batch: Batch) -> dict[str, np.ndarray]:
    """Key the cells before there is a schema. A column that may hold codes is taken as codes, which merges no rows."""
    table = batch.features
    likely = {name: cells for name, cells in table.items() if not (mostly_words(cells, 8) or is_zero_padded(cells))}
    read = {name: leniently(table[name], mark) for name, mark in decimal_marks(likely, {}).items()}
    keys = {name: number_keys(values) for name, values in read.items() if not np.isinf(values).any()}
    return keys | {name: category_keys(Categories.of(cells)) for name, cells in table.items() if name not in keys}


def _content_digests(batch: Batch) -> np.ndarray:
    if batch.texts is not None:
        return hashes(utf8(batch.texts), len(batch))
    return hashes((row.astype("<f8").tobytes() for row in np.asarray(batch.vectors)), len(batch))

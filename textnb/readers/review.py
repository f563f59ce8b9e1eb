"""Read back the file that `report --review` writes and a person fills in.

Spreadsheets rewrite cells: they take 007 for a number, round long numbers and change line ends and encodings. So beside
the text that people read, each row carries an exact copy of its record, in a form that they leave alone.
"""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from textnb.data.records import Batch, Columns, Dataset, Part
from textnb.readers.bytes.sources import Source
from textnb.readers.columns.cells import BadRecordError, string
from textnb.readers.columns.plan import Plan
from textnb.readers.request import ReadOptions

LABEL = "label"
RECORD = "textnb_record"  # A long record goes on in textnb_record_2, and so on.
NO_LABELS = "(none)"  # for a multi-label record that has none, as a blank means that nobody has looked
_UNDECIDED = ("", "?", "??", "???", "-", "n/a", "skip")  # what people type when they cannot tell
CELL_CHARACTERS = 32_000  # Excel holds 32,767.
_PREFIX = "r"  # A cell that starts with a letter is never taken for a number or a formula.
_MOST_BYTES = 300_000_000  # of one unpacked record
_BYTES = "\0bytes"  # the key of a JSON object that stands for a raw message
_ARRAYS = {"digests": np.uint64, "vectors": np.float64}


def packed_cells(record: Batch, shown_label: str) -> dict[str, str]:
    """Return the cells that hold a batch of one record, and what its label cell said when the file was written."""
    content = {name: getattr(record, name) for name in ("texts", "features", "fields", "raw", *_ARRAYS)}
    written = json.dumps([shown_label, content], default=_as_json)
    code = base64.b64encode(zlib.compress(written.encode())).decode()
    pieces = [_PREFIX + code[start : start + CELL_CHARACTERS] for start in range(0, len(code), CELL_CHARACTERS)]
    return {RECORD + f"_{number}" * (number > 1): piece for number, piece in enumerate(pieces, 1)}


def _as_json(value: Any) -> Any:
    if isinstance(value, bytes):
        return {_BYTES: value.decode("latin-1")}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return list(value) if isinstance(value, Sequence) else str(value)


def _from_json(value: dict[str, Any]) -> Any:
    return value[_BYTES].encode("latin-1") if _BYTES in value else value


def _unpacked(cells: Iterable[Any], row: int) -> tuple[str, Batch]:
    try:
        code = "".join(string(cell).removeprefix(_PREFIX) for cell in cells)
        stream = zlib.decompressobj()
        written = stream.decompress(base64.b64decode(code), _MOST_BYTES)
        if not stream.eof:
            raise ValueError("cut short")
        shown_label, content = json.loads(written, object_hook=_from_json)
        content |= {name: np.array(content[name], kind) for name, kind in _ARRAYS.items() if content[name] is not None}
        return shown_label, Batch(count=1, **content)
    except (ValueError, TypeError, KeyError, zlib.error):
        problem = f'its "{RECORD}" is missing or was edited; restore it, and put records of your own in another file'
        raise BadRecordError(row, problem) from None


def is_review(columns: Mapping[str, Any]) -> bool:
    return RECORD in columns and LABEL in columns


class ReviewPlan(Plan, frozen=True, kw_only=True):
    """Reads the rows whose label a person has filled in or changed."""

    packed: tuple[str, ...]  # the columns that hold the records
    first: Batch  # the first record, which shows what kind they all are

    @classmethod
    def of(cls, sample: Mapping[str, Sequence[Any]], request: ReadOptions) -> ReviewPlan:
        packed = tuple(sorted((name for name in sample if name.startswith(RECORD)), key=lambda name: (len(name), name)))
        try:
            _, first = _unpacked((cell for name in packed for cell in sample[name][:1]), 0)
        except BadRecordError:  # Reading that row will report it, with its place in the file.
            first = Batch(count=0, texts=[])
        return cls(label=LABEL, multi_label=bool(request.multi_label), packed=packed, first=first)

    @property
    def wanted(self) -> list[str]:
        return [LABEL, *self.packed]

    def batch(self, columns: dict[str, Any], remarks: dict[str, int] | None = None) -> Batch:
        records = []
        labels = []
        for row, cell in enumerate(columns[LABEL]):
            if (label := string(cell).strip()).casefold() not in _UNDECIDED:
                shown_label, record = _unpacked((columns[name][row] for name in self.packed), row)
                if label != shown_label:
                    records.append(record)
                    labels.append("" if label == NO_LABELS else label)
        batch = Batch.join(records or [self.first.take([])])
        batch.labels = self._labels({LABEL: labels})
        batch.remarks = dict(remarks or {})
        if untouched := len(columns[LABEL]) - len(records):
            batch.remarks["left out the rows of the review whose label is blank or unchanged: {:,}"] = untouched
        return batch

    def dataset(self, parts: Callable[[], Iterable[Part]], source: Source, kind: str, notes: list[str]) -> Dataset:
        data = super().dataset(parts, source, f"a review in {kind}", notes)
        text = () if self.first.texts is None else ("text",)
        data.columns = Columns(text=text, label=LABEL, features=tuple(self.first.features))
        data.reviewed = True
        data.mail = bool(self.first.fields)
        data.vectors = self.first.vectors is not None
        return data

"""The rows that `classify` prints. They are made in the workers, a column at a time."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import repeat
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from textnb.data.labels import label_text
from textnb.data.records import Batch, HeldPart, Part
from textnb.util.escaping import csv_cell, display_width, printable

if TYPE_CHECKING:
    from textnb.decide.predictions import Predictions
    from textnb.predictor import Predictor

_json = msgspec.json.Encoder(enc_hook=str).encode
_REPETITIVE = ("label", "status", "against")
_WIDTHS = {"id": 6, "probability": 11, "log_odds": 9, "status": 11}
_PREVIEW = 60
_SCORES_AT_ONCE = 200_000  # however many classes there are


class Block(msgspec.Struct):
    header: str
    rows: str  # with "%d" for each record's number if `numbered`, which only the parent knows
    count: int
    numbered: bool
    remarks: dict[str, int]

    def text(self, first: int) -> bytes:
        rows = self.rows % tuple(range(first, first + self.count)) if self.numbered else self.rows
        return ((self.header if first == 1 and self.count else "") + rows).encode(errors="backslashreplace")


class RowWriter(msgspec.Struct):
    predictor: Predictor
    style: str
    terminal: bool
    probabilities: bool
    explain: bool
    top: int | None

    def __call__(self, part: Part) -> Block:
        batch = part.read()
        blocks = list(map(self._block, batch.pieces(_SCORES_AT_ONCE // len(self.predictor.decider.decisions))))
        rows = "".join(block.rows for block in blocks)
        return Block(blocks[0].header, rows, len(batch), blocks[0].numbered, batch.remarks)

    def _block(self, batch: Batch) -> Block:
        if self.explain:
            predictions, explanations = self.predictor.explain(batch, self.top)
        else:
            predictions = self.predictor(batch)
            explanations = []
        columns = {} if batch.ids is None else {"id": batch.ids}
        columns.update(predictions.columns())
        if self.probabilities:
            columns.update(self._probabilities(predictions))
        if self.explain and self.style != "table":
            columns.update(self._evidence(explanations))
        if self.style == "table" and batch.texts is not None and not batch.kept:
            columns["text"] = [" ".join(text[: 4 * _PREVIEW].split())[:_PREVIEW] for text in batch.texts]
        for name, cells in batch.kept.items():
            while name in columns or name == "id":
                name = f"input_{name}"
            columns[name] = cells
        styled = {"csv": self._csv, "jsonl": self._jsonl, "table": self._table}[self.style]
        header, number, rows = styled(columns, batch.ids is None)
        if self.terminal or self.style == "table":
            header = printable(header)
            rows = list(map(printable, rows))
        if explanations and self.style == "table":
            rows = ["\n".join([row, *map(printable, why.lines())]) for row, why in zip(rows, explanations, strict=True)]
        if number and "%" in "".join(rows):
            rows = list(map(str.replace, rows, repeat("%"), repeat("%%")))
        text = number + f"\n{number}".join(rows) + "\n" if rows else ""
        return Block(header and header + "\n", text, len(batch), bool(number), {})

    def header_alone(self) -> bytes:
        return self(HeldPart(Batch(count=0), 0)).header.encode()

    def _probabilities(self, predictions: Predictions) -> dict[str, Any]:
        if self.style != "jsonl":
            return predictions.probability_columns()
        labels = list(map(str, self.predictor.state.labels))
        return {"probabilities": [dict(zip(labels, row, strict=True)) for row in predictions.probabilities.tolist()]}

    def _evidence(self, explanations: list[Any]) -> dict[str, Any]:
        exact = self.predictor.state.classifier.exact_likelihoods
        return self.predictor.decider.explanation_columns(explanations, exact, flat=self.style == "csv")

    # Each style returns the header, the start of a row if it is to be numbered, and the rows.

    def _csv(self, columns: dict[str, Any], numbered: bool) -> tuple[str, str, list[str]]:
        cells = [_cells(name, column, lambda value: csv_cell(_plain(value))) for name, column in columns.items()]
        header = ",".join(map(csv_cell, ["id"] * numbered + list(columns)))
        return header, "%d," * numbered, list(map(",".join, zip(*cells, strict=True)))

    def _jsonl(self, columns: dict[str, Any], numbered: bool) -> tuple[str, str, list[str]]:
        pieces: list[Any] = []
        for name, column in columns.items():
            key = ("," if pieces or numbered else "{") + _json(name).decode() + ":"
            as_text = label_text if name == "label" else lambda value: value
            pieces += [repeat(key), _cells(name, column, lambda value: _json(as_text(value)).decode())]  # noqa: B023
        return "", '{"id":"%d"' * numbered, list(map("".join, zip(*pieces, repeat("}"))))

    def _table(self, columns: dict[str, Any], numbered: bool) -> tuple[str, str, list[str]]:
        cells = []
        for name, column in columns.items():
            if isinstance(column, np.ndarray) and column.dtype.kind == "f":
                width = max(_WIDTHS.get(name, 6), display_width(name))
                digits = 2 if name == "log_odds" else 4
                cells.append([name.rjust(width), *(f"{value:{width}.{digits}f}" for value in column.tolist())])
            else:
                texts = [printable(text) for text in (name, *map(_plain, column))]
                others = map(str, self.predictor.decider.decisions) if name == "label" else ()
                width = max(_WIDTHS.get(name, 0), *map(display_width, [*texts, *others]))
                cells.append([text + " " * (width - display_width(text)) for text in texts])
        header, *rows = ("  ".join(row).rstrip() for row in zip(*cells, strict=True))
        return "id".ljust(_WIDTHS["id"] + 2) * numbered + header, f"%-{_WIDTHS['id']}d  " * numbered, rows


def _cells(name: str, column: Sequence[Any] | np.ndarray, render: Any) -> Sequence[str]:
    if isinstance(column, np.ndarray) and column.dtype.kind == "f":
        return _json(column.tolist()).decode()[1:-1].split(",") if len(column) else []
    if name in _REPETITIVE and len(column) and not isinstance(column[0], list):
        render = cache(render)
    return list(map(render, column))


def _plain(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return _json(value).decode() if isinstance(value, list | tuple | dict | msgspec.Struct) else str(value)

"""Write the file of records that a person is to label or correct. `readers/review.py` reads it back."""

import re
import shutil
from pathlib import Path
from typing import Any

from textnb.data.records import Batch, Dataset
from textnb.errors import TextNBError
from textnb.readers.columns.cells import string
from textnb.readers.columns.names import distinct
from textnb.readers.review import CELL_CHARACTERS, LABEL, NO_LABELS, RECORD, packed_cells
from textnb.report import Results
from textnb.report.measure.suspects import Flagged
from textnb.util.escaping import csv_cell
from textnb.util.files import replacing
from textnb.util.wording import counted

_ABOUT = (LABEL, "suggested", "probability", "reason", "id", "where")
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")  # Spreadsheets and CSV readers stumble on them.


def write_review(path: Path, flagged: Flagged, data: Dataset) -> list[str]:
    """Write the records, whose examples have been given their places. Return notes for the user."""
    batch = flagged.batch
    text = [data.columns.text[0] if len(data.columns.text) == 1 else "text"] * (batch.texts is not None)
    labels = [_label_cell(example.get("label", "")) for example in flagged.examples]
    packed = [packed_cells(batch.take([at]), label) for at, label in enumerate(labels)]
    holders = list(max(packed, key=len, default=[RECORD]))
    others = _other_columns(batch, data)
    rows = [distinct([*_ABOUT, *text, *batch.features, *others, *holders])]
    for at, (label, example, cells) in enumerate(zip(labels, flagged.examples, packed, strict=True)):
        rows.append([label, *_about(example), *_shown(batch, others, at), *(cells.get(name, "") for name in holders)])
    notes = _keep_earlier_work(path)
    with replacing(path, private=data.mail) as file:
        # Excel takes a file for UTF-8 only if it starts with a byte order mark.
        file.write("".join(",".join(map(csv_cell, row)) + "\r\n" for row in rows).encode("utf-8-sig", "replace"))
    return notes


def _label_cell(label: Any) -> str:
    return label if isinstance(label, str) else "; ".join(label) or NO_LABELS


def _about(example: Results) -> list[str]:
    reason = example.get("reason", "label may be wrong")
    return [_label_cell(example["suggested"]), f"{example['probability']:.3f}", reason, example["id"], example["where"]]


def _other_columns(batch: Batch, data: Dataset) -> dict[str, Any]:
    """Return the input's columns that the model does not read, but a person may want to."""
    roles = data.columns
    shown = {*roles.text, *roles.features, *roles.label_columns, roles.label, roles.id, *_ABOUT, "text"}
    return {name: cells for name, cells in batch.kept.items() if name not in shown and name.isprintable()}


def _shown(batch: Batch, others: dict[str, Any], at: int) -> list[str]:
    columns = [*([] if batch.texts is None else [batch.texts]), *batch.features.values(), *others.values()]
    cells = (_CONTROLS.sub(" ", string(column[at])) for column in columns)
    return [cell if len(cell) <= CELL_CHARACTERS else cell[:CELL_CHARACTERS] + "…" for cell in cells]


def _keep_earlier_work(path: Path) -> list[str]:
    """Copy a file that is about to be replaced, unless it is a review in which nobody has filled in a label."""
    from textnb.readers.open import read

    if not path.is_file() or not path.stat().st_size:
        return []
    try:
        if not (filled := len(read(path).collect())):
            return []
        what = counted(filled, "labelled record")
    except TextNBError:
        what = "other content"
    backup = path.with_name(path.name + ".bak")
    shutil.copy(path, backup)
    return [f"{path} had {what}, so that version is kept as {backup}"]

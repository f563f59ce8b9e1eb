from __future__ import annotations

import os
import re
import sys
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from textnb.cli import console, options
from textnb.cli.data import check_output, open_data
from textnb.cli.options import Options
from textnb.errors import InputError, SettingError

if TYPE_CHECKING:
    from textnb.data.records import Dataset
    from textnb.model import Model

_SENTENCE = re.compile(r"[^/=]* [^/=.]*\.?")  # words, with no folder, label or suffix
_MISLEADING = {".json", ".tsv"}  # unless --format says that it is meant
_NOT_WRITTEN = {".tnb", ".xlsx", ".xls", ".ods", ".parquet", ".gz", ".bz2", ".xz", ".zip"}


@options.command("classify")
@options.sources(required=False)
@options.model()
@click.option("-o", "--output", type=options.FILE, help="Write here, in one step, rather than to standard output.")
@click.option(
    "--format", "style", type=click.Choice(["table", "csv", "jsonl"]), help="[default: table on a terminal, else csv]"
)
@click.option("--probabilities", is_flag=True, help="Add every label's probability.")
@click.option("--explain", is_flag=True, help="Add the prior and the terms that weighed most.")
@click.option("--top", type=click.IntRange(0), default=8, show_default=True, help="Terms to explain by; 0 for all.")
@click.option(
    "--keep", multiple=True, callback=options.comma_separated, metavar="COL|all", help="Carry input columns through."
)
@options.deciding
@options.reading
@options.working
def command(
    sources: tuple[str, ...],
    model_path: Path,
    output: Path | None,
    style: str | None,
    probabilities: bool,
    explain: bool,
    top: int,
    keep: str | tuple[str, ...],
    policy: Options,
    reading: Options,
    working: Options,
) -> None:
    """Label each record: one row out for each in, in order.

    Without DATA, each line of standard input is a document; a mail or table model reads its own format.

    \b
    Examples:
      echo "Senate passes the budget" | textnb classify -m news.tnb --explain
      textnb classify -m news.tnb inbox.csv --keep all -o labelled.csv
    """
    from textnb.api import load
    from textnb.cli.rows import RowWriter
    from textnb.data.records import remarks
    from textnb.engine.scheduling import make_workers
    from textnb.features.table.cells import locating_bad_cells
    from textnb.util.files import replacing

    output = None if str(output) == "-" else output
    if output:
        style = _style_for(output, style)
        check_output(output, [*sources, model_path, reading.get("vectors"), policy.get("costs")])
    model = load(model_path)
    data = _open(sources, reading, model, keep)
    console.note(data.notes)
    terminal = output is None and sys.stdout.isatty()
    style = style or ("table" if terminal else "csv")
    workers = make_workers(**working, progress=None if terminal else console.progress)
    with locating_bad_cells(data):
        predictor, data = model.predictor(**policy).adapted(data, workers)
    console.note(predictor.decider.notes)
    rows = RowWriter(predictor, style, terminal, probabilities, explain, top or None)
    done = 0
    noticed = Counter[str]()
    with locating_bad_cells(data), replacing(output) if output else nullcontext(sys.stdout.buffer) as file:
        for block in predictor.workers(workers).map(rows, data):
            file.write(block.text(first=done + 1))
            file.flush()
            done += block.count
            noticed.update(block.remarks)
        if not done:
            file.write(rows.header_alone())
    console.note(remarks(noticed))


def _style_for(output: Path, style: str | None) -> str:
    suffix = output.suffix.lower()
    if suffix in _NOT_WRITTEN or (suffix in _MISLEADING and style is None):
        raise SettingError(f"{output}: classify writes plain CSV or JSON Lines; name the output .csv or .jsonl")
    return style or ("jsonl" if suffix in (".jsonl", ".ndjson") else "csv")


def _open(sources: tuple[str, ...], reading: Options, model: Model, keep: str | tuple[str, ...]) -> Dataset:
    for source in sources:
        if _SENTENCE.fullmatch(source[:200]) and not os.access(source, os.F_OK):
            raise InputError(f"there is no file {source[:40]!r}; to classify a text: echo TEXT | textnb classify ...")
    if not sources and "vectors" not in reading:
        sources = ("-",)
        inputs = model.state.inputs
        if not (inputs.mail or inputs.columns.features or reading.keys() & {"text", "features", "id", "delimiter"}):
            reading.setdefault("input_format", "lines")
    return open_data(sources, reading, model, labels="ignored", keep=keep)

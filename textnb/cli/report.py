from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from textnb.cli import console, options
from textnb.cli.data import check_output, open_data, open_training_data
from textnb.cli.options import Options
from textnb.errors import SettingError

if TYPE_CHECKING:
    from textnb.data.records import Dataset, Part
    from textnb.report.result import Report

_PIPED_COLUMNS = 120


@options.command("report")
@options.sources()
@click.option(
    "-m",
    "--model",
    "model_paths",
    type=options.FILE,
    multiple=True,
    help="The model file; or give an old one and a new one.  [env var: TEXTNB_MODEL]",
)
@click.option("--html", type=options.FILE, help="Also write one self-contained web page, with charts.")
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--by", metavar="COL", help="Give the scores for each value of this column.")
@click.option("--review", type=options.FILE, metavar="FILE.csv", help="Write the records to label or correct.")
@click.option("--review-size", type=int, metavar="N", help="How many.  [default: 100, or every suspect label]")
@click.option(
    "--compare",
    multiple=True,
    callback=options.comma_separated,
    metavar="METHOD,...",
    help="Test these on the same folds.",
)
@click.option("--folds", type=click.IntRange(2, 100), metavar="K", help="For cross-validation.  [default: 5]")
@options.deciding
@options.training_without_priors
@options.reading_to_train
@options.working
def command(
    sources: tuple[str, ...],
    model_paths: tuple[Path, ...],
    html: Path | None,
    style: str,
    by: str | None,
    review: Path | None,
    review_size: int | None,
    compare: str | tuple[str, ...],
    folds: int | None,
    policy: Options,
    settings: Options,
    reading: Options,
    working: Options,
) -> None:
    """Show what is in a corpus, how good a model is, and whether new data has drifted.

    Without -m, it describes DATA, cross-validates a model on it and lists the labels that may be wrong. With -m, it
    measures that model on DATA or, if DATA has no labels, compares it with the model's training data.

    \b
    Examples:
      textnb report news.csv --html report.html
      textnb report news.csv --compare multinomial,auto,lda,blend
      textnb report -m spam.tnb test.csv --positive spam --threshold 0.9 --format json
      textnb report -m old.tnb -m new.tnb test.csv --by region
      textnb report -m news.tnb this-month.csv --review todo.csv
    """
    from textnb.api import load
    from textnb.report.build import build
    from textnb.report.request import ReportRequest

    holds_out = reading.keys() & {"group", "time"}
    if model_paths and "time" in reading:
        raise SettingError(
            "--time is for cross-validation; with -m, --by COL gives the scores for each value of a column"
        )
    if not (model_paths or settings or compare or folds or holds_out) and (default := os.environ.get("TEXTNB_MODEL")):
        model_paths = (Path(default),)
    inputs = [*sources, *model_paths, reading.get("vectors"), policy.get("costs"), settings.get("stop_words")]
    _check_outputs(html, review, inputs)
    models = [(path, load(path)) for path in model_paths]
    keep = "all" if review and not (by or "").isdecimal() else by or ()
    more = {"labels": "required" if "label" in reading else "optional", "keep": keep}
    if models:
        data = open_data(sources, reading, models[-1][1], **more)
    else:
        data = open_training_data(sources, reading, settings, **more)
    request = ReportRequest(
        models=models,
        settings=settings,
        policy=policy,
        compare=(compare,) if isinstance(compare, str) else compare,
        folds=folds,
        by=by,
        review=review,
        review_size=review_size,
        label_named="label" in reading,
        without_labels=lambda: open_data(sources, reading, models[-1][1], labels="ignored", keep=by or ()),
        progress=(console.progress, _trials_progress),
        **working,
    )
    _show(build(data, request), style, html, review)


def _check_outputs(html: Path | None, review: Path | None, inputs: list[str | Path | None]) -> None:
    if html and review and html.resolve() == review.resolve():
        raise SettingError("--html and --review name the same file; give each its own")
    for output in filter(None, (html, review)):
        check_output(output, inputs)


def _show(report: Report, style: str, html: Path | None, review: Path | None) -> None:
    console.note(report["notes"])
    if html:
        report.save(html)
    if style == "json":
        _print_json(report)
    else:
        click.echo(_text(report))
    if html:
        console.say(f"Wrote {html}")
    if review:
        then = f"; put the right labels in its first column, then: textnb learn -m MODEL --relabel {review}"
        console.say(
            f"Wrote {console.counted(report['reviewed'], 'record')} to {review}{then * bool(report['reviewed'])}"
        )


def _trials_progress(trials: Dataset) -> Iterable[Part]:
    if not sys.stderr.isatty():
        return trials.parts()
    from textnb.engine.workers import BYTES_PER_WORKER

    most = (trials.size or 0) // BYTES_PER_WORKER
    return console.progress_bar(iterable=trials.parts(), total=most, desc="Cross-validating", unit="model")


def _text(report: Report) -> str:
    from textnb.report.render.terminal import Terminal

    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPED_COLUMNS
    return Terminal(columns, click.style).text(report)


def _print_json(report: Report) -> None:
    """Put each key on a line of its own."""
    from msgspec.json import encode

    from textnb.util.escaping import printable

    for number, (key, value) in enumerate(report.items()):
        line = printable(f'  "{key}": {encode(value).decode()}')
        click.echo(b",\n" if number else b"{\n", nl=False)
        click.echo(line.encode(), nl=False)
    click.echo(b"\n}")

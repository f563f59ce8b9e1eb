from __future__ import annotations

import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from textnb.cli import console, options
from textnb.cli.data import check_output, open_data, open_training_data
from textnb.cli.options import Options
from textnb.errors import SettingError

if TYPE_CHECKING:
    from textnb.data.records import Dataset, Part
    from textnb.report import Results

_FOLDS = 5
_PIPED_COLUMNS = 120


@click.command("report")
@options.sources()
@options.model(required=False)
@click.option("--html", type=options.FILE, help="Also write one self-contained web page, with charts.")
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option(
    "--compare",
    multiple=True,
    callback=options.comma_separated,
    metavar="METHOD,...",
    help="Test these on the same folds.",
)
@click.option("--folds", type=click.IntRange(2, 100), metavar="K", help=f"For cross-validation.  [default: {_FOLDS}]")
@options.deciding
@options.training_without_priors
@options.reading
@options.working
def command(
    sources: tuple[str, ...],
    model_path: Path | None,
    html: Path | None,
    style: str,
    compare: str | tuple[str, ...],
    folds: int | None,
    policy: Options,
    settings: Options,
    reading: Options,
    working: Options,
) -> None:
    """Show what is in a corpus and how good a model is.

    Without -m, it describes DATA, cross-validates a model on it and lists the labels that may be wrong. With -m, it
    measures that model on DATA.

    \b
    Examples:
      textnb report news.csv --html report.html
      textnb report news.csv --compare multinomial,auto,lda,blend
      textnb report -m spam.tnb test.csv --positive spam --threshold 0.9 --format json
    """
    if html:
        inputs = [model_path, reading.get("vectors"), policy.get("costs"), settings.get("stop_words")]
        check_output(html, [*sources, *inputs])
    training = {
        name: value
        for name, value in {**settings, "compare": compare, "folds": folds}.items()
        if value not in (None, ())
    }
    from_environment = click.get_current_context().get_parameter_source("model_path") == ParameterSource.ENVIRONMENT
    if model_path is None or (training and from_environment):
        from textnb.report.measure.study import study

        data = open_training_data(sources, reading, settings, labels="optional")
        methods = (compare,) if isinstance(compare, str) else compare
        progress = (console.progress, _trials_progress)
        results = study(data, settings, policy, compare=methods, folds=folds or _FOLDS, progress=progress, **working)
    else:
        results = _test(model_path, sources, training, policy, reading, working)
    console.note(results["notes"])
    if html:
        _write_page(results, html)
    click.echo(_json(results) if style == "json" else _text(results))
    if html:
        console.say(f"Wrote {html}")


def _test(
    path: Path, sources: tuple[str, ...], training: Options, policy: Options, reading: Options, working: Options
) -> Results:
    from textnb.api import load
    from textnb.engine.scheduling import make_workers
    from textnb.report.measure.testing import on_test_data
    from textnb.settings import flag

    model = load(path)
    for name, value in training.items():
        if getattr(model.state.settings, name, None) != value:
            raise SettingError(f"{flag(name)} is for training, and -m measures a trained model; leave out one of them")
    return on_test_data(
        model, open_data(sources, reading, model), make_workers(**working, progress=console.progress), policy
    )


def _trials_progress(trials: Dataset) -> Iterable[Part]:
    if not sys.stderr.isatty():
        return trials.parts()
    from textnb.engine.workers import BYTES_PER_WORKER

    most = (trials.size or 0) // BYTES_PER_WORKER
    return console.progress_bar(iterable=trials.parts(), total=most, desc="Cross-validating", unit="model")


def _write_page(results: Results, path: Path) -> None:
    from textnb.report.render.page import page
    from textnb.util.files import replacing

    content = page(results).encode()
    with replacing(path) as file:
        file.write(content)


def _text(results: Results) -> str:
    from textnb.report.render.terminal import Terminal

    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPED_COLUMNS
    return Terminal(columns, click.style).text(results)


def _json(results: Results) -> bytes:
    """Put each key on a line of its own."""
    from msgspec.json import encode

    from textnb.util.escaping import printable

    lines = (printable(f'  "{key}": {encode(value).decode()}') for key, value in results.items())
    return ("{\n" + ",\n".join(lines) + "\n}").encode()

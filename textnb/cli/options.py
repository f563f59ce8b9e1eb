"""Options that several commands share. Each group reaches its command as one dict of the options that were given."""

import functools
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import click

from textnb.cli import command as command_line
from textnb.readers.format_names import FORMATS
from textnb.settings import METHODS

Callback = Callable[..., Any]
Decorator = Callable[[Callback], Callback]
Options = dict[str, Any]
FILE = click.Path(dir_okay=False, readable=False, path_type=Path)


class _Declared(NamedTuple):
    names: list[str]
    details: dict[str, Any]

    @property
    def keyword(self) -> str:
        return str(click.Option(self.names).name)


def _group(name: str, *options: _Declared) -> Decorator:
    def decorate(callback: Callback) -> Callback:
        @functools.wraps(callback)
        def gathered(**arguments: Any) -> Any:
            values = {option.keyword: arguments.pop(option.keyword) for option in options}
            return callback(**arguments, **{name: {k: v for k, v in values.items() if v is not None and v != ()}})

        result: Callback = gathered
        for option in reversed(options):
            result = click.option(*option.names, cls=command_line.Option, **option.details)(result)
        return result

    return decorate


def _option(names: str, help: str, **details: Any) -> _Declared:
    return _Declared(names.split(), {"help": help, **details})


def _section(heading: str, *options: _Declared) -> tuple[_Declared, ...]:
    return tuple(_Declared(names, {**details, "section": heading}) for names, details in options)


def comma_separated(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> str | tuple[str, ...]:
    names = tuple(name.strip() for value in values for name in value.split(",") if name.strip())
    return "all" if names == ("all",) else names


def _one_or_many(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> str | tuple[str, ...]:
    return values[0] if len(values) == 1 else values


def _pairs(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str] | None:
    pairs = [pair.rpartition("=") for value in values for pair in value.split(",")]
    if not all(name and kind for name, _, kind in pairs):
        raise click.BadParameter("write it as COLUMN=KIND")
    if len({name.strip() for name, _, _ in pairs}) < len(pairs):
        raise click.BadParameter("a column is given twice")
    return {name.strip(): kind.strip() for name, _, kind in pairs} or None


def _quieting_dask(_: click.Context, __: click.Parameter, address: str | None) -> str | None:
    """Dask logs tracebacks of what we report in a line."""
    if address and not os.environ.get("TEXTNB_DEBUG"):
        import logging

        logging.disable(logging.ERROR)
    return address


def command(name: str) -> Callable[[Callback], click.Command]:
    return click.command(name, cls=command_line.Command)


def model(required: bool = True) -> Decorator:
    return click.option(
        "-m", "--model", "model_path", type=FILE, envvar="TEXTNB_MODEL", show_envvar=True, required=required,
        help="The model file.",
    )  # fmt: skip


def sources(required: bool = True) -> Decorator:
    metavar = "DATA..." if required else "[DATA]..."
    return click.argument("sources", nargs=-1, required=required, metavar=metavar, type=click.Path(readable=False))


_READING = (
    *_section(
        "Columns, if they are not found",
        _option("--text", "The column of text; repeat it to join several.", multiple=True, metavar="COL"),
        _option(
            "--label",
            "The column of labels, or a yes/no column for each.",
            multiple=True,
            callback=_one_or_many,
            metavar="COL",
        ),
        _option("--id", "The column of ids.", metavar="COL"),
        _option(
            "--features",
            "Classify by these columns, or all.",
            multiple=True,
            callback=comma_separated,
            metavar="COL,...",
        ),
        _option("--vectors", "Classify by these vectors, a row per record.", type=FILE, metavar="FILE.npy"),
    ),
    *_section(
        "The file, if it is misread",
        _option("--input-format", f"One of {', '.join(FORMATS)}.", type=click.Choice(FORMATS), metavar="NAME"),
        _option("--encoding", "Its encoding.", metavar="NAME"),
        _option("--sheet", "The sheet of a workbook.", metavar="NAME"),
        _option("--delimiter", "The separator of cells.", metavar="CHAR"),
    ),
)
reading = _group("reading", *_READING)
reading_to_train = _group(
    "reading",
    *_READING,
    *_section(
        "An honest accuracy",
        _option("--group", "Hold out together the records with one value here, such as a thread.", metavar="COL"),
        _option("--time", "Judge on later records, from earlier ones.", metavar="COL"),
    ),
)

_JOBS = _option(
    "-j --jobs", "Worker processes.  [default: the cores available]", type=click.IntRange(1), metavar="N",
    callback=lambda _, __, value: value or (None if sys.platform == "linux" else os.cpu_count()),
)  # fmt: skip
jobs = _group("working", _JOBS)
working = _group(
    "working", _JOBS, _option("--scheduler", "Run on this Dask cluster.", metavar="ADDRESS", callback=_quieting_dask)
)

_TRAINING = (
    _option(
        "--method", f"One of {', '.join(METHODS)}.  [default: auto]", type=click.Choice(list(METHODS)), metavar="NAME"
    ),
    _option("--embed", "Turn text into vectors with this.", metavar="lsa|HUB_ID|FOLDER"),
    _option("--multi-label/--no-multi-label", "Records have any number of labels, or just one.", default=None),
    *_section(
        "Terms",
        _option("--ngrams", "Use runs of up to N words.", type=int, metavar="N"),
        _option("--subwords/--no-subwords", "Count pieces of words.  [default: chosen]", default=None),
        _option("--min-count", "Ignore terms counted fewer than N times.", type=int, metavar="N"),
        _option("--max-features", "Use only the N commonest terms.", type=int, metavar="N"),
        _option("--stop-words", "Ignore the words in this file.", type=FILE),
        _option("--token-pattern", "What a word is.", metavar="REGEX"),
        _option("--hash-bits", "Hash terms into 2^N features, for bounded memory.", type=int, metavar="N"),
    ),
    *_section(
        "For some methods",
        _option("--alpha", "Additive smoothing.", type=float),
        _option("--embed-prefix", "Put this before each text that is embedded.", metavar="TEXT"),
        _option("--dimensions", "The size of LSA vectors.", type=int, metavar="N"),
        _option("--shrinkage", "Of covariances, from 0 (none) to 1.  [default: chosen]", type=float),
        _option(
            "--likelihood likelihoods", "A column's distribution.", multiple=True, callback=_pairs, metavar="COL=KIND"
        ),
        _option("--neighbours --neighbors neighbours", "For knn.  [default: chosen]", type=int, metavar="K"),
        _option("--bandwidth", "For kernel densities.  [default: chosen]", type=float),
        _option("--edges", "The graph of a network.", metavar='"a->b,a->c"'),
        _option("--bins", "Cut numeric columns into this many bins.", type=int, metavar="N"),
    ),
    *_section(
        "Labels and probabilities",
        _option("--exact-labels", "Keep labels apart that differ in case or spaces.", is_flag=True, default=None),
        _option("--calibrate/--no-calibrate", "Calibrate on held-out scores.  [default: by method]", default=None),
    ),
)
training = _group(
    "settings",
    *_TRAINING,
    *_section(
        "Labels and probabilities", _option("--priors", "The mix of classes to expect.", metavar="uniform|LABEL=P,...")
    ),
)
training_without_priors = _group("settings", *_TRAINING)  # for a command that has `deciding` too

deciding = _group(
    "policy",
    *_section(
        "Decisions",
        _option(
            "--target-accuracy", "Mark as unsure until those left ok are this often right.", type=float, metavar="A"
        ),
        _option("--min-confidence", "Mark less probable decisions as unsure.", type=float, metavar="P"),
        _option(
            "--unfamiliar-rate",
            "The share of ordinary records to call unfamiliar.  [default: 0.01]",
            type=float,
            metavar="R",
        ),
        _option("--priors", "The mix of classes to expect.", metavar="estimate|uniform|LABEL=P,..."),
        _option("--costs", "A CSV loss matrix; pick the least expected loss.", type=FILE),
        _option("--positive", "The label that a threshold is about.", metavar="LABEL"),
        _option("--threshold", "Say that label from this probability up.", type=float, metavar="P"),
        _option("--max-fpr", "Set the threshold for this false-positive rate.", type=float, metavar="R"),
        _option("--spam-cutoff", "Mail is surely spam from this probability up.", type=float, metavar="P"),
        _option("--ham-cutoff", "Mail is surely ham up to this probability of spam.", type=float, metavar="P"),
    ),
)

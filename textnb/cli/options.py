"""Options that several commands share. Each group reaches its command as one dict of the options that were given."""

import functools
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from textnb.readers.format_names import FORMATS
from textnb.settings import METHODS

Command = Callable[..., Any]
Options = dict[str, Any]
FILE = click.Path(dir_okay=False, readable=False, path_type=Path)


def _group(name: str, *options: click.Option) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathered(**arguments: Any) -> Any:
            values = {str(option.name): arguments.pop(str(option.name)) for option in options}
            return command(**arguments, **{name: {k: v for k, v in values.items() if v is not None and v != ()}})

        gathered.__click_params__ = [*getattr(command, "__click_params__", []), *reversed(options)]  # type: ignore[attr-defined]
        return gathered

    return decorate


def _option(names: str, help: str, **details: Any) -> click.Option:
    return click.Option(names.split(), help=help, **details)


def comma_separated(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> str | tuple[str, ...]:
    names = tuple(name.strip() for value in values for name in value.split(",") if name.strip())
    return "all" if names == ("all",) else names


def _pairs(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str] | None:
    pairs = [pair.rpartition("=") for value in values for pair in value.split(",")]
    if not all(name and kind for name, _, kind in pairs):
        raise click.BadParameter("write it as COLUMN=KIND")
    return {name.strip(): kind.strip() for name, _, kind in pairs} or None


def _quieting_dask(_: click.Context, __: click.Parameter, address: str | None) -> str | None:
    """Dask logs tracebacks of what we report in a line."""
    if address and not os.environ.get("TEXTNB_DEBUG"):
        import logging

        logging.disable(logging.ERROR)
    return address


def model(required: bool = True) -> Callable[[Command], Command]:
    return click.option(
        "-m", "--model", "model_path", type=FILE, envvar="TEXTNB_MODEL", show_envvar=True, required=required,
        help="The model file.",
    )  # fmt: skip


def sources(required: bool = True) -> Callable[[Command], Command]:
    metavar = "DATA..." if required else "[DATA]..."
    return click.argument("sources", nargs=-1, required=required, metavar=metavar, type=click.Path(readable=False))


reading = _group(
    "reading",
    _option("--text", "The column of text; repeat it to join several.", multiple=True, metavar="COL"),
    _option("--label", "The column of labels.", metavar="COL"),
    _option("--id", "The column of ids.", metavar="COL"),
    _option(
        "--features", "Classify by these columns, or all.", multiple=True, callback=comma_separated, metavar="COL,..."
    ),
    _option("--vectors", "Classify by these vectors, a row per record.", type=FILE, metavar="FILE.npy"),
    _option("--input-format", "The format, if it is not found.", type=click.Choice(FORMATS)),
    _option("--encoding", "The encoding, if it is not found.", metavar="NAME"),
    _option("--sheet", "The sheet of a workbook to read.", metavar="NAME"),
    _option("--delimiter", "The separator of cells, if it is not found.", metavar="CHAR"),
)

_JOBS = _option(
    "-j --jobs", "Worker processes.  [default: the cores available]", type=click.IntRange(1), metavar="N",
    callback=lambda _, __, value: value or (None if sys.platform == "linux" else os.cpu_count()),
)  # fmt: skip
jobs = _group("working", _JOBS)
working = _group(
    "working", _JOBS, _option("--scheduler", "Run on this Dask cluster.", metavar="ADDRESS", callback=_quieting_dask)
)

_PRIORS = _option("--priors", "The mix of classes to expect.", metavar="uniform|LABEL=P,...")
_TRAINING = (
    _option("--method", "The kind of model.  [default: auto]", type=click.Choice(list(METHODS))),
    _option("--calibrate/--no-calibrate", "Calibrate on held-out scores.  [default: by method]", default=None),
    _option("--multi-label", "Records have any number of labels.", is_flag=True, default=None),
    _option("--exact-labels", "Keep labels apart that differ in case or spaces.", is_flag=True, default=None),
    _option("--alpha", "Additive smoothing.", type=float),
    _option("--ngrams", "Use runs of up to N words.", type=int, metavar="N"),
    _option("--subwords/--no-subwords", "Count pieces of words.  [default: chosen]", default=None),
    _option("--min-count", "Ignore terms counted fewer than N times.", type=int, metavar="N"),
    _option("--max-features", "Use only the N commonest terms.", type=int, metavar="N"),
    _option("--stop-words", "Ignore the words in this file.", type=FILE),
    _option("--token-pattern", "What a word is.", metavar="REGEX"),
    _option("--hash-bits", "Hash terms into 2^N features, for bounded memory.", type=int, metavar="N"),
    _option("--embed", "Turn text into vectors with this.", metavar="lsa|HUB_ID|FOLDER"),
    _option("--embed-prefix", "Put this before each text that is embedded.", metavar="TEXT"),
    _option("--dimensions", "The size of LSA vectors.", type=int, metavar="N"),
    _option("--shrinkage", "Of covariances, from 0 (none) to 1.  [default: chosen]", type=float),
    _option("--likelihood likelihoods", "A column's distribution.", multiple=True, callback=_pairs, metavar="COL=KIND"),
    _option("--neighbours --neighbors neighbours", "For knn.  [default: chosen]", type=int, metavar="K"),
    _option("--bandwidth", "For kernel densities.  [default: chosen]", type=float),
    _option("--edges", "The graph of a network.", metavar='"a->b,a->c"'),
    _option("--bins", "Cut numeric columns into this many bins.", type=int, metavar="N"),
)
training = _group("settings", *_TRAINING, _PRIORS)
training_without_priors = _group("settings", *_TRAINING)  # for a command that has `deciding` too

deciding = _group(
    "policy",
    _option("--costs", "A CSV loss matrix; pick the least expected loss.", type=FILE),
    _option("--positive", "The label that a threshold is about.", metavar="LABEL"),
    _option("--threshold", "Say that label from this probability up.", type=float, metavar="P"),
    _option("--max-fpr", "Set the threshold for this false-positive rate.", type=float, metavar="R"),
    _option("--min-confidence", "Mark less probable decisions as unsure.", type=float, metavar="P"),
    _PRIORS,
    _option("--spam-cutoff", "Mail is surely spam from this probability up.", type=float, metavar="P"),
    _option("--ham-cutoff", "Mail is surely ham up to this probability of spam.", type=float, metavar="P"),
)

from pathlib import Path

import click

from textnb.cli import console, options
from textnb.cli.data import check_model_output


@options.command("export")
@options.model()
@click.option("-o", "--output", required=True, type=options.FILE, help="Where to write the small model.")
@click.option(
    "--megabytes", type=click.FloatRange(0, 1e6, min_open=True), default=5, show_default=True, help="Its largest size."
)
def command(model_path: Path, output: Path, megabytes: float) -> None:
    """Write a small, frozen copy of a model that only predicts.

    It holds no words and no ledger. The weakest terms are left out if they do not fit.

    \b
    Example:
      textnb export -m news.tnb -o small.tnb --megabytes 2
    """
    from textnb.api import load

    check_model_output(output, [model_path])
    model = load(model_path).frozen(megabytes)
    model.save(output)
    console.say(f"Wrote {output} ({console.size_of(output)}): {model.headline}")

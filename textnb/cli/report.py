import shutil
import sys
from pathlib import Path

import click

from textnb.cli import console, options
from textnb.cli.data import open_data
from textnb.cli.options import Options


@click.command("report")
@options.sources()
@options.model()
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text", show_default=True)
@options.deciding
@options.reading
@options.working
def command(
    sources: tuple[str, ...], model_path: Path, style: str, policy: Options, reading: Options, working: Options
) -> None:
    """Show how good a model is.

    \b
    Example:
      textnb report -m news.tnb test.csv --format json
    """
    import msgspec

    from textnb.classifier import load
    from textnb.report.terminal import Terminal
    from textnb.report.testing import on_test_data
    from textnb.workers import hire

    model = load(model_path)
    data = open_data(sources, reading, model)
    results = on_test_data(model, data, hire(**working, progress=console.progress), policy)
    console.note(results["notes"])
    if style == "json":
        click.echo(msgspec.json.encode(results))
    else:
        columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else 120
        click.echo(Terminal(columns, click.style).text(results))

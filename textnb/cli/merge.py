from pathlib import Path

import click

from textnb.cli import console, options
from textnb.cli.data import check_model_output


@options.command("merge")
@click.argument("paths", nargs=-1, required=True, type=options.FILE, metavar="MODEL...")
@click.option("-o", "--output", required=True, type=options.FILE, help="Where to write the result; may be an input.")
def command(paths: tuple[Path, ...], output: Path) -> None:
    """Combine models that were trained on different records.

    \b
    Example:
      textnb merge january.tnb february.tnb -o winter.tnb
    """
    from textnb.api import merge
    from textnb.util.files import locked

    check_model_output(output)
    with locked(output):
        model = merge(paths)
        model.save(output)
    if len({path.resolve() for path in paths}) < len(paths):
        console.note(["a model that is given twice counts twice"])
    console.note(model.notes)
    records = console.counted(model.records, "record")
    labels = console.counted(len(model.labels), "label")
    console.say(f"Wrote {output}: {records}, {labels}")

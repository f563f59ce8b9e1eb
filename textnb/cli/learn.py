from pathlib import Path

import click

from textnb.cli import console, options
from textnb.cli.data import open_data
from textnb.cli.options import Options


@options.command("learn")
@options.sources()
@options.model()
@click.option("--relabel", is_flag=True, help="Move records that were learned under another label.")
@options.reading
@options.jobs
def command(sources: tuple[str, ...], model_path: Path, relabel: bool, reading: Options, working: Options) -> None:
    """Add labelled records to a model, or start one.

    The counts afterwards are those of training on everything at once.

    \b
    Examples:
      textnb learn -m news.tnb this-week.csv
      textnb learn -m mail.tnb spam=- < message.eml
    """
    from textnb import api
    from textnb.engine.scheduling import make_workers
    from textnb.model import edit_model
    from textnb.util.files import locked

    workers = make_workers(**working, progress=console.progress)
    with locked(model_path):
        if model_path.exists():
            model = api.load(model_path)
            data = open_data(sources, reading, model)
            before = model.state
            edit = edit_model(model, data, workers, "relabel" if relabel else "learn")
            changed = edit.state is not before
            notes = [*data.notes, *edit.notes]
            done = f"Learned {console.counted(edit.learned, 'record')}"
            done += f" ({edit.forgotten:,} moved from another label)" if edit.forgotten else ""
        else:
            data = open_data(sources, reading)
            model = api.train_model(data, {}, workers, fewest_classes=1)
            changed = True
            notes = model.notes
            done = "Started a new model"
        if changed:
            model.save(model_path)
    console.note(notes)
    console.say(f"{done}; {model_path} has {console.counted(model.records, 'record')}")

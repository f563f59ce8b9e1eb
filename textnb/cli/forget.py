from pathlib import Path

from textnb.cli import console, options
from textnb.cli.data import open_data
from textnb.cli.options import Options


@options.command("forget")
@options.sources()
@options.model()
@options.reading
@options.jobs
def command(sources: tuple[str, ...], model_path: Path, reading: Options, working: Options) -> None:
    """Remove records from a model, as if it had never seen them.

    If any of them was never learned, nothing is changed. Labels may be left out.

    \b
    Example:
      textnb forget -m news.tnb withdrawn.csv
    """
    from textnb.api import updating
    from textnb.engine.scheduling import make_workers
    from textnb.model import edit_model

    with updating(model_path) as model:
        data = open_data(sources, reading, model, labels="optional")
        edit = edit_model(model, data, make_workers(**working, progress=console.progress), "forget")
    console.note([*data.notes, *edit.notes])
    forgotten, left = (console.counted(count, "record") for count in (edit.forgotten, model.records))
    console.say(f"Forgot {forgotten}; {model_path} has {left}")

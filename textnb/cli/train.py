from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from textnb.cli import console, options
from textnb.cli.data import check_model_output, open_training_data
from textnb.cli.options import Options

if TYPE_CHECKING:
    from textnb.model import Model


@options.command("train")
@options.sources()
@click.option("-o", "--output", required=True, type=options.FILE, help="Where to write the model.")
@options.training
@click.option("--like", type=options.FILE, help="Take every setting from this model, so that the two can be merged.")
@options.reading_to_train
@options.working
def command(
    sources: tuple[str, ...], output: Path, like: Path | None, settings: Options, reading: Options, working: Options
) -> None:
    """Train a model on labelled data.

    DATA is a file, - for standard input, a folder with a subfolder per label, or LABEL=PATH.

    \b
    Examples:
      textnb train news.csv -o news.tnb
      textnb train spam=Junk.mbox ham=Inbox.mbox -o mail.tnb
    """
    started = time.perf_counter()
    from textnb import api
    from textnb.engine.scheduling import make_workers

    check_model_output(output, [*sources, reading.get("vectors"), settings.get("stop_words")])
    template = api.load(like) if like else None
    data = open_training_data(sources, reading, settings, model=template)
    model = api.train_model(data, settings, make_workers(**working, progress=console.progress), like=template)
    model.save(output)
    console.note(model.notes)
    console.say(f"Read   {console.counted(model.records, 'record')} from {data.name} ({data.description})")
    summarize(model)
    console.say(f"Wrote  {output} ({console.size_of(output)}) in {time.perf_counter() - started:.1f} s")


def summarize(model: Model, most: int = 6) -> None:
    counts = sorted(model.label_counts.items(), key=lambda pair: -pair[1])
    more = f" and {len(counts) - most:,} more" if len(counts) > most else ""
    console.say("Labels " + ", ".join(f"{label} {count:,}" for label, count in counts[:most]) + more)
    console.say(f"Model  {model.headline}")
    if model.expectation:
        console.say(f"Expect {model.expectation}")

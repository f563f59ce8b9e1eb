from __future__ import annotations

import time
from pathlib import Path

import click

from textnb.cli import console, options
from textnb.cli.data import check_model_output, open_with_pool
from textnb.cli.options import Options
from textnb.cli.summary import summarize


def _descriptions(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    """A label alone describes itself, and one that is given twice has both descriptions."""
    texts: dict[str, list[str]] = {}
    for value in values:
        label, equals, text = (part.strip() for part in value.partition("="))
        if not label:
            raise click.BadParameter("write it as LABEL=TEXT")
        texts.setdefault(label, []).append(text if equals else label)
    return {label: ", ".join(parts) for label, parts in texts.items()}


@options.command("train")
@options.sources(required=False)
@click.option("-o", "--output", required=True, type=options.FILE, help="Where to write the model.")
@click.option(
    "--unlabelled", "--unlabeled", "unlabelled", multiple=True, metavar="DATA", help="Also learn from these texts."
)
@click.option(
    "--describe", multiple=True, callback=_descriptions, metavar="LABEL=TEXT", help="A few words about a class."
)
@click.option("--other", metavar="LABEL", help="A class for unlabelled texts that fit none of the rest.")
@options.training
@click.option("--like", type=options.FILE, help="Take every setting from this model, so that the two can be merged.")
@options.reading_to_train
@options.working
def command(
    sources: tuple[str, ...],
    output: Path,
    unlabelled: tuple[str, ...],
    describe: dict[str, str],
    other: str | None,
    like: Path | None,
    settings: Options,
    reading: Options,
    working: Options,
) -> None:
    """Train a model on labelled data, or on unlabelled texts with a few labels or a description of each class.

    DATA is a file, - for standard input, a folder with a subfolder per label, or LABEL=PATH.

    \b
    Examples:
      textnb train news.csv -o news.tnb
      textnb train few.csv --unlabelled feed.csv -o news.tnb
      textnb train --unlabelled feed.csv --describe tech=software --describe politics=elections -o news.tnb
      textnb train spam=Junk.mbox ham=Inbox.mbox -o mail.tnb
    """
    started = time.perf_counter()
    if not (sources or unlabelled):
        raise click.UsageError("Missing argument 'DATA...'; with no labels, give --unlabelled and --describe.")
    from textnb import api
    from textnb.engine.scheduling import make_workers
    from textnb.training.pool_request import Pool

    check_model_output(output, [*sources, *unlabelled, reading.get("vectors"), settings.get("stop_words")])
    template = api.load(like) if like else None
    data, feeds = open_with_pool(sources, unlabelled, reading, settings, template, labels_optional=bool(describe))
    workers = make_workers(**working, progress=console.progress)
    model = api.train_model(data, settings, workers, like=template, pool=Pool(feeds, describe, other))
    model.save(output)
    console.note(model.notes)
    summarize(model, data, feeds)
    console.say(f"Wrote  {output} ({console.size_of(output)}) in {time.perf_counter() - started:.1f} s")

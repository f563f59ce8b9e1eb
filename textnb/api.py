"""The ways to get a model: train, load and merge."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Unpack

from textnb.data.records import Dataset
from textnb.decide.held_out import TO_SCORE_AFRESH
from textnb.engine.scheduling import make_workers
from textnb.engine.workers import Workers
from textnb.errors import SettingError
from textnb.features.table.cells import locating_bad_cells
from textnb.keywords import Embed, TrainOptions, check_keywords
from textnb.model import Model, load_model
from textnb.settings import ON_COLUMNS, Settings
from textnb.training.pool_request import Pool, descriptions, pool_data
from textnb.training.prepare import CALLABLE, embedded, with_vectors
from textnb.util.files import AnyPath, locked


def train(
    data: Any = None,
    labels: Any = None,
    *,
    text: str | Iterable[str] = (),
    features: str | Iterable[str] | None = None,
    group: Any = None,
    time: Any = None,
    unlabelled: Any = None,
    unlabeled: Any = None,
    describe: Mapping[Any, str | Iterable[str]] | Iterable[str] | None = None,
    other: Any = None,
    like: Model | AnyPath | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    **settings: Unpack[TrainOptions],
) -> Model:
    """Train a tuned, calibrated model.

    Args:
        data: Texts, raw messages, a matrix of vectors or a table; or what `textnb.read` returns.
        labels: One for each record, or the name of the table's column of labels. Multi-label records each have a
            list of labels; a matrix of zeros and ones or the names of several yes/no columns will do too.
        text: The table's columns of text.
        features: The table's columns to classify by, besides the text. By default all the others, but for ids.
        group: A column's name, or a value for each record. Records with one value are held out together.
        time: A column's name, or a time for each record. The accuracy is estimated on later records.
        unlabelled: Texts to learn from without labels, as `data` or as paths. Also spelled `unlabeled`.
        describe: A name or a few words for each label, in place of labelled records or beside them.
        other: A label for the unlabelled texts that fit none of the rest.
        like: A model, or its path, that lends every setting, so that the two can be merged.
        jobs: Worker processes. None uses every core.
        scheduler: A Dask cluster's address, or its client.
        **settings: The flags of `textnb train`, such as `method="qda"` or `ngrams=2`.

    Example:
        >>> import textnb
        >>> model = textnb.train(["a new phone", "a new law"], ["tech", "politics"])
        >>> model.labels
        ['politics', 'tech']
    """
    from textnb.readers.from_python import as_dataset, as_training_data

    check_keywords(settings, [*TrainOptions.__annotations__, *inspect.signature(train).parameters], "setting")
    if unlabelled is not None and unlabeled is not None:
        raise SettingError("unlabelled and unlabeled are one keyword; give it once")
    template = None if like is None else _opened(like)
    if data is None:
        dataset = None
    elif template:
        dataset = as_dataset(data, labels, template.state.inputs.columns, group=group, time=time)
    else:
        on_columns = settings.get("method") in ON_COLUMNS
        dataset = as_training_data(data, labels, text, on_columns, features=features, group=group, time=time)
    pool = Pool(
        pool_data(unlabeled if unlabelled is None else unlabelled, dataset, text), descriptions(describe), other
    )
    options = settings if template else {"exact_labels": True, **settings}
    return train_model(dataset, options, make_workers(jobs, scheduler), like=template, pool=pool)


def train_model(
    data: Dataset | None,
    options: Mapping[str, Any],
    workers: Workers,
    *,
    like: Model | None = None,
    pool: Pool | None = None,
    fewest_classes: int = 2,
) -> Model:
    """Do the work of `train` for data that is already open. A model that will learn more may start with one class."""
    from textnb.training.options import parse_settings, settings_like
    from textnb.training.train import train as train_state

    if data and data.multi_label and options.get("multi_label") is None:
        options = {**options, "multi_label": True}
    embed = like.embed if like else None
    if callable(options.get("embed")):
        embed = options["embed"]
        options = {**options, "embed": CALLABLE}
    settings = settings_like(like.state.settings, options) if like else parse_settings(options)
    if pool and like:
        raise SettingError("--like is for models that will be merged, and one trained on guessed labels cannot be")
    if pool:
        return _trained_with_pool(data, pool, settings, workers, embed)
    if data is None:
        raise SettingError("give labelled data, or unlabelled texts and a description of each class")
    if embed:
        data = with_vectors(data, lambda batch: embedded(batch, embed))
        workers = workers.alone()
    with locating_bad_cells(data):
        state, notes = train_state(data, settings, workers, like.state if like else None, fewest_classes)
    return Model(state, embed, [*data.notes, *data.hints, *notes])


def _trained_with_pool(
    data: Dataset | None, pool: Pool, settings: Settings, workers: Workers, embed: Embed | None
) -> Model:
    from textnb.training.unlabelled.train import train_with_pool

    fit = train_with_pool(data, *pool, settings, workers, embed)
    reading_notes = [note for each in filter(None, [data, *pool.unlabelled]) for note in each.notes]
    model = Model(fit.state, embed, list(dict.fromkeys(reading_notes + fit.notes)))
    model.meanings = fit.meanings
    return model


def load(path: AnyPath, embed: Embed | None = None) -> Model:
    """Open a saved model. The file holds no code, so nothing in it is run.

    Args:
        path: A file that `Model.save` or `textnb train` wrote.
        embed: The function that the model was trained with as `embed`, if any.

    Example:
        >>> import textnb
        >>> textnb.train(["a new phone", "a new law"], ["tech", "politics"]).save("news.tnb")
        >>> textnb.load("news.tnb").records
        2
    """
    return load_model(path, embed)


def merge(models: Iterable[Model | AnyPath]) -> Model:
    """Return the model of all the records that several models were trained on.

    Args:
        models: Models, or their paths, that were trained with the same settings.

    Example:
        >>> import textnb
        >>> january = textnb.train(["a new phone", "a new law"], ["tech", "politics"])
        >>> february = textnb.train(["a fast chip", "a close vote"], ["tech", "politics"], like=january)
        >>> textnb.merge([january, february]).records
        4
    """
    from textnb.training.merge import merge as merge_states

    given = list(models)
    names = [f"model {number}" if isinstance(each, Model) else str(each) for number, each in enumerate(given, 1)]
    parts = list(map(_opened, given))
    merged = Model(merge_states([part.state for part in parts], names), parts[0].embed)
    if merged.expectation is None:
        merged.notes.append(f"the parts' held-out scores do not hold for the whole; {TO_SCORE_AFRESH}")
    return merged


@contextmanager
def updating(path: AnyPath, embed: Embed | None = None) -> Iterator[Model]:
    """Open a model, and save it at the end of the block. Other writers wait, so that no update is lost.

    Args:
        path: The model's file.
        embed: As for `load`.

    Example:
        >>> import textnb
        >>> textnb.train(["a new phone", "a new law"], ["tech", "politics"]).save("news.tnb")
        >>> with textnb.updating("news.tnb") as model:
        ...     model.learn(["a late goal"], ["sport"]).labels
        ['politics', 'sport', 'tech']
    """
    with locked(path):
        model = load(path, embed)
        before = model.state
        yield model
        if model.state is not before:
            model.save(path)


def _opened(model: Model | AnyPath) -> Model:
    return model if isinstance(model, Model) else load(model)

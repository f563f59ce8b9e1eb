"""The report from Python."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Unpack

from msgspec.structs import replace

from textnb.api import load
from textnb.data.datasets import dataset_from_batch
from textnb.data.frames import listed_values, table_of
from textnb.data.records import Dataset
from textnb.errors import InputError, SettingError
from textnb.keywords import DecisionOptions, TrainOptions, check_keywords
from textnb.model import Model
from textnb.readers.from_python import as_dataset, as_training_data
from textnb.readers.python_labels import with_label_sets
from textnb.report.build import build
from textnb.report.request import ReportRequest
from textnb.report.result import Report
from textnb.settings import ON_COLUMNS
from textnb.util.files import AnyPath


class ReportOptions(TrainOptions, DecisionOptions, total=False):
    """How to train the models of cross-validation, and how to decide."""


def evaluate(
    model: Model,
    data: Any,
    labels: Any = None,
    *,
    by: Any = None,
    jobs: int | None = None,
    scheduler: Any = None,
    **policy: Unpack[DecisionOptions],
) -> Report:
    """Measure a model. The result is the JSON of `textnb report -m`, as a dict that a notebook displays as the page.

    Args:
        model: A trained model.
        data: Texts, raw messages, vectors or a table; or what `textnb.read` returns.
        labels: One for each record, or the name of the table's column of labels. With none, the report is on drift.
        by: A column's name, or a value for each record. The report gives the scores for each value.
        jobs: Worker processes. None uses every core.
        scheduler: A Dask cluster's address, or its client.
        **policy: How to decide, such as `min_confidence=0.9`.

    Example:
        >>> import textnb
        >>> model = textnb.train(["a new phone", "a new law"], ["tech", "politics"])
        >>> textnb.evaluate(model, ["the law passed"], ["politics"])["accuracy"]
        1.0
    """
    check_keywords(policy, DecisionOptions.__annotations__, "decision option")
    return make_report(data, labels, model=model, by=by, jobs=jobs, scheduler=scheduler, **policy)


def make_report(
    data: Any,
    labels: Any = None,
    *,
    model: Model | AnyPath | Sequence[Model | AnyPath] | None = None,
    text: str | Iterable[str] = (),
    features: str | Iterable[str] | None = None,
    group: Any = None,
    time: Any = None,
    by: Any = None,
    compare: str | Sequence[str] = (),
    folds: int | None = None,
    html: AnyPath | None = None,
    review: AnyPath | None = None,
    review_size: int | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    **options: Unpack[ReportOptions],
) -> Report:
    """Do what `textnb report` does. The result is a dict that a notebook displays as the page.

    Args:
        data: Texts, raw messages, vectors or a table; or what `textnb.read` returns.
        labels: One for each record, or the name of the table's column of labels. With a model and no labels, the
            report is on drift and class shares.
        model: A model or its path; or a pair of them, the old and the new. With none, the report describes the data
            and cross-validates a model on it.
        text, features, group, time: As for `textnb.train`, when there is no model.
        by: A column's name, or a value for each record. The report gives the scores for each value.
        compare: Methods to test on the same folds.
        folds: For cross-validation; 5 by default.
        html: Where to write the page.
        review: Where to write a CSV file of the records to label or correct.
        review_size: How many of those; by default 100, or every suspect label.
        jobs: Worker processes. None uses every core.
        scheduler: A Dask cluster's address, or its client.
        **options: How to train and how to decide, such as `method="lda"` or `min_confidence=0.9`.

    Example:
        >>> import textnb
        >>> texts = ["a new phone", "a fast phone", "a new law", "an old law"]
        >>> textnb.make_report(texts, ["tech", "tech", "politics", "politics"], html="report.html")["documents"]
        4
    """
    check_keywords(options, ReportOptions.__annotations__, "option")
    policy = {name: value for name, value in options.items() if name in DecisionOptions.__annotations__}
    settings = {name: value for name, value in options.items() if name not in policy and value is not None}
    models = _opened(model)
    if not models:
        settings = {"exact_labels": True, **settings}
        on_columns = options.get("method") in ON_COLUMNS
        dataset = as_training_data(data, labels, text, on_columns, features=features, group=group, time=time)
        dataset = with_label_sets(dataset, options.get("multi_label"))
    elif text or features is not None or group is not None or time is not None:
        raise SettingError("text, features, group and time are for training; a model knows its own columns")
    else:
        dataset = as_dataset(data, labels, models[-1][1].state.inputs.columns)
    dataset, column = _sliced(dataset, data, by)
    request = ReportRequest(
        models=models,
        settings=settings,
        policy=policy,
        compare=compare.replace(",", " ").split() if isinstance(compare, str) else compare,
        folds=folds,
        by=column,
        review=None if review is None else Path(review),
        review_size=review_size,
        label_named=labels is not None,
        jobs=jobs,
        scheduler=scheduler,
    )
    report = build(dataset, request)
    if html is not None:
        report.save(html)
    return report


def _opened(given: Model | AnyPath | Sequence[Model | AnyPath] | None) -> list[tuple[Path | None, Model]]:
    models = [given] if isinstance(given, Model | str | os.PathLike) else given or ()
    return [(one.path, one) if isinstance(one, Model) else (Path(one), load(one)) for one in models]


def _sliced(dataset: Dataset, given: Any, by: Any) -> tuple[Dataset, str | None]:
    """Return the data with the column of `by` kept, and that column's name."""
    if by is None or (isinstance(by, str) and isinstance(given, Dataset)):
        return dataset, by
    name = by if isinstance(by, str) else getattr(by, "name", None)
    if isinstance(by, str):
        if by not in (table := table_of(given) or {}):
            raise InputError(f"the data has no column {by!r}; give `by` a column's name, or a value for each record")
        by = table[by]
    batch = dataset.collect()
    values = listed_values(by)
    if len(values) != len(batch):
        raise InputError(f"there are {len(batch):,} records but {len(values):,} values of `by`")
    name = name if isinstance(name, str) else "slice"
    return dataset_from_batch(replace(batch, kept={name: values}), like=dataset), name

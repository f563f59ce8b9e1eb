"""The ways to get a model: train, load and merge."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from textnb.decide.held_out import TO_SCORE_AFRESH
from textnb.engine.scheduling import make_workers
from textnb.engine.workers import Progress
from textnb.errors import SettingError
from textnb.features.table.cells import locating_bad_cells
from textnb.model import Model
from textnb.multilabel_model import MultiLabelModel
from textnb.readers.from_python import Embed, as_dataset, as_training_data
from textnb.settings import ON_COLUMNS, Settings, flag
from textnb.storage import modelfile
from textnb.storage.multilabel_state import MultiLabelState
from textnb.storage.state import State
from textnb.training.options import parse_settings
from textnb.training.prepare import CALLABLE, embedded, with_vectors
from textnb.util.files import AnyPath, locked


def train(
    data: Any,
    labels: Any = None,
    *,
    text: str | Iterable[str] = (),
    like: Model | AnyPath | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
    fewest_classes: int = 2,
    **settings: Any,
) -> Model:
    """Train a model on texts and their labels, or on what `textnb.read` returns.

    `data` may also be raw messages, a matrix of vectors, or a table whose columns are all features but for those named
    in `text`. `settings` are the command line's flags, such as method="qda" or ngrams=2. A model trained `like`
    another has its settings, and can be merged with it.
    """
    from textnb.training.train import train as train_state

    like = None if like is None else _opened(like)
    embed = settings["embed"] if callable(settings.get("embed")) else like and like.embed
    if callable(settings.get("embed")):
        settings["embed"] = CALLABLE
    chosen = _settings_like(like, settings) if like else parse_settings({"exact_labels": True, **settings})
    if like:
        dataset = as_dataset(data, labels, like.state.inputs.columns)
    else:
        dataset = as_training_data(data, labels, text, needs_features=chosen.method in ON_COLUMNS)
    workers = make_workers(jobs, scheduler, progress)
    if embed:
        dataset = with_vectors(dataset, lambda batch: embedded(batch, embed))
        workers = workers.alone()
    state: State | MultiLabelState
    with locating_bad_cells(dataset):
        if chosen.multi_label:
            from textnb.training.multilabel_train import train_tags

            state, notes = train_tags(dataset, chosen, workers)
        else:
            state, notes = train_state(
                dataset, chosen, workers, like.state.classifier if like else None, fewest_classes
            )
    return _model(state, embed or None, [*dataset.notes, *notes])


def load(path: AnyPath, embed: Embed | None = None) -> Model:
    """Open a saved model. One that was trained with a function as `embed` needs that function again."""
    fingerprint = modelfile.fingerprint(path)  # Taken first, so that a write in between shows as a change.
    model = _model(modelfile.read(path, State | MultiLabelState), embed)
    model.origin = modelfile.Origin.of(model.state, path, fingerprint)
    return model


def merge(models: Iterable[Model | AnyPath]) -> Model:
    """Return the model of all the records that these models, or model files, were trained on."""
    from textnb.training.merge import merge as merge_states

    given = list(models)
    names = [f"model {number}" if isinstance(each, Model) else str(each) for number, each in enumerate(given, 1)]
    parts = list(map(_opened, given))
    states = [part.state for part in parts]
    if any(state.settings.multi_label for state in states):
        from textnb.training.multilabel_edit import merge_tags

        merged = _model(merge_tags(states, names), parts[0].embed)
    else:
        merged = _model(merge_states(states, names), parts[0].embed)
    if merged.expectation is None:
        merged.notes.append(f"the parts' held-out scores do not hold for the whole; {TO_SCORE_AFRESH}")
    return merged


@contextmanager
def updating(path: AnyPath, embed: Embed | None = None) -> Iterator[Model]:
    """Open a model, and save it at the end of the block. Other writers wait, so that no update is lost."""
    with locked(path):
        model = load(path, embed)
        before = model.state
        yield model
        if model.state is not before:
            model.save(path)


def _opened(model: Model | AnyPath) -> Model:
    return model if isinstance(model, Model) else load(model)


def _model(state: State | MultiLabelState, embed: Embed | None, notes: list[str] | None = None) -> Model:
    return MultiLabelModel(state, embed, notes) if isinstance(state, MultiLabelState) else Model(state, embed, notes)


def _settings_like(model: Model, options: dict[str, Any]) -> Settings:
    theirs = model.state.settings
    asked = parse_settings({**theirs.given(), **{name: value for name, value in options.items() if value is not None}})
    for name in asked.given().keys() | theirs.given().keys():
        if getattr(asked, name) != getattr(theirs, name):
            raise SettingError(f"--like takes every setting from that model; leave out {flag(name)}")
    return theirs

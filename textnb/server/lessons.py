"""What the learner's process does: apply lessons to model files."""

import os
import signal
from pathlib import Path
from typing import Any, NamedTuple

from textnb.api import load, train_model, updating
from textnb.engine.scheduling import make_workers
from textnb.engine.worker_channel import Channel, answer_each
from textnb.errors import ModelError, TextNBError
from textnb.model import Model, edit_model
from textnb.readers.from_python import as_dataset, as_training_data
from textnb.server.config import Config
from textnb.server.layers import layered
from textnb.server.served import ServedModel
from textnb.training.edit import Action
from textnb.util.files import FileVersion, locked, version_of

_NICENESS = 10


class Lesson(NamedTuple):
    path: Path  # of the shared model, or of a user's own
    action: Action
    data: Any  # as `Model.learn` takes it
    labels: list[Any] | None


class Outcome(NamedTuple):
    learned: int
    forgotten: int


def serve_lessons(config: Config, channel: Channel) -> None:
    """Reply to each list of lessons for one file with their outcomes."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A service manager sends it to us too, but we must finish saving.
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    answer_each(_Editor(config).apply, channel)


class _Editor:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._shared: tuple[FileVersion | None, Model | None] = None, None

    def apply(self, lessons: list[Lesson]) -> list[Outcome | TextNBError]:
        if not lessons:
            return []
        path = lessons[0].path
        outcomes: list[Outcome | TextNBError] = []
        with locked(path):
            while lessons and not path.exists():
                outcomes.append(self._started(lessons.pop(0)))
            if lessons:
                with updating(path) as model:
                    outcomes += [self._edited(model, lesson) for lesson in lessons]
        return outcomes

    def _started(self, lesson: Lesson) -> Outcome | TextNBError:
        """Make the model's file. A user's model reads mail exactly as the shared one does, so that their counts add."""
        if lesson.action == "forget":
            return ModelError("nothing has been learned yet")
        like = None if lesson.path == self._config.model_path else self._shared_model()
        try:
            data = as_training_data(lesson.data, lesson.labels, (), needs_features=False)
            model = train_model(data, {}, make_workers(1), like=like, fewest_classes=1)
            self._check(model, lesson)
        except TextNBError as error:
            return error
        model.save(lesson.path)
        return Outcome(model.records, 0)

    def _edited(self, model: Model, lesson: Lesson) -> Outcome | TextNBError:
        before = model.state
        try:
            data = as_dataset(lesson.data, lesson.labels, before.inputs.columns)
            edit = edit_model(model, data, make_workers(1), lesson.action)
            self._check(model, lesson)
        except TextNBError as error:
            model.state = before
            return error
        return Outcome(edit.learned, edit.forgotten)

    def _check(self, model: Model, lesson: Lesson) -> None:
        """Refuse a model that the server could not use, such as one with a label that --costs lacks."""
        if lesson.path == self._config.model_path:
            ServedModel(model, self._config)
        elif lesson.action != "forget" and (shared := self._shared_model()):
            layered(shared.state, model.state)

    def _shared_model(self) -> Model | None:
        if (version := version_of(self._config.model_path)) != self._shared[0]:
            self._shared = version, load(self._config.model_path) if version else None
        return self._shared[1]

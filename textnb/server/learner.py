"""Change the model's file in another process, so that classifying never waits for learning."""

import asyncio
import multiprocessing
import os
import signal
import threading
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import Any, Literal, NamedTuple

from textnb.api import updating
from textnb.engine.scheduling import make_workers
from textnb.errors import TextNBError
from textnb.model import Model, edit_model
from textnb.readers.from_python import as_dataset
from textnb.server.config import Config
from textnb.server.resident import Resident

_NICENESS = 10


class Lesson(NamedTuple):
    action: Literal["learn", "relabel", "forget"]
    data: Any  # as `Model.learn` takes it
    labels: list[Any] | None


class Outcome(NamedTuple):
    learned: int
    forgotten: int


class Learner:
    """Lessons that arrive while the file is being written are saved together, the next time."""

    def __init__(self, config: Config, resident: Resident) -> None:
        self._config = config
        self._resident = resident
        self._waiting: list[tuple[Lesson, asyncio.Future[Outcome | Exception]]] = []
        self._working: asyncio.Task[None] | None = None
        self._pool = _new_pool()

    async def teach(self, lesson: Lesson) -> Outcome:
        """Return once the lesson is on disk and in use. Raise TextNBError if it is refused, OSError if not saved."""
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((lesson, future))
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())
        if isinstance(outcome := await asyncio.shield(future), Exception):
            raise outcome
        return outcome

    async def close(self) -> None:
        if self._working:
            await self._working
        self._pool.shutdown()

    async def _work(self) -> None:
        while self._waiting:
            taken = self._waiting
            self._waiting = []
            outcomes = await self._saved([lesson for lesson, _ in taken])
            await self._resident.refresh()
            for (_, future), outcome in zip(taken, outcomes, strict=True):
                future.set_result(outcome)

    async def _saved(self, lessons: list[Lesson]) -> list[Outcome | Exception]:
        try:
            return await asyncio.wrap_future(self._pool.submit(_apply, self._config, lessons))
        except Exception as error:
            if isinstance(error, BrokenProcessPool):
                self._pool = _new_pool()
            reason = error if isinstance(error, TextNBError | OSError) else type(error).__name__
            return [OSError(f"the model could not be updated: {reason}") for _ in lessons]


def _new_pool() -> ProcessPoolExecutor:
    # A forked process would hold on to the server's sockets.
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start)


def _start() -> None:
    def exit_with_server() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(0)

    for number in (signal.SIGINT, signal.SIGTERM):  # Sent to the whole group; the server says when to stop.
        signal.signal(number, signal.SIG_IGN)
    os.nice(_NICENESS)
    threading.Thread(target=exit_with_server, daemon=True).start()


def _apply(config: Config, lessons: list[Lesson]) -> list[Outcome | Exception]:
    with updating(config.model_path) as model:
        return [_outcome(model, lesson, config.policy) for lesson in lessons]


def _outcome(model: Model, lesson: Lesson, policy: dict[str, Any]) -> Outcome | Exception:
    before = model.state
    try:
        edit = edit_model(
            model, as_dataset(lesson.data, lesson.labels, model.state.inputs.columns), make_workers(1), lesson.action
        )
        if len(model.labels) > 1:
            model.predictor(**policy)  # The server could not use a model with, say, a label that its costs lack.
    except TextNBError as error:
        model.state = before
        return error
    return Outcome(edit.learned, edit.forgotten)

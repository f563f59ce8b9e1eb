"""Have model files changed by another process, so that classifying never waits for learning."""

import asyncio
from contextlib import suppress
from functools import partial
from pathlib import Path

from textnb.engine.worker_channel import pickled
from textnb.engine.worker_process import WorkerDiedError, WorkerProcess
from textnb.errors import TextNBError
from textnb.server.config import Config
from textnb.server.lessons import Lesson, Outcome, serve_lessons
from textnb.server.resident import Resident


class Learner:
    """Lessons for one file that arrive while the learner is busy are saved together."""

    def __init__(self, config: Config, resident: Resident) -> None:
        self._config = config
        self._resident = resident
        self._waiting: dict[Path, list[tuple[Lesson, asyncio.Future[Outcome | Exception]]]] = {}
        self._working: asyncio.Task[None] | None = None
        self._process: WorkerProcess | None = None

    async def teach(self, lesson: Lesson) -> Outcome:
        """Return once the lesson is on disk and in use. Raise TextNBError if it is refused, OSError if not saved."""
        if lesson.path == self._config.model_path and self._resident.current.model.labels and not lesson.path.exists():
            # The lesson would start a new file, and that would take the place of all that the server knows.
            raise OSError(f"{lesson.path} is gone; restore it, or restart the server to begin a new model")
        future = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(lesson.path, []).append((lesson, future))
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())
        if isinstance(outcome := await asyncio.shield(future), Exception):
            raise outcome
        return outcome

    async def close(self) -> None:
        if self._working:
            await self._working
        if self._process:
            self._process.close()

    async def _work(self) -> None:
        while self._waiting:
            path = next(iter(self._waiting))
            lessons, futures = zip(*self._waiting.pop(path), strict=True)
            outcomes = await asyncio.to_thread(self._saved, list(lessons))
            if path == self._config.model_path:
                await self._resident.refresh()
            for future, outcome in zip(futures, outcomes, strict=True):
                future.set_result(outcome)

    def _saved(self, lessons: list[Lesson]) -> list[Outcome | Exception]:
        try:
            return list(self._live_process().call(lessons))
        except Exception as error:
            reason = error if isinstance(error, TextNBError | OSError) else type(error).__name__
            reason = "the learning process was killed" if isinstance(error, WorkerDiedError) else reason
            return [OSError(f"the model could not be updated: {reason}") for _ in lessons]

    def _live_process(self) -> WorkerProcess:
        """Check it before it gets lessons: they cannot be sent twice, as it might have saved them before it died."""
        if self._process:
            with suppress(WorkerDiedError):
                self._process.call([])
                return self._process
            self._process.close()
        self._process = WorkerProcess(pickled(partial(serve_lessons, self._config)))
        return self._process

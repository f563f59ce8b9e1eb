"""Spread the parts of a dataset over this machine's cores."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from textnb.data.records import Dataset, Part

if TYPE_CHECKING:
    from concurrent.futures import Future

Result = TypeVar("Result")
Numbered = Iterable[tuple[int, Part]]
Progress = Callable[[Dataset], Iterable[Part]]

BYTES_PER_WORKER = 3_000_000  # Less than this is done sooner than a process can be started for it.
_TRICKLE_BYTES = 50_000  # A part this small means that a pipe is waiting for more.


class Workers(Protocol):
    threads: int  # how many a method may use in this process

    def map_reduce(self, summarize: Callable[[Numbered], Result], data: Dataset) -> Result:
        """Return the sum of `summarize` over some division of the numbered parts."""

    def map(self, function: Callable[[Part], Result], data: Dataset) -> Iterator[Result]:
        """Yield the function of each part, in order."""

    def alone(self) -> Workers:
        """Return workers for a task that uses every core of a machine by itself."""


class Processes:
    """Up to `jobs` processes. The length of a pipe is unknown, so they start only once it has brought enough."""

    def __init__(self, jobs: int, threads: int, progress: Progress) -> None:
        self._jobs = jobs
        self.threads = threads
        self._progress = progress

    def map_reduce(self, summarize: Callable[[Numbered], Any], data: Dataset) -> Any:
        parts = enumerate(self._progress(data))
        jobs = self._jobs_for(data)
        if data.size is None:
            first = list(_until_worth_sharing(parts, lambda numbered: numbered[1].size))
            jobs = jobs if sum(part.size for _, part in first) >= 2 * BYTES_PER_WORKER else 1
            parts = chain(first, parts)  # type: ignore[assignment]
        if jobs == 1 or not _can_start_workers():
            return summarize(parts)
        from textnb.engine.worker_pool import shared_sum

        return shared_sum(summarize, parts, jobs - 1)

    def map(self, function: Callable[[Part], Result], data: Dataset) -> Iterator[Result]:
        parts = iter(self._progress(data))
        jobs = self._jobs_for(data)
        if jobs == 1 or data.size is None:
            yield from map(function, parts if jobs == 1 else _until_worth_sharing(parts, lambda part: part.size))
        if (first := next(parts, None)) is None:
            return
        parts = chain([first], parts)
        if not _can_start_workers():
            yield from map(function, parts)
            return
        from textnb.engine.worker_pool import submitting

        with submitting(function, jobs) as submit:
            yield from in_order(submit, parts, 3 * jobs, piped=data.size is None)

    def alone(self) -> Workers:
        return Processes(1, self.threads, self._progress)

    def _jobs_for(self, data: Dataset) -> int:
        return self._jobs if data.size is None else max(1, min(self._jobs, data.size // BYTES_PER_WORKER))


def in_order(
    submit: Callable[[Any], Future[Result]], parts: Iterable[Any], window: int, piped: bool
) -> Iterator[Result]:
    """Yield each part's result in input order, with at most `window` parts in flight."""
    pending: deque[Future[Result]] = deque()
    for part in parts:
        pending.append(submit(part))
        while len(pending) > (0 if piped and part.size < _TRICKLE_BYTES else window):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _can_start_workers() -> bool:
    from textnb.engine.worker_process import can_start_workers  # Small jobs are spared this import.

    return can_start_workers()


def _until_worth_sharing(items: Iterator[Result], size: Callable[[Result], int]) -> Iterator[Result]:
    seen = 0
    for item in items:
        yield item
        if (seen := seen + size(item)) >= 2 * BYTES_PER_WORKER:
            return

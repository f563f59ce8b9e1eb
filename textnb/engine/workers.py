"""Spread the parts of a dataset over this machine's cores."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from textnb.data.records import Dataset, Part
from textnb.errors import TextNBError

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Result = TypeVar("Result")
Numbered = Iterable[tuple[int, Part]]
Progress = Callable[[Dataset], Iterable[Part]]

BYTES_PER_WORKER = 3_000_000  # Less is done before a process has started.
_TRICKLE_BYTES = 50_000  # A part this small means that a pipe is waiting for more.


class Workers(Protocol):
    threads: int  # how many a method may use in this process

    def fold(self, summarize: Callable[[Numbered], Result], data: Dataset) -> Result:
        """Return the sum of `summarize` over some division of the numbered parts."""

    def map(self, function: Callable[[Part], Result], data: Dataset) -> Iterator[Result]:
        """Yield the function of each part, in order."""

    def alone(self) -> Workers:
        """Return workers for a task that uses every core of a machine by itself."""


class Processes:
    def __init__(self, jobs: int, threads: int, progress: Progress) -> None:
        self._jobs = jobs
        self.threads = threads
        self._progress = progress

    def fold(self, summarize: Callable[[Numbered], Any], data: Dataset) -> Any:
        parts = enumerate(self._progress(data))
        jobs = self._jobs_for(data)
        if data.size is None:
            first = list(_until_worth_sharing(parts, lambda numbered: numbered[1].size))
            jobs = jobs if sum(part.size for _, part in first) >= 2 * BYTES_PER_WORKER else 1
            parts = chain(first, parts)  # type: ignore[assignment]
        if jobs == 1:
            return summarize(parts)
        # Each worker keeps one growing statistic for all the parts it takes, and this process is one of them.
        queue = _context().Queue(2 * jobs)
        queue.cancel_join_thread()
        with _pool(jobs - 1, partial(_drain, summarize, queue)) as pool:
            futures = [pool.submit(_run) for _ in range(jobs - 1)]
            total = summarize(_own_share(parts, queue, futures))
            return sum((future.result() for future in futures), total)

    def map(self, function: Callable[[Part], Result], data: Dataset) -> Iterator[Result]:
        parts = iter(self._progress(data))
        jobs = self._jobs_for(data)
        if jobs == 1 or data.size is None:
            yield from map(function, parts if jobs == 1 else _until_worth_sharing(parts, lambda part: part.size))
        if (first := next(parts, None)) is not None:
            with _pool(jobs, function) as pool:
                yield from in_order(partial(pool.submit, _run), chain([first], parts), 3 * jobs, data.size is None)

    def alone(self) -> Workers:
        return Processes(1, self.threads, self._progress)

    def _jobs_for(self, data: Dataset) -> int:
        if self._jobs == 1 or ("multiprocessing" in sys.modules and _context().current_process().daemon):
            return 1  # A worker of someone else's pool may not have children.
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


def _until_worth_sharing(items: Iterator[Result], size: Callable[[Result], int]) -> Iterator[Result]:
    seen = 0
    for item in items:
        yield item
        if (seen := seen + size(item)) >= 2 * BYTES_PER_WORKER:
            return


def _own_share(parts: Numbered, queue: Any, futures: list[Future[Any]]) -> Numbered:
    """Offer each part to the workers, and yield those that they have no room for. Then tell them to finish."""
    from queue import Empty, Full

    def offer(item: Any, patience: float) -> bool:
        for future in futures:
            if future.done():
                future.result()  # Raises what stopped a worker.
        with suppress(Full):
            queue.put(item, timeout=patience)
            return True
        return False

    yield from (part for part in parts if not offer(part, 0))
    with suppress(Empty):  # Take back what is still waiting, so that all finish together.
        while True:
            yield queue.get(timeout=0.001)
    for _ in futures:
        while not offer(None, 0.05):
            pass


def _drain(summarize: Callable[[Numbered], Result], queue: Any) -> Result:
    return summarize(iter(queue.get, None))


def _context() -> Any:
    import multiprocessing

    return multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


@contextmanager
def _pool(size: int, job: Callable[..., Any]) -> Iterator[Executor]:
    """Start processes that each have `job`, so that a model travels once, or under fork not at all."""
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    lifeline, held = _context().Pipe(duplex=False)
    pool = ProcessPoolExecutor(size, _context(), _start, (job, lifeline, held))
    try:
        yield pool
    except BrokenProcessPool:
        raise TextNBError("a worker process was killed, perhaps for lack of memory; try fewer --jobs") from None
    finally:
        held.close()
        # A worker may exit halfway through sending a result, and the pool would wait for the rest for ever.
        pool._result_queue._writer.close()  # type: ignore[attr-defined]
        pool.shutdown(cancel_futures=True)
        lifeline.close()


_job: Callable[..., Any]


def _start(job: Callable[..., Any], lifeline: Any, held: Any) -> None:
    import signal
    import threading

    def exit_with_parent() -> None:
        lifeline.poll(None)  # Returns when the parent lets go, however it ended.
        os._exit(0)

    global _job
    _job = job
    held.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()


def _run(*arguments: Any) -> Any:
    return _job(*arguments)

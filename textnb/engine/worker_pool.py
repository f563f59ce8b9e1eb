"""Share work among several worker processes. A thread of this process attends to each."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from textnb.engine.worker_channel import Job, answer_each, answer_once, pickled
from textnb.engine.worker_process import WorkerProcess, can_fork


@contextmanager
def submitting(function: Callable[[Any], Any], size: int) -> Iterator[Callable[[Any], Future[Any]]]:
    """Yield a way to have the next idle worker apply the function to an argument."""
    idle = SimpleQueue[WorkerProcess]()

    def call(argument: Any) -> Any:
        worker = idle.get()
        try:
            return worker.call(argument)
        finally:
            idle.put(worker)

    with _started(partial(answer_each, function), size) as (workers, threads):
        for worker in workers:
            idle.put(worker)
        yield lambda argument: threads.submit(call, argument)


def shared_sum(summarize: Callable[[Iterable[Any]], Any], items: Iterable[Any], helpers: int) -> Any:
    """Return the sum of `summarize` over a division of the items between this process and some workers.

    Each process keeps one growing summary of all the items that it takes, so there are few to send and add.
    """
    with _started(partial(answer_once, summarize), helpers) as (workers, threads):
        offers = _Offers(workers, threads)
        try:
            total = summarize(offers.declined(items))
        finally:
            offers.end()
        return sum(offers.results(), total)


class _Offers:
    """A short queue of items, from which each worker takes one whenever it has room."""

    def __init__(self, workers: list[WorkerProcess], threads: ThreadPoolExecutor) -> None:
        self._queue = SimpleQueue[Any]()
        self._ready: set[WorkerProcess] = set()
        self._results = {worker: threads.submit(self._feed, worker) for worker in workers}

    def declined(self, items: Iterable[Any]) -> Iterator[Any]:
        """Offer each item to the workers, and yield those that they have no room for."""
        for item in items:
            self._raise_any_failure()
            if self._queue.qsize() < 2 * len(self._results):
                self._queue.put(item)
            else:
                yield item
        with suppress(Empty):  # Take back what is still waiting, so that all finish together.
            while True:
                yield self._queue.get_nowait()
        self.end()

    def end(self) -> None:
        for _ in self._results:
            self._queue.put(None)

    def results(self) -> Iterator[Any]:
        """Yield the workers' summaries. One that is still starting has taken nothing, and is not waited for."""
        return (result.result() for worker, result in self._results.items() if worker in self._ready)

    def _feed(self, worker: WorkerProcess) -> Any:
        worker.wait_until_ready()
        self._ready.add(worker)
        for item in iter(self._queue.get, None):
            worker.call(item)
        return worker.call(None)

    def _raise_any_failure(self) -> None:
        for result in self._results.values():
            if result.done():
                result.result()


@contextmanager
def _started(job: Job, size: int) -> Iterator[tuple[list[WorkerProcess], ThreadPoolExecutor]]:
    """Each worker is given the job as it starts, so a model in it travels once, or under fork not at all."""
    prepared = job if can_fork() else pickled(job)
    workers: list[WorkerProcess] = []
    threads = ThreadPoolExecutor(size)
    with ExitStack() as cleanup:
        for _ in range(size):
            workers.append(WorkerProcess(prepared))
            cleanup.callback(workers[-1].close)
        try:
            yield workers, threads
        finally:
            for worker in workers:
                worker.kill()
            threads.shutdown(cancel_futures=True)

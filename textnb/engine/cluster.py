"""Run the same work as local processes do on a Dask cluster, or on any `concurrent.futures` executor."""

from __future__ import annotations

import operator
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from typing import Any

import msgspec

from textnb.data.records import Dataset, Part
from textnb.engine.workers import Numbered, Progress, Result, Workers, in_order
from textnb.errors import TextNBError, require
from textnb.readers.bytes.whole_files import WholeFile, WholeFiles
from textnb.util.threads import cores

_TASKS_PER_WORKER = 4  # Enough to even out the load, and to lose little with a worker.
_LARGEST_TASK_BYTES = 256_000_000
_STREAMED_TASK_BYTES = 16_000_000  # for tasks whose input or output passes through this process
_CONNECT_SECONDS = 10
_ASSUMED_WORKERS = 4  # An executor does not say how many it has.


class _Task(msgspec.Struct):
    """Neighbouring parts. Dask would look inside a plain list of them."""

    parts: list[tuple[int, Part]]
    size: int


class _FileTask(msgspec.Struct):
    """A file that one worker decompresses and reads from end to end."""

    file: WholeFile
    position: int

    @property
    def parts(self) -> Numbered:
        return enumerate(self.file(), self.position << 32)  # Numbers need only keep the parts in order.


class Cluster:
    def __init__(self, scheduler: Any, progress: Progress) -> None:
        self._scheduler = scheduler
        self._progress = progress
        self.threads = cores()

    def map_reduce(self, summarize: Callable[[Numbered], Any], data: Dataset) -> Any:
        with self._connected() as (client, workers):
            running: deque[Any] = deque()
            tree: list[tuple[int, Any]] = []  # (height, the sum of 2**height tasks); sums of equal height are added
            for task in self._file_tasks(data, workers) or self._tasks(data, workers, _LARGEST_TASK_BYTES):
                height = 0
                total = client.submit(_summarize, summarize, task)
                running.append(total)
                while len(running) > _TASKS_PER_WORKER * workers:
                    if error := running.popleft().exception():
                        raise error
                while tree and tree[-1][0] == height:
                    height += 1
                    total = _add(client, tree.pop()[1], total)
                tree.append((height, total))
            while len(tree) > 1:
                tree.append((0, _add(client, tree.pop()[1], tree.pop()[1])))
            return tree[0][1].result() if tree else summarize([])

    def map(self, function: Callable[[Part], Result], data: Dataset) -> Iterator[Result]:
        with self._connected() as (client, workers):
            # As the result of a task, the model goes to each Dask worker once and survives the loss of any.
            shared = function if isinstance(client, Executor) else client.submit(_identity, function)
            tasks = self._tasks(data, workers, _STREAMED_TASK_BYTES)
            for results in in_order(lambda task: client.submit(_apply, shared, task), tasks, 2 * workers, piped=False):
                yield from results

    def alone(self) -> Workers:
        return self

    def _file_tasks(self, data: Dataset, workers: int) -> Iterator[_FileTask] | None:
        if not isinstance(data.parts, WholeFiles) or 2 * len(data.parts.files) <= workers:
            return None  # Most workers would stand idle.
        files: Any = data.parts.files  # Like parts, they have the sizes that a progress bar needs.
        shown: Any = self._progress(Dataset(files.copy, size=data.size))
        return (_FileTask(file, position) for position, file in enumerate(shown))

    def _tasks(self, data: Dataset, workers: int, largest: int) -> Iterator[_Task]:
        limit = _STREAMED_TASK_BYTES if data.size is None else min(largest, data.size // (_TASKS_PER_WORKER * workers))
        task = _Task([], 0)
        for number, part in enumerate(self._progress(data)):
            task.parts.append((number, part))
            task.size += part.size
            if task.size >= limit:
                yield task
                task = _Task([], 0)
        if task.parts:
            yield task

    @contextmanager
    def _connected(self) -> Iterator[tuple[Any, int]]:
        """Yield something to submit tasks to, and how many it runs at once."""
        if isinstance(self._scheduler, Executor):
            yield self._scheduler, max(cores(), _ASSUMED_WORKERS)
            return
        distributed = require("distributed", extra="dask")
        client = self._scheduler
        if not isinstance(client, distributed.Client):
            try:
                client = distributed.Client(client, timeout=_CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError):
                raise TextNBError(f"no Dask scheduler answers at {client}; start one with `dask scheduler`") from None
        try:
            client.wait_for_workers(1, timeout=6 * _CONNECT_SECONDS)
            yield _UncachedClient(client), sum(client.nthreads().values())
        except (distributed.KilledWorker, TimeoutError) as error:
            raise TextNBError(f"the cluster could not do the work: {error}") from None
        except (CancelledError, distributed.comm.CommClosedError, distributed.client.ClosedClientError):
            raise TextNBError("the connection to the Dask scheduler was lost; check it, and run this again") from None
        finally:
            if client is not self._scheduler:
                client.close()


class _UncachedClient(msgspec.Struct):
    """A Dask client that runs every task anew. By default it would reuse results for a file that has since changed."""

    client: Any

    def submit(self, *call: Any) -> Any:
        # Dask's advice against sending large objects is no use to our users: a model has to travel, once.
        with require("dask", extra="dask").config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
            return self.client.submit(*call, pure=False)


def _add(client: Any, first: Any, second: Any) -> Any:
    if isinstance(client, Executor):  # Only Dask can hand one task's result straight to another.
        first = first.result()
        second = second.result()
    return client.submit(operator.add, first, second)


def _summarize(summarize: Callable[[Numbered], Result], task: _Task | _FileTask) -> Result:
    return summarize(task.parts)


def _apply(function: Callable[[Part], Result], task: _Task) -> list[Result]:
    return [function(part) for _, part in task.parts]


def _identity(value: Result) -> Result:
    return value

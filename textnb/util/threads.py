"""How many threads to use."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def blas_threads() -> int:
    """Return how many threads BLAS may use now. In a worker that is fewer than the cores."""
    return max((library.num_threads for library in _blas().lib_controllers), default=1)


def one_blas_thread() -> AbstractContextManager[object]:
    """BLAS's own threads only slow small products down, and badly so when the cores are busy."""
    # The limit is the whole process's. A thread that found another's in force would restore that one, for good.
    return _blas().limit(limits=1) if blas_threads() > 1 else nullcontext()


def _blas() -> Any:
    return _controller("scipy.linalg" in sys.modules)


@cache
def _controller(with_scipy: bool) -> Any:
    """Search the loaded libraries once, and again when SciPy has brought its own BLAS."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def in_threads(threads: int, function: Callable[..., Any], *arguments: Sequence[Any]) -> list[Any]:
    """Do `map`. A lone task stays in this thread, whose heap has room left from earlier work."""
    if min(threads, len(arguments[0])) == 1:
        return list(map(function, *arguments))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, *arguments))

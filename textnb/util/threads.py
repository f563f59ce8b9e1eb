"""How many threads to use."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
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
    # The limit holds for the whole process. If another thread has set it, setting it again would later restore 1.
    return _blas().limit(limits=1) if blas_threads() > 1 else nullcontext()


def _blas() -> Any:
    return _controller("scipy.linalg" in sys.modules)


@cache
def _controller(with_scipy: bool) -> Any:
    """Search the loaded libraries once, and again when SciPy has brought its own BLAS."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def in_threads(threads: int, function: Callable[..., Any], *arguments: Sequence[Any]) -> list[Any]:
    """Return `map` as a list. A single task runs in this thread, which can reuse the memory that it has freed."""
    if min(threads, len(arguments[0])) == 1:
        return list(map(function, *arguments))
    from concurrent.futures import ThreadPoolExecutor  # It brings in logging, which a short run can do without.

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, *arguments))

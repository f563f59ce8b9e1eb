"""How many threads to use."""

import os
from contextlib import AbstractContextManager


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def one_blas_thread() -> AbstractContextManager[object]:
    """BLAS's own threads only slow small products down, and badly so when the cores are busy."""
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, user_api="blas")

"""BLAS's own threads only slow small products down, and badly so when the cores are busy."""

from contextlib import AbstractContextManager


def one_blas_thread() -> AbstractContextManager[object]:
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, user_api="blas")

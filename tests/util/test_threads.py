import numpy  # noqa: F401  (It loads the BLAS that is limited.)
from threadpoolctl import threadpool_info, threadpool_limits

from textnb.util.threads import one_blas_thread


def blas_threads():
    return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]


def test_limits_that_overlap_as_two_threads_do_leave_blas_as_it_was():
    with threadpool_limits(2):
        before = blas_threads()
        with one_blas_thread():
            second = one_blas_thread()
            second.__enter__()
        second.__exit__(None, None, None)

        assert blas_threads() == before

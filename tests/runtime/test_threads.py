import threading

import numpy  # noqa: F401  # loads a BLAS library
import pytest
from compsem.runtime.threads import limit_blas_threads, map_threads
from threadpoolctl import threadpool_info, threadpool_limits


def get_blas_thread_counts():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def _three_blas_threads():
    with threadpool_limits(3, user_api="blas"):
        yield


def test_limit_blas_threads_restores_the_count_after_overlapping_calls():
    entered = threading.Event()
    may_exit = threading.Event()

    def hold_limit():
        with limit_blas_threads(1):
            entered.set()
            may_exit.wait(60)

    worker = threading.Thread(target=hold_limit)
    with limit_blas_threads(1):
        worker.start()
        assert entered.wait(60)
    assert get_blas_thread_counts() == {1}
    may_exit.set()
    worker.join()
    assert get_blas_thread_counts() == {3}


def test_limit_blas_threads_nests():
    with limit_blas_threads(1):
        with limit_blas_threads(2):
            assert get_blas_thread_counts() == {2}
        assert get_blas_thread_counts() == {1}
    assert get_blas_thread_counts() == {3}


@pytest.mark.parametrize("threads", [1, 3])
def test_map_threads_preserves_order(threads):
    assert list(map_threads(abs, range(0, -50, -1), threads)) == list(range(50))

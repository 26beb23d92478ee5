from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info, threadpool_limits

from separatrix.training.threads import one_blas_thread, run_tasks


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def limited_blas_threads():
    with one_blas_thread():
        return blas_threads()


def test_any_thread_can_limit_blas_and_the_limit_is_lifted():
    assert limited_blas_threads() == {1}
    before = blas_threads()
    with ThreadPoolExecutor(1) as other_thread:
        assert other_thread.submit(limited_blas_threads).result() == {1}
        assert run_tasks([blas_threads] * 2) == [{1}, {1}]
        assert blas_threads() == before
        with threadpool_limits(3, "blas"):
            assert blas_threads() == {3}

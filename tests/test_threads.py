import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from widemargin.threads import blas_threads, team_of, thread_count


def blas_counts():
    return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]


def test_a_team_keeps_order_and_passes_errors_on():
    with team_of(3) as team:
        assert team.map(abs, range(0, -50, -1)) == list(range(50))
        with pytest.raises(ZeroDivisionError):
            team.map(lambda k: 1 / k, range(-20, 20))


def test_the_default_respects_a_limit_on_blas():
    with threadpool_limits(1):
        assert thread_count(None) == 1


def test_overlapping_limits_are_lifted_in_any_order():
    with threadpool_limits(2):
        before, first, second = blas_counts(), blas_threads(1), blas_threads(1)
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert min(blas_counts()) == 1
        second.__exit__(None, None, None)
        assert blas_counts() == before

import time
from threading import Event, current_thread, main_thread

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from widemargin.threads import blas_threads, stop_if_abandoned, team_of, thread_count


def blas_counts():
    return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]


def test_a_team_keeps_order_and_passes_errors_on():
    with team_of(3) as team:
        assert team.map(abs, range(0, -50, -1)) == list(range(50))
        with pytest.raises(ZeroDivisionError):
            team.map(lambda k: 1 / k, range(-20, 20))


def test_tasks_may_share_out_tasks():
    with team_of(2) as team:
        sums = team.map(lambda n: sum(team.map(abs, range(-n, 0))), range(20))
    assert sums == [n * (n + 1) // 2 for n in range(20)]


def test_an_interrupt_ends_the_other_threads_work():
    has_begun, was_completed = Event(), Event()

    def work(_):
        if current_thread() is main_thread():
            has_begun.wait()
            raise KeyboardInterrupt
        has_begun.set()
        for _ in range(1000):
            stop_if_abandoned()
            time.sleep(0.01)
        was_completed.set()

    with pytest.raises(KeyboardInterrupt), team_of(2) as team:
        team.map(work, range(2))
    assert not was_completed.is_set()


def test_the_default_respects_a_limit_on_blas():
    with threadpool_limits(1):
        assert thread_count(None) == 1


def test_the_default_respects_the_variable_where_blas_reports_no_limit(monkeypatch):
    monkeypatch.setattr("widemargin.threads._blas_libraries", lambda per_thread: [])  # As with Accelerate.
    monkeypatch.setattr("widemargin.threads._cores", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert thread_count(None) == 3


def test_overlapping_limits_are_lifted_in_any_order():
    with threadpool_limits(2):
        before, first, second = blas_counts(), blas_threads(1), blas_threads(1)
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert min(blas_counts()) == 1
        second.__exit__(None, None, None)
        assert blas_counts() == before

"""How many threads a fit may use, and a team that shares tasks among them."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from threading import Event, Lock
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  (SciPy brings a BLAS of its own, which must be loaded to be limited.)
from joblib import cpu_count, effective_n_jobs
from threadpoolctl import LibController, OpenBLASController, ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")

LEAST_SHARED = 2**18

_cores = cache(cpu_count)


@cache
def _blas_libraries(per_thread: bool) -> list[LibController]:
    """Return the BLAS libraries whose limit holds for one thread, or those whose limit is process-wide."""
    return [
        library
        for library in ThreadpoolController().select(user_api="blas").lib_controllers
        if per_thread
        == (library.internal_api == "mkl" or getattr(library, "threading_layer", "") == "openmp")
    ]


def thread_count(n_jobs: int | None) -> int:
    """Return the threads to use. `None` respects a limit on BLAS, OMP_NUM_THREADS and joblib's workers."""
    if n_jobs is not None:
        return effective_n_jobs(n_jobs)
    limits = [library.num_threads for library in _blas_libraries(False) + _blas_libraries(True)]
    # Apple's Accelerate reports no limit, so the variable that joblib sets in its workers is read too.
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(min([_cores(), *limits, *([int(asked)] if asked.isdecimal() else [])]), 1)


def _set_limits(libraries: list[LibController], counts: list[int]) -> list[int]:
    """Set each library's number of threads, and return the numbers that they had."""
    before = [library.num_threads for library in libraries]
    # threadpoolctl lets only the thread that set OpenBLAS's limit change it, but any fit may end last.
    OpenBLASController.clear_controlling_thread(force=True)
    for library, count in zip(libraries, counts, strict=True):
        library.set_num_threads(count)
    OpenBLASController.clear_controlling_thread()
    return before


_limit_lock = Lock()
_limit_holders, _limits_before = 0, list[int]()


@contextmanager
def blas_threads(count: int) -> Iterator[None]:
    """Limit BLAS. Overlapping fits share a process-wide limit, and the last one to end lifts it."""
    global _limit_holders, _limits_before
    shared, own = _blas_libraries(False), _blas_libraries(True)
    with _limit_lock:
        own_before = _set_limits(own, [count] * len(own))
        if not _limit_holders:
            _limits_before = _set_limits(shared, [count] * len(shared))
        _limit_holders += 1
    try:
        yield
    finally:
        with _limit_lock:
            _set_limits(own, own_before)
            _limit_holders -= 1
            if not _limit_holders:
                _set_limits(shared, _limits_before)


@dataclass(frozen=True)
class Team:
    """Threads for work that releases the GIL (BLAS, NumPy, `nogil` Numba). `Team()` is the caller alone."""

    size: int = 1
    pool: ThreadPoolExecutor | None = None

    def for_work(self, values: float) -> "Team":
        """Return the caller alone for fewer kernel values than would repay waking a thread."""
        return self if values >= LEAST_SHARED else Team()

    def map(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """Return the results in order. The caller works too, so a task may share out tasks of its own."""
        results: list[Any] = [None] * len(tasks)
        waiting = iter(range(len(tasks)))

        def work() -> None:
            try:
                for index in waiting:
                    stop_if_abandoned()
                    results[index] = function(tasks[index])
            finally:  # an error drops the tasks that have not begun
                deque(waiting, maxlen=0)

        others = [self.pool.submit(work) for _ in range(min(self.size, len(tasks)) - 1)] if self.pool else []
        work()
        for other in others:
            if not other.cancel():
                other.result()
        return results


_abandoned: ContextVar[Event] = ContextVar("abandoned")


def stop_if_abandoned() -> None:
    """Ctrl-C reaches only the main thread. Long work calls this, so that a team's other threads stop too."""
    if (abandoned := _abandoned.get(None)) and abandoned.is_set():
        raise CancelledError


@contextmanager
def team_of(n_jobs: int | None) -> Iterator[Team]:
    """Yield a team whose members each run BLAS on one thread, so that its size cannot change a result."""
    size, abandoned = thread_count(n_jobs), Event()

    def join_team() -> None:
        _abandoned.set(abandoned)
        for library in _blas_libraries(True):
            library.set_num_threads(1)

    with blas_threads(1), ThreadPoolExecutor(max(size - 1, 1), "widemargin", join_team) as pool:
        try:
            yield Team(size, pool)
        finally:
            abandoned.set()

"""How many threads a fit may use, and a team that shares tasks among them."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from threading import Event, Lock
from typing import Any, TypeVar

from joblib import cpu_count, effective_n_jobs
from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


_cores = cache(cpu_count)


def thread_count(n_jobs: int | None) -> int:
    """`None` is as many threads as BLAS may use, which respects OMP_NUM_THREADS and joblib's workers."""
    if n_jobs is None:
        return min([_cores(), *(library.num_threads for library in _blas().lib_controllers)])
    return effective_n_jobs(n_jobs)


_limit, _limit_lock, _limit_holders = ExitStack(), Lock(), 0


@contextmanager
def blas_threads(count: int) -> Iterator[None]:
    """Limit BLAS. The limit is process-wide, so overlapping fits share it and the last one lifts it."""
    global _limit_holders
    with _limit_lock:
        if not _limit_holders:
            _limit.enter_context(_blas().limit(limits=count))
        _limit_holders += 1
    try:
        yield
    finally:
        with _limit_lock:
            _limit_holders -= 1
            if not _limit_holders:
                _limit.close()


@dataclass(frozen=True)
class Team:
    """Threads for work that releases the GIL (BLAS, NumPy, `nogil` Numba). `Team()` is the caller alone."""

    size: int = 1
    pool: ThreadPoolExecutor | None = None

    def map(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """The results, in order. The caller works too, so a task may share out tasks of its own."""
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
    """A team whose members each run BLAS on one thread, so that its size cannot change a result."""
    size, abandoned = thread_count(n_jobs), Event()
    with (
        blas_threads(1),
        ThreadPoolExecutor(max(size - 1, 1), "widemargin", _abandoned.set, (abandoned,)) as pool,
    ):
        try:
            yield Team(size, pool)
        finally:
            abandoned.set()

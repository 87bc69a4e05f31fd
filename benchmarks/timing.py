"""How every benchmark here is timed and reported."""

import platform
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from time import perf_counter, sleep
from timeit import repeat
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_info

from widemargin.memory import peak_megabytes


@dataclass
class Timing:
    """One contender's times, and what its last run returned."""

    times: list[float] = field(default_factory=list)
    result: Any = None

    @property
    def seconds(self) -> float:
        return median(self.times)

    def speed_up_over(self, peer: "Timing") -> float:
        """The median, over the repeats that both ran, of the peer's time over this one's."""
        return median(theirs / ours for theirs, ours in zip(peer.times, self.times, strict=False))


def race(
    contenders: Mapping[str, Callable[[], Any]], repeats: int = 3, patience: float = 20.0
) -> dict[str, Timing]:
    """Time the contenders in turn. One that has used `patience` seconds is not repeated. Warm up first."""
    timings = {name: Timing() for name in contenders}
    for _ in range(repeats):
        for name, run in contenders.items():
            if sum(timings[name].times) < patience:
                sleep(0.2)  # the last contender's threads spin for a while before they rest
                start = perf_counter()
                timings[name].result = run()
                timings[name].times.append(perf_counter() - start)
    return timings


def measured(run: Callable[[], Any]) -> tuple[float, float]:
    """The seconds and the added megabytes of one run."""
    start = perf_counter()
    megabytes = peak_megabytes(run)
    return perf_counter() - start, megabytes


def product_rate(dtype: type) -> float:
    """Multiplications a second in a large matrix product."""
    A, B, out = np.ones((3, 2000, 2000), dtype)
    return 2000**3 / min(repeat(lambda: np.matmul(A, B, out=out), number=1, repeat=8))


def pass_seconds(X: Any) -> float:
    """The time of one product of X with a vector: the least that any method needs to read the data."""
    w = np.ones(X.shape[1], X.dtype)
    return min(repeat(lambda: X @ w, number=1, repeat=5))


def machine() -> str:
    """The processor, and the BLAS kernel and threads in use."""
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    name = next(
        (line.split(": ")[1] for line in lines if line.startswith("model name")), platform.processor()
    )
    blas = next(library for library in threadpool_info() if library["user_api"] == "blas")
    return f"{name}, {blas['internal_api']} ({blas.get('architecture')}), {blas['num_threads']} threads"


def report(rows: list[dict[str, Any]]) -> None:
    """Print results as a Markdown table, under the machine that gave them."""
    print(f"\n{machine()}\n\n{pd.DataFrame(rows).to_markdown(index=False, floatfmt='.3g')}")

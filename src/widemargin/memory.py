"""Measuring the memory that a piece of work takes."""

from collections.abc import Callable
from threading import Event, Thread
from typing import Any

import psutil


def peak_megabytes(run: Callable[[], Any]) -> float:
    """The most memory that `run` adds to the process, not counting mapped files. Sampled every 2 ms."""
    process, done = psutil.Process(), Event()

    def used() -> int:
        memory = process.memory_info()
        return memory.rss - getattr(memory, "shared", 0)

    samples = [used()]

    def watch() -> None:
        while not done.wait(0.002):
            samples.append(used())

    watcher = Thread(target=watch)
    watcher.start()
    try:
        run()
    finally:
        done.set()
        watcher.join()
    return (max(samples) - samples[0]) / 2**20

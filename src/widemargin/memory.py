"""How much memory is left, and how much a piece of work takes."""

import os
import resource
from collections.abc import Callable, Iterator
from pathlib import Path
from threading import Event, Thread
from typing import Any

import psutil

# For each version of Linux's control groups: the folder, the limit's file, and the count of memory in use.
CGROUP_V2, CGROUP_V1 = ("", "memory.max", "anon"), ("memory", "memory.limit_in_bytes", "total_rss")


def available_bytes() -> int:
    """What this process can still take, on this machine and under a container, Slurm or `ulimit -v`."""
    used = psutil.Process().memory_info()
    room = [psutil.virtual_memory().available, *_cgroup_room(Path("/"))]
    if megabytes := _slurm_megabytes():
        room.append(megabytes * 2**20 - used.rss)
    if (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        room.append(limit - used.vms)
    return max(min(room), 0)


def _cgroup_room(root: Path) -> Iterator[int]:
    """The room in this process's control group and in each above it. Cached files count as room."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, name = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        mount, limit_file, used_key = CGROUP_V1 if controllers else CGROUP_V2
        group = Path(name.lstrip("/"))
        for folder in (root / "sys/fs/cgroup" / mount / each for each in (group, *group.parents)):
            try:
                limit = int((folder / limit_file).read_text())
                usage = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            except (OSError, ValueError):  # The group is not visible from here, or its limit is "max".
                continue
            yield limit - int(usage.get(used_key, 0))


def _slurm_megabytes() -> int:
    """The job's share of this node, which some clusters enforce without control groups. 0 if it has none."""

    def setting(name: str) -> int:
        value = os.environ.get(f"SLURM_{name}", "")
        return int(value) if value.isdecimal() else 0

    return setting("MEM_PER_NODE") or setting("MEM_PER_CPU") * setting("CPUS_ON_NODE")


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

"""Where a result came from: the commit, the libraries and the machine."""

import os
import platform
import re
import resource
import shutil
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

LIBRARIES = ("widemargin", "numpy", "scipy", "scikit-learn", "numba", "pyomo", "highspy", "snakemake")


def provenance(started: float, threads: int) -> dict[str, Any]:
    """Of the job in this process, which began at ``started`` and ends now."""
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return {
        "started": started,
        "seconds": time.time() - started,
        "cpu_seconds": time.process_time(),
        "peak_memory_mb": usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
        "threads": threads,
        "commit": _commit(),
        "machine": f"{_processor()}, {os.cpu_count()} cores, {platform.system()}",
        "versions": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
    }


def _commit() -> str:
    checkout = Path(__file__).parents[3]
    if not (checkout / ".git").exists() or not shutil.which("git"):
        return "not a git checkout"
    describe = ["git", "-C", str(checkout), "describe", "--always", "--abbrev=12", "--dirty"]
    return subprocess.run(describe, capture_output=True, text=True).stdout.strip() or "unknown"


def _processor() -> str:
    info = Path("/proc/cpuinfo")  # platform.processor() is empty on Linux
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.processor() or platform.machine()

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

from threadpoolctl import threadpool_info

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
        "blas": _blas(),
        "versions": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
    }


def _commit() -> str:
    checkout = Path(__file__).parents[3]
    if not (checkout / ".git").exists() or not shutil.which("git"):
        return "not a git checkout"
    describe = ["git", "-C", str(checkout), "describe", "--always", "--abbrev=12", "--dirty"]
    return subprocess.run(describe, capture_output=True, text=True).stdout.strip() or "unknown"


def _processor() -> str:
    """The processor's name and model number. A virtual machine gives many models one name."""
    info = Path("/proc/cpuinfo")  # platform.processor() is empty on Linux
    fields = dict(re.findall(r"^(.+?)\s*: (.+)$", info.read_text() if info.exists() else "", re.MULTILINE))
    name = fields.get("model name") or platform.processor() or platform.machine()
    model = [
        f"{key} {fields[key]}" for key in ("cpu family", "model", "stepping", "CPU part") if key in fields
    ]
    return f"{name} ({', '.join(model)})" if model else name


def _blas() -> str:
    """Each BLAS that the job loaded, with the kernel that it picked for this processor."""
    libraries = {
        f"{each['internal_api']} {each['version']} ({each.get('architecture') or 'unknown'} kernel)"
        for each in threadpool_info()
        if each["user_api"] == "blas"
    }
    return ", ".join(sorted(libraries)) or "unknown"

"""Where a result came from: the commit, the libraries and the machine."""

import json
import os
import platform
import re
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from importlib.metadata import distribution, version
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


def summarise(origins: Sequence[dict[str, Any]]) -> dict[str, str]:
    """The provenance of all a run's jobs, as a few headed facts."""

    def distinct(values: Iterable[str]) -> str:
        return "; ".join(dict.fromkeys(values))

    libraries = dict.fromkeys(each for origin in origins for each in origin["versions"].items())
    kernels = (each for origin in origins for each in origin.get("blas", "not recorded").split(", "))
    minutes = sum(origin["cpu_seconds"] for origin in origins) / 60
    memory = max((origin["peak_memory_mb"] for origin in origins), default=0)
    return {
        "Commit": distinct(origin["commit"] for origin in origins),
        "Hardware": distinct(origin["machine"] for origin in origins),
        "BLAS": distinct(kernels),
        "Cost": f"{len(origins)} experiments took {minutes:.1f} minutes of processor time. "
        f"The largest held {memory:,.0f} MB.",
        "Versions": ", ".join(f"{name} {release}" for name, release in libraries),
    }


def _commit() -> str:
    checkout = Path(__file__).parents[3]
    if not (checkout / ".git").exists() or not shutil.which("git"):
        source = json.loads(distribution("widemargin").read_text("direct_url.json") or "{}")
        return source.get("vcs_info", {}).get("commit_id", "not a git checkout")  # pip's note of a git URL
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

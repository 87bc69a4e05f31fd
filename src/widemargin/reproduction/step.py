"""Running one step of the workflow, from its command line."""

import argparse
import json
import os
from importlib import import_module
from pathlib import Path


def thread_variables(count: int) -> dict[str, str]:
    return {f"{library}_NUM_THREADS": str(count) for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}


def run_step(words: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="+", type=json.loads, help="the step and its arguments, as JSON")
    parser.add_argument("--inputs", nargs="*", type=Path, default=[])
    parser.add_argument("--outputs", nargs="+", type=Path, required=True)
    arguments = parser.parse_args(words)
    spec = {key: value for part in arguments.specs for key, value in part.items()}

    # Snakemake lowers a job's threads to --cores. The spec's count is used instead, so that --cores cannot
    # change a result. It is set for the libraries that have yet to load, and for those that have.
    threads = min(spec.get("threads", 1), os.cpu_count() or 1)
    os.environ.update(thread_variables(threads))
    from threadpoolctl import threadpool_limits

    from widemargin.reproduction.steps import call

    threadpool_limits(threads)
    step = import_module(f"widemargin.reproduction.steps.{spec['step']}")
    call(step.run, **spec, inputs=arguments.inputs, outputs=arguments.outputs)

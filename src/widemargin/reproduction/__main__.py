"""Run one step of the workflow. Every rule calls this."""

import argparse
import json
import os
from importlib import import_module
from pathlib import Path

from widemargin.startup import collect_garbage_rarely

THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "NUMBA")


def main() -> None:
    collect_garbage_rarely()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="+", type=json.loads, help="the step and its arguments, as JSON")
    parser.add_argument("--inputs", nargs="*", type=Path, default=[])
    parser.add_argument("--outputs", nargs="+", type=Path, required=True)
    arguments = parser.parse_args()
    spec = {key: value for part in arguments.specs for key, value in part.items()}

    # Snakemake lowers a job's threads to --cores. The spec's count is used instead, so that --cores cannot
    # change a result, and it is set before NumPy loads.
    os.environ.update({f"{library}_NUM_THREADS": str(spec.get("threads", 1)) for library in THREAD_VARIABLES})
    from widemargin.reproduction.steps import call

    step = import_module(f"widemargin.reproduction.steps.{spec['step']}")
    call(step.run, **spec, inputs=arguments.inputs, outputs=arguments.outputs)


if __name__ == "__main__":
    main()

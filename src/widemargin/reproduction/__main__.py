"""Every rule calls this, to run one step in a process of its own."""

import argparse
import json
import os
from pathlib import Path

from widemargin.startup import collect_garbage_rarely


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="+", type=json.loads, help="the step and its arguments, as JSON")
    parser.add_argument("--inputs", nargs="*", type=Path, default=[])
    parser.add_argument("--outputs", nargs="+", type=Path, required=True)
    arguments = parser.parse_args()
    spec = {key: value for part in arguments.specs for key, value in part.items()}

    # Snakemake lowers a job's threads to --cores. The spec's count is used instead, so that --cores cannot
    # change a result. The libraries read these variables as they load, so the imports come afterwards.
    threads = min(spec.get("threads", 1), os.cpu_count() or 1)
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = str(threads)
    # Numba would keep a compiled function after an edit to what it uses from another file.
    compiled = Path(os.environ.get("NUMBA_CACHE_DIR") or ".snakemake/numba", spec["code"])
    os.environ["NUMBA_CACHE_DIR"] = str(compiled.resolve())
    from widemargin.reproduction.fingerprint import check_imports
    from widemargin.reproduction.steps import run_step

    run_step(spec, arguments.inputs, arguments.outputs)
    check_imports(spec["step"], spec.get("paper"))


if __name__ == "__main__":
    collect_garbage_rarely()
    main()

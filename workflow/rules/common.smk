"""The checked config, the plan, and what all rules share."""

import atexit
import fcntl
import os
import shlex
import sys

from widemargin.reproduction.config import ConfigError, validate
from widemargin.reproduction.plan import NAME, PREPARED, PaperPlan, report_spec, to_json
from widemargin.reproduction.receipts import prepare_spec, print_notices, track_spec
from widemargin.papers import Figure, Table

try:
    CONFIG = validate(config)
    PLANS = {name: PaperPlan(name, CONFIG, Path(workflow.basedir)) for name in CONFIG.papers}
except ConfigError as error:
    sys.exit(str(error))

RESULTS = CONFIG.results.as_posix()
TRACKED = "results/mlflow.json"
ENVIRONMENT = str(Path(workflow.basedir, "environment.yml"))

# Every rule runs this. The interpreter's path is kept out of it, or moving the folder would rerun them all.
STEP = '"$PYTHON" -m widemargin.reproduction {params:q} --inputs {input:q} --outputs {output:q} > {log:q} 2>&1'
shell.prefix(f"set -euo pipefail; PYTHON={shlex.quote(sys.executable)}; ")

# `--cores 8` would start eight jobs on two cores. Jobs share the real ones, and a timed job takes them all.
REAL_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
if workflow.is_main_process:
    workflow.register_resource("real_cores", REAL_CORES)
    # Not in `onsuccess`, which a run with nothing to do never reaches.
    atexit.register(print_notices, PLANS.values(), TRACKED)


wildcard_constraints:
    paper="|".join(PLANS),
    name=NAME,


def plan(wildcards):
    return PLANS[wildcards.paper]


def job(wildcards):
    return look_up(plan(wildcards).jobs, wildcards.name)


def look_up(things, name):
    if name not in things:
        raise ValueError(f"There is no {name}, only: {', '.join(things)}")
    return things[name]


def exhibit_inputs(kind):
    def inputs(wildcards):
        paper = plan(wildcards)
        of_kind = {name: each for name, each in paper.exhibits.items() if isinstance(each, kind)}
        return [*paper.published, *paper.records(look_up(of_kind, wildcards.name).needs)]

    return inputs


def exhibit_spec(wildcards):
    return plan(wildcards).exhibit_spec(plan(wildcards).exhibits[wildcards.name])


def all_findings():
    return [
        file
        for paper in PLANS.values()
        for file in (*paper.records(), *paper.exhibit_files(), *paper.report_files(), paper.chapter()["claims"])
    ]


def refuse_second_run():
    """Snakemake's own lock outlives a killed run. This one dies with the process."""
    lock = os.open(".snakemake/widemargin.lock", os.O_CREAT | os.O_WRONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        sys.exit("Another run is at work in this folder. Wait for it to end.")

"""The checked config, the plan, and what all rules share."""

import atexit
import os
import shlex
import sys

from joblib import cpu_count

from widemargin.papers import Figure, Table
from widemargin.reproduction.config import validate
from widemargin.reproduction.lock import refuse_second_run
from widemargin.reproduction.plan import (
    NAME,
    PaperPlan,
    prepare_spec,
    reference_spec,
    report_spec,
    to_json,
    track_spec,
)
from widemargin.reproduction.receipts import PREPARED, TRACKED, print_notices
from widemargin.startup import collect_garbage_rarely

collect_garbage_rarely()
try:
    CONFIG = validate(config)
    PLANS = {name: PaperPlan(name, CONFIG, Path(workflow.basedir)) for name in CONFIG.papers}
except ValueError as error:
    sys.exit(str(error))

RESULTS = CONFIG.results.as_posix()
FINDINGS = [file for paper in PLANS.values() for file in paper.findings()]
DATASETS = list(dict.fromkeys(name for paper in PLANS.values() for name in paper.datasets))
RECEIPTS = [f"{PREPARED}/{name}.json" for name in DATASETS]

# Every rule runs this. The interpreter's path is kept out of it, or moving the folder would rerun them all.
STEP = '"$PYTHON" -m widemargin.reproduction {params:q} --inputs {input:q} --outputs {output:q} > {log:q} 2>&1'
shell.prefix(f"set -euo pipefail; PYTHON={shlex.quote(sys.executable)}; ")

# `--cores 8` would start eight jobs on two cores. Jobs share the real ones, and a timed job takes them all.
REAL_CORES = cpu_count()
if workflow.is_main_process:
    if "real_cores" not in workflow.resource_settings.resources:  # a cluster's profile lifts the cap
        workflow.register_resource("real_cores", REAL_CORES)
    # Not in `onsuccess`, which a run with nothing to do never reaches.
    atexit.register(print_notices, DATASETS)


wildcard_constraints:
    paper="|".join(PLANS),
    name=NAME,


def plan(wildcards):
    return PLANS[wildcards.paper]


def job(wildcards):
    return look_up(plan(wildcards).jobs, wildcards.name)


def look_up(things, name):
    if name not in things:
        sys.exit(f"There is no {name}, only: {', '.join(things)}")
    return things[name]


def exhibit_inputs(kind):
    def inputs(wildcards):
        paper = plan(wildcards)
        of_kind = {name: each for name, each in paper.exhibits.items() if isinstance(each, kind)}
        return [*paper.published, *paper.records(look_up(of_kind, wildcards.name).needs)]

    return inputs


def exhibit_spec(wildcards):
    return plan(wildcards).exhibit_spec(plan(wildcards).exhibits[wildcards.name])


def config_options():
    """This run's own --configfile and --config, with paths that hold after the folder has moved."""
    given = workflow.config_settings
    files = [os.path.relpath(file) for file in given.configfiles]
    settings = list(given.config_args or ())
    return (files and ["--configfile", *files]) + (settings and ["--config", *settings])


def downloads_to_retry():
    """Only a real run uses the network: not a dry run, a listing, or a job on a cluster's node."""
    if not workflow.is_main_process or workflow.execution_settings is None or workflow.dryrun:
        return "none"
    return "all" if "refetch" in workflow.dag_settings.targets else "passing"

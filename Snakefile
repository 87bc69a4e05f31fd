"""Reproduce the papers: `snakemake --cores 8`. docs/workflow.md lists the targets."""

import os
import sys

from snakemake.utils import min_version

min_version("9.27")

# A clone runs its own code. A copy of the package that is installed elsewhere would hide edits to it.
if (SOURCE := Path(workflow.basedir, "src").resolve()).is_dir():
    sys.path.insert(0, str(SOURCE))
    os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, [str(SOURCE), os.getenv("PYTHONPATH")])))


configfile: Path(workflow.basedir, "config", "config.yaml")


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/experiments.smk"
include: "workflow/rules/report.smk"


rule all:
    """The report, and its records in MLflow."""
    default_target: True
    input:
        rules.report.output,
        rules.track.output,
        # Snakemake remakes a deleted file only when a target asks for it.
        FINDINGS,
        RECEIPTS,
    message:
        "The report is reports/index.html"


rule refetch:
    """The same, after asking once more even at addresses that had lost a file or gave a wrong one."""
    input:
        rules.all.input,
    message:
        rules.all.rule.message


rule reference:
    """The report, and its copy under version control. A clone has a copy already, so both are asked for."""
    input:
        rules.all.input,
        rules.copy_report.output,
    message:
        "The report is reports/index.html, and its copy is in reports/reference/"


for paper in PLANS.values():

    rule:
        name:
            paper.name
        input:
            paper.findings(),
        message:
            f"The tables and figures are in reports/{paper.name}"


onstart:
    refuse_second_run(Path(".snakemake/widemargin.lock"))

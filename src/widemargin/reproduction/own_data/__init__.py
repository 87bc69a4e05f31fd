"""`widemargin compare` on each file in the config's `own_data` section, declared as a paper is."""

import hashlib
from collections.abc import Iterator

from widemargin.papers import Job, Paper, Table
from widemargin.reproduction.own_data.settings import OwnData


def jobs(config: OwnData) -> Iterator[Job]:
    for name, file in config.root.items():
        # A job tracks one file, so a change to the labels' file has to show in its settings.
        labels = hashlib.sha256(file.labels.read_bytes()).hexdigest() if file.labels else ""
        settings = {"name": name, "file": file, "labels_sha256": labels}
        yield Job(name, "experiments.comparison", settings, data=file.path, parallel=True, minutes=120)


PAPER = Paper(
    title="Your data",
    citation="The files in the config's own_data section.",
    settings=OwnData,
    jobs=jobs,
    exhibits=[Table("comparison", "Each method's held-out scores, over the same folds.", needs="*")],
    choices={
        "Scores": "Nested, stratified cross-validation: imputation, scaling and tuning are inside each fold.",
        "Baseline": '"majority" always answers with the commonest class, and "mean" with the mean target.',
    },
)

"""MLflow's view of the records: an experiment a paper, a parent run a table or figure, a child run a record.

A run has one parent, so a record that several exhibits show is logged under each. Every run is tagged with a
key, and logging again adds only what is new. A run whose record has been replaced stays, with the user's
notes. It is tagged ``current = false`` and moves under a parent of its own.
"""

import hashlib
import json
import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

# By default MLflow calls outside hosts, and waits for minutes on a server that is down.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric, Param, Run, RunTag

from widemargin.files import atomic_path
from widemargin.reporting.chapters import Chapter
from widemargin.reporting.provenance import provenance
from widemargin.reporting.records import JobResult, Record
from widemargin.reporting.storage import csv_text

KEY = "widemargin.key"
NAME, NOTE, PARENT = "mlflow.runName", "mlflow.note.content", "mlflow.parentRunId"
TRAINING_RUNS = {"mlflow.experimentKind": "custom_model_development"}  # or the UI opens on language models

# MLflow stores a local path as an absolute one, which breaks when the folder moves. An address with this
# prefix is relative instead: `mlflow ui` serves it from ./mlartifacts.
SERVED = "mlflow-artifacts:/"
ARTIFACTS = Path("mlartifacts")


def track(chapters: Sequence[Chapter], reports: Path, reduced: bool) -> None:
    """Log to the server that MLFLOW_TRACKING_URI names, or else to mlflow.db in the current folder."""
    server = os.environ.get("MLFLOW_TRACKING_URI")
    for chapter in chapters:
        _Experiment(experiment_name(chapter.name, reduced), server).log(chapter, reports / chapter.name)


def experiment_name(paper: str, reduced: bool) -> str:
    return f"{paper}-reduced" if reduced else paper


def local_client() -> MlflowClient:
    return MlflowClient(f"sqlite:///{Path('mlflow.db').resolve()}")


def pages(reduced: bool) -> dict[str, str]:
    """Where the UI shows the local store's runs, by ``PAPER`` and by ``PAPER/EXHIBIT``."""
    client = local_client()
    found = {}
    # Without this query the UI shows its pages for language models, which have no runs.
    view = "?workflowType=machine_learning"
    for experiment in client.search_experiments(order_by=["creation_time"]):
        paper = experiment.name.removesuffix("-reduced")
        if experiment.name == experiment_name(paper, reduced):
            runs = f"#/experiments/{experiment.experiment_id}/runs"
            for run in client.search_runs([experiment.experiment_id], "tags.caption != ''"):
                found[paper] = runs + view
                found[f"{paper}/{run.data.tags['exhibit']}"] = f"{runs}/{run.info.run_id}{view}"
    return found


class _Experiment:
    def __init__(self, name: str, server: str | None) -> None:
        self.server = server
        self.client = MlflowClient(server) if server else local_client()
        self.id = self._find_or_create(name)
        self.commit = provenance(time.time(), threads=1)["commit"]
        self.earlier: dict[str, Run] = {}  # `log` takes out those that are still current.
        for run in list(self._runs()):
            if run.info.status == "FINISHED":
                self.earlier[run.data.tags[KEY]] = run
            elif not server:  # A kill cut it short. On a server it may be a colleague's, still being logged.
                self.client.delete_run(run.info.run_id)

    def _find_or_create(self, name: str) -> str:
        location = None if self.server else f"{SERVED}{name}"
        if found := self.client.get_experiment_by_name(name):
            if found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
            if location in (None, found.artifact_location):
                return found.experiment_id
            # Its artifacts are tied to one path, and MLflow has no call that changes that.
            self.client.rename_experiment(found.experiment_id, f"{name}-earlier-{found.experiment_id}")
        return self.client.create_experiment(name, location, TRAINING_RUNS)

    def _runs(self) -> Iterator[Run]:
        token = None
        while True:
            page = self.client.search_runs([self.id], page_token=token)
            yield from (run for run in page if KEY in run.data.tags)
            if not (token := page.token):
                return

    def log(self, chapter: Chapter, reports: Path) -> None:
        jobs = {job.job: job for job in chapter.results.jobs}
        # The UI lists the newest run first, so the report's order is logged backwards.
        if unshown := [
            job for name, job in jobs.items() if all(name not in e.jobs for e in chapter.exhibits)
        ]:
            self._log_parent("claims", "Claims", "The records that only the claims use.", [], unshown)
        for exhibit in reversed(chapter.exhibits):
            files = sorted(reports.glob(f"{exhibit.name}.*"))
            shown = [jobs[name] for name in exhibit.jobs]
            self._log_parent(exhibit.name, exhibit.label or exhibit.name, exhibit.heading, files, shown)
        self._retire(list(self.earlier.values()))

    def _log_parent(
        self, key: str, name: str, caption: str, files: list[Path], jobs: list[JobResult]
    ) -> None:
        run = self.earlier.pop(key, None) or self.client.create_run(self.id, tags={KEY: key}, run_name=name)
        contents = {file.name: file.read_bytes() for file in files}
        checksum = hashlib.sha256(b"".join(contents.values())).hexdigest()
        tags = {"exhibit": key, "current": "true", "caption": caption}
        if run.data.tags.get(NOTE) == run.data.tags.get("caption"):  # The user has not written their own.
            tags[NOTE] = caption
        if run.data.tags.get("content") != checksum:
            for file, content in contents.items():
                self._log_artifact(run, file, content)
            tags |= {"content": checksum} | _source(self.commit)
        self._retag(run, tags)
        if run.info.status != "FINISHED":
            self.client.set_terminated(run.info.run_id)
        for job in jobs:
            for record, title in zip(job.records, _titles(job), strict=True):
                self._log_record(
                    job, record, {NAME: f"{title} ({name})", PARENT: run.info.run_id, "exhibit": key}
                )

    def _log_record(self, job: JobResult, record: Record, place: dict[str, str]) -> None:
        origin, data = job.provenance, job.data
        facts = [place, origin["commit"], data.checksum, record.params, record.metrics, record.rows]
        key = hashlib.sha256(json.dumps(facts).encode()).hexdigest()
        tags = place | {"current": "true"}
        if run := self.earlier.pop(key, None):
            if run.data.tags.get("current") != "true":
                self._retag(run, tags)
            return
        tags |= {KEY: key, "job": job.job, "data.checksum": data.checksum, "machine": origin["machine"]}
        start, end = int(1000 * origin["started"]), int(1000 * (origin["started"] + origin["seconds"]))
        run = self.client.create_run(self.id, start, tags | _source(origin["commit"]), tags[NAME])
        params = _flat(record.params | {"method": record.method, "data": data})
        metrics = _flat(record.metrics | {"certificate": record.certificate})
        self.client.log_batch(
            run.info.run_id,
            metrics=[Metric(name, float(value), end, 0) for name, value in metrics if value is not None],
            params=[Param(name, str(value)) for name, value in params],
        )
        if data.checksum:
            dataset = Dataset(str(data), data.checksum[:32], "code", json.dumps({"tags": {}}))
            self.client.log_inputs(run.info.run_id, [DatasetInput(dataset)])
        if record.rows:
            header = list(dict.fromkeys(column for row in record.rows for column in row))
            self._log_artifact(run, "rows.csv", csv_text(header, record.rows).encode())
        self.client.set_terminated(run.info.run_id, end_time=end)

    def _log_artifact(self, run: Run, name: str, content: bytes) -> None:
        if self.server:
            with TemporaryDirectory() as folder:
                Path(folder, name).write_bytes(content)
                self.client.log_artifacts(run.info.run_id, folder)
        else:
            with atomic_path(ARTIFACTS / run.info.artifact_uri.removeprefix(SERVED) / name) as scratch:
                scratch.write_bytes(content)

    def _retire(self, runs: list[Run]) -> None:
        home = self.earlier.get("replaced")
        for run in runs:
            if run.data.tags.get("current") == "false":
                continue
            tags = {"current": "false"}
            if PARENT in run.data.tags:
                if not home:
                    own = {KEY: "replaced", **tags, **_source(self.commit)}
                    home = self.client.create_run(self.id, tags=own, run_name="Replaced by later results")
                    self.client.set_terminated(home.info.run_id)
                tags |= {
                    PARENT: home.info.run_id,
                    NAME: f"{run.info.run_name}, replaced {run.info.run_id[:6]}",
                }
            self._retag(run, tags)

    def _retag(self, run: Run, tags: Mapping[str, str]) -> None:
        changed = [RunTag(name, value) for name, value in tags.items() if run.data.tags.get(name) != value]
        if changed:
            self.client.log_batch(run.info.run_id, tags=changed)


def _source(commit: str) -> dict[str, str]:
    return {
        "mlflow.source.name": "widemargin",
        "mlflow.source.type": "LOCAL",
        "mlflow.source.git.commit": commit,
    }


def _titles(job: JobResult) -> list[str]:
    """A name for each record: its job, and what sets it apart there. The UI cuts long names short."""
    facts = [
        {"method": record.method} | {name: f"{name}={_brief(value)}" for name, value in _flat(record.params)}
        for record in job.records
    ]
    words: list[tuple[str, ...]] = [()] * len(facts)
    for name in dict.fromkeys(name for each in facts for name in each):
        longer = [(*own, each[name]) if name in each else own for own, each in zip(words, facts, strict=True)]
        if len(set(longer)) > len(set(words)):
            words = longer
    titles = [
        f"{job.job}: {', '.join(own) or each['method']}" for own, each in zip(words, facts, strict=True)
    ]
    counts = Counter(titles)
    return [title if counts[title] == 1 else f"{title}, no. {n}" for n, title in enumerate(titles, start=1)]


def _brief(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)[:40]


def _flat(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested values under dotted names, in the characters that MLflow takes."""
    for name, value in tree.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield re.sub(r"[^\w. -]", "_", f"{prefix}{name}"), value

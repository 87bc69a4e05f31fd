"""MLflow's view of the records: an experiment a paper, a parent run a table or figure, a child run a record.

Every run is tagged with a key, so logging again adds only what is new. Runs that a later result has replaced
stay, tagged ``current = false``.
"""

import hashlib
import json
import os
import re
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

# By default MLflow calls outside hosts, and waits for minutes on a server that is down.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")

from mlflow import MlflowClient, MlflowException
from mlflow.entities import Dataset, DatasetInput, Metric, Param, Run

from widemargin.reporting.chapters import Chapter
from widemargin.reporting.exhibits import Exhibit
from widemargin.reporting.records import JobResult, Record
from widemargin.reporting.storage import csv_text

KEY = "widemargin.key"
TRAINING_RUNS = {"mlflow.experimentKind": "custom_model_development"}  # or the UI opens on language models


class ServerFailed(Exception):
    """The server named by MLFLOW_TRACKING_URI is down, or refused."""


def track(chapters: Sequence[Chapter], reports: Path, reduced: bool) -> None:
    server = os.environ.get("MLFLOW_TRACKING_URI")
    try:
        for chapter in chapters:
            _Experiment(chapter.name + "-reduced" * reduced, server).log(chapter, reports / chapter.name)
    except MlflowException as error:
        if server:
            raise ServerFailed from error
        raise


class _Experiment:
    def __init__(self, name: str, server: str | None) -> None:
        self.client = MlflowClient(server or f"sqlite:///{Path('mlflow.db').resolve()}")
        artifacts = None if server else Path("mlartifacts", name).resolve().as_uri()
        if found := self.client.get_experiment_by_name(name):
            self.id = found.experiment_id
            if found.lifecycle_stage == "deleted":
                self.client.restore_experiment(self.id)
            if artifacts and found.artifact_location != artifacts:
                _follow_move(self.id, found.artifact_location, artifacts)
        else:
            self.id = self.client.create_experiment(name, artifacts, TRAINING_RUNS)
        self.logged = {}
        for run in list(self._runs()):
            if run.info.status == "FINISHED":
                self.logged[run.data.tags[KEY]] = run
            elif not server:  # cut short by a kill; on a server it may be a colleague's, still being logged
                self.client.delete_run(run.info.run_id)

    def _runs(self) -> Iterator[Run]:
        token = None
        while True:
            page = self.client.search_runs([self.id], page_token=token)
            yield from (run for run in page if KEY in run.data.tags)
            if not (token := page.token):
                return

    def log(self, chapter: Chapter, reports: Path) -> None:
        parents = {exhibit.name: self._log_exhibit(exhibit, reports) for exhibit in chapter.exhibits}
        # A record is filed under the table that is made from the fewest other jobs, else under a figure.
        homes = sorted(chapter.exhibits, key=lambda each: (not each.layout, not each.label, len(each.jobs)))
        for job in chapter.results.jobs:
            home = next((parents[exhibit.name] for exhibit in homes if job.job in exhibit.jobs), None)
            for record in job.records:
                self._log_record(job, record, {"mlflow.parentRunId": home} if home else {})
        for replaced in self.logged.values():
            self._retag(replaced, {"current": "false"})

    def _log_exhibit(self, exhibit: Exhibit, reports: Path) -> str:
        files = sorted(reports.glob(f"{exhibit.name}.*"))
        run = self.logged.pop(exhibit.name, None) or self.client.create_run(
            self.id, tags={KEY: exhibit.name}, run_name=exhibit.label or exhibit.name
        )
        content = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
        if run.data.tags.get("content") != content:
            for file in files:
                self.client.log_artifact(run.info.run_id, str(file))
            self.client.set_terminated(run.info.run_id)
        self._retag(run, {"mlflow.note.content": exhibit.heading, "current": "true", "content": content})
        return run.info.run_id

    def _log_record(self, job: JobResult, record: Record, tags: dict[str, str]) -> None:
        facts = [job.job, job.data.checksum, record.method, record.params, record.metrics, record.rows]
        key = hashlib.sha256(json.dumps(facts).encode()).hexdigest()
        tags = tags | {"current": "true"}
        if run := self.logged.pop(key, None):
            self._retag(run, tags)
            return
        origin, data = job.provenance, job.data
        tags |= {KEY: key, "job": job.job, "data.checksum": data.checksum, "machine": origin["machine"]}
        tags["mlflow.source.git.commit"] = origin["commit"]
        start, end = int(1000 * origin["started"]), int(1000 * (origin["started"] + origin["seconds"]))
        run_id = self.client.create_run(self.id, start, tags, f"{job.job}: {record.method}").info.run_id
        params = _flat(record.params | {"method": record.method, "data": data})
        metrics = _flat(record.metrics | {"certificate": record.certificate})
        self.client.log_batch(
            run_id,
            metrics=[Metric(name, float(value), end, 0) for name, value in metrics if value is not None],
            params=[Param(name, str(value)) for name, value in params],
        )
        if data.checksum:
            dataset = Dataset(str(data), data.checksum[:32], "code", json.dumps({"tags": {}}))
            self.client.log_inputs(run_id, [DatasetInput(dataset)])
        if record.rows:
            header = list(dict.fromkeys(column for row in record.rows for column in row))
            self.client.log_text(run_id, csv_text(header, record.rows), "rows.csv")
        self.client.set_terminated(run_id, end_time=end)

    def _retag(self, run: Run, tags: Mapping[str, str]) -> None:
        for name, value in tags.items():
            if run.data.tags.get(name) != value:
                self.client.set_tag(run.info.run_id, name, value)


def _flat(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested values under dotted names, in the characters that MLflow takes."""
    for name, value in tree.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield re.sub(r"[^\w. -]", "_", f"{prefix}{name}"), value


def _follow_move(experiment: str, old: str, new: str) -> None:
    """The store holds absolute addresses of artifacts, and MLflow has no call that changes them."""
    with closing(sqlite3.connect("mlflow.db")) as store, store:
        for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
            update = f"UPDATE {table} SET {column} = replace({column}, ?, ?) WHERE experiment_id = ?"
            store.execute(update, (old, new, experiment))

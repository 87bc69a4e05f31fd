"""MLflow's store, read back through MLflow's own client and server."""

import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import chdir, closing
from pathlib import Path

import pytest
import requests
from click.testing import CliRunner
from mlflow.cli import cli

from widemargin.cli import main
from widemargin.reporting import tracking
from widemargin.reporting.chapters import Chapter
from widemargin.reporting.exhibits import Exhibit
from widemargin.reporting.records import DataUsed, JobResult, Record
from widemargin.reporting.results import Results
from widemargin.reproduction.steps import track as step


def chapter(error=1.5, caption="Errors."):
    data = DataUsed("usps", stand_in="digits", checksum="ab" * 32)
    origin = {"started": 1.0, "seconds": 2.0, "commit": "abc123", "machine": "a laptop"}
    records = [
        Record(
            "LP",
            {"seed": 0, "fit": {"C": C}},
            {"err(%) q=0.5": error},
            [{"q": 1}],
            certificate={"machines": 3},
        )
        for C in (2, 0.5)
    ]
    jobs = [
        JobResult("paper", "grid", data, origin, records),
        JobResult("paper", "aside", data, origin, [Record("QP"), Record("QP")]),
    ]
    exhibits = [Exhibit("paper", f"table{n}", f"Table {n}", caption, False, ["grid"]) for n in (1, 2)]
    Path("reports/paper").mkdir(parents=True, exist_ok=True)
    Path("reports/paper/table1.md").write_text(f"error {error}")
    return Chapter("paper", "", "", {}, [], False, {}, Results(jobs), exhibits, [])


def track(**changes):
    tracking.track([chapter(**changes)], Path("reports"), reduced=False)


def runs(client=None):
    client = client or tracking.local_client()
    found = client.search_runs([client.get_experiment_by_name("paper").experiment_id])
    by_name = {run.info.run_name: run for run in found}
    assert len(by_name) == len(found), "two runs share a name"
    return by_name


def children(parent):
    found = runs()
    wanted = found[parent].info.run_id
    return {name for name, run in found.items() if run.data.tags.get("mlflow.parentRunId") == wanted}


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("first")), pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        track()
        first = Path.cwd()
    return shutil.move(first, tmp_path_factory.mktemp("second") / "store")


@pytest.fixture(autouse=True)
def moved(logged, tmp_path, monkeypatch):
    """Every test works in a folder that has moved since its runs were logged."""
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.chdir(shutil.copytree(logged, tmp_path / "a b"))


def test_each_record_is_named_and_sits_under_every_table_that_shows_it():
    for table in ("Table 1", "Table 2"):
        assert children(table) == {f"grid: fit.C=2 ({table})", f"grid: fit.C=0.5 ({table})"}
    assert children("Claims") == {"aside: QP, no. 1 (Claims)", "aside: QP, no. 2 (Claims)"}
    assert all(run.data.tags["mlflow.source.git.commit"] for run in runs().values())
    child = runs()["grid: fit.C=2 (Table 1)"].data
    assert child.params == {"seed": "0", "fit.C": "2", "method": "LP", "data": "digits (stand-in for usps)"}
    assert child.metrics == {"err___ q_0.5": 1.5, "certificate.machines": 3}
    assert (child.tags["data.checksum"], child.tags["mlflow.source.git.commit"]) == ("ab" * 32, "abc123")


def test_logging_again_changes_nothing():
    before = {name: run.to_dictionary() for name, run in runs().items()}
    track()
    assert {name: run.to_dictionary() for name, run in runs().items()} == before


def test_notes_survive_and_replaced_runs_step_aside():
    client, before = tracking.local_client(), runs()
    noted = [before[name].info.run_id for name in ("Table 1", "grid: fit.C=2 (Table 1)")]
    for run in noted:
        client.set_tag(run, "mlflow.note.content", "Ask the authors.")
    track(error=2.5, caption="Test errors.")
    assert {client.get_run(run).data.tags["mlflow.note.content"] for run in noted} == {"Ask the authors."}
    after = runs()
    assert after["Table 2"].data.tags["mlflow.note.content"] == "Table 2. Test errors."
    for parent, state in {"Table 1": (2.5, "true"), "Replaced by later results": (1.5, "false")}.items():
        found = [after[name].data for name in children(parent)]
        assert {(each.metrics["err___ q_0.5"], each.tags["current"]) for each in found} == {state}
    track()
    assert runs()["grid: fit.C=2 (Table 1)"].info.run_id == noted[1]


def test_an_experiment_whose_artifacts_cannot_move_is_kept_under_another_name(tmp_path):
    client = tracking.local_client()
    old = client.create_experiment("paper-reduced", tmp_path.as_uri())
    tracking.track([chapter()], Path("reports"), reduced=True)
    assert client.get_experiment(old).name == f"paper-reduced-earlier-{old}"
    assert client.get_experiment_by_name("paper-reduced").artifact_location.startswith("mlflow-artifacts:")


def test_the_ui_opens_the_table_and_serves_its_files_and_takes_runs_as_a_server(monkeypatch):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    server, table = f"http://127.0.0.1:{port}", runs()["Table 1"].info
    opened = Path("opened")
    Path("browser").write_text('#!/bin/sh\necho "$1" > link; mv link opened\n')
    Path("browser").chmod(0o755)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    command = [sys.executable, "-m", "widemargin", "ui", "paper/table1", "--port", str(port)]
    with subprocess.Popen(command, env=os.environ | {"BROWSER": "./browser"}) as ui:
        try:
            while not opened.exists():
                assert ui.poll() is None
                time.sleep(0.1)
            page = f"experiments/{table.experiment_id}/runs/{table.run_id}?workflowType=machine_learning"
            assert opened.read_text() == f"{server}/#/{page}\n"
            file = {"run_uuid": table.run_id, "path": "table1.md"}
            assert requests.get(f"{server}/get-artifact", file, timeout=60).text == "error 1.5"
            assert "in use" in CliRunner().invoke(main, command[3:]).output

            monkeypatch.setenv("MLFLOW_TRACKING_URI", server)
            track(error=2.5)
            assert requests.get(f"{server}/get-artifact", file, timeout=60).text == "error 2.5"
        finally:
            ui.terminate()


def test_the_ui_stays_on_loopback_and_links_to_each_papers_runs(monkeypatch):
    started = []
    monkeypatch.setattr(cli, "main", started.extend)
    monkeypatch.setattr("widemargin.cli.workflow._is_listening", lambda _: False)
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "true")
    output = CliRunner().invoke(main, ["ui", "--no-browser"]).output
    assert output == "paper: http://127.0.0.1:5000/#/experiments/1/runs?workflowType=machine_learning\n"
    assert "--host 127.0.0.1 --port 5000" in " ".join(started)


def test_the_ui_names_what_there_is():
    output = CliRunner().invoke(main, ["ui", "paper/table9"]).output
    assert "no paper/table9. It has: paper/claims, paper/table1, paper/table2." in output


def failure_of_the_step(monkeypatch):
    monkeypatch.setattr(Chapter, "load", lambda: chapter())
    step.run([Path("receipt.json")], [{}], reduced=False, attempt=1)
    return Path("receipt.json").read_text()


def test_a_server_that_is_down_fails_no_run(monkeypatch):
    with socket.socket() as deaf:  # ours, and never listening
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        assert "Max retries exceeded" in failure_of_the_step(monkeypatch)


def test_a_refused_upload_fails_no_run(monkeypatch):
    def refuse(*_):
        raise requests.HTTPError("403 Forbidden")

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path('mlflow.db').resolve()}")
    monkeypatch.setattr(tracking.MlflowClient, "log_artifacts", refuse)
    Path("reports/paper/table2.md").write_text("new")
    assert "403 Forbidden" in failure_of_the_step(monkeypatch)


def test_a_store_of_an_older_schema_fails_no_run_and_names_its_remedy(monkeypatch):
    with closing(sqlite3.connect("mlflow.db")) as store, store:
        store.execute("UPDATE alembic_version SET version_num = '451aebb31d03'")
    assert "mlflow db upgrade" in failure_of_the_step(monkeypatch)

import shutil
import socket
from pathlib import Path

import pytest
from mlflow.tracking._tracking_service.utils import _artifact_repos_cache

from widemargin.reporting import tracking
from widemargin.reporting.chapters import Chapter
from widemargin.reporting.exhibits import Exhibit
from widemargin.reporting.records import DataUsed, JobResult, Record
from widemargin.reporting.results import Results


def track(error=1.5):
    data = DataUsed("usps", stand_in="digits", checksum="ab" * 32)
    record = Record("LP", {"fit": {"C": 2}}, {"err(%) q=0.5": error}, [{"q": 1}], certificate={"machines": 3})
    origin = {"started": 1.0, "seconds": 2.0, "commit": "abc", "machine": "a laptop"}
    results = Results([JobResult("paper", "job", data, origin, [record])])
    table = Exhibit("paper", "table1", "Table 1", "Errors.", False, ["job"], layout="grid")
    Path("reports/paper").mkdir(parents=True, exist_ok=True)
    Path("reports/paper/table1.md").write_text(f"error {error}")
    chapter = Chapter("paper", "", "", {}, [], False, {}, results, [table], [])
    tracking.track([chapter], Path("reports"), reduced=False)


def runs():
    client = tracking.MlflowClient(f"sqlite:///{Path('mlflow.db').resolve()}")
    return client, client.search_runs([client.get_experiment_by_name("paper").experiment_id])


def test_the_store_follows_the_records(tmp_path, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    (tmp_path / "first").mkdir()
    monkeypatch.chdir(tmp_path / "first")
    track()
    track()
    _, (parent, child) = runs()
    assert (parent.info.run_name, child.data.tags["mlflow.parentRunId"]) == ("Table 1", parent.info.run_id)
    assert child.data.params == {"fit.C": "2", "method": "LP", "data": "digits (stand-in for usps)"}
    assert child.data.metrics == {"err___ q_0.5": 1.5, "certificate.machines": 3}
    assert child.data.tags["data.checksum"] == "ab" * 32

    monkeypatch.chdir(shutil.move(tmp_path / "first", tmp_path / "a b"))
    _artifact_repos_cache.clear()  # as in a new process
    track(error=2.5)
    client, (parent, *children) = runs()
    current = {run.data.metrics["err___ q_0.5"]: run.data.tags["current"] for run in children}
    assert current == {1.5: "false", 2.5: "true"}
    assert Path(client.download_artifacts(parent.info.run_id, "table1.md")).read_text() == "error 2.5"
    assert Path(client.download_artifacts(child.info.run_id, "rows.csv")).read_text() == "q\n1\n"
    assert not (tmp_path / "first").exists()


def test_a_server_that_is_down(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket() as deaf:  # ours, and never listening
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        with pytest.raises(tracking.ServerFailed):
            track()
